"""The configuration of a local nats-server."""

import json
from pathlib import Path
from typing import Any

from cardhall.runtime.secrets import SecretStore, create_private_file

#: The parts of JetStream's API that read streams and keep consumers. deploy/nats.conf has the same.
_FOLLOWER_API = ("INFO", "CONSUMER.>", "STREAM.NAMES", "STREAM.INFO.*", "STREAM.MSG.GET.*")
_FOLLOWER_ACKS = ("$JS.ACK.>", "$JS.FC.>")
#: Live events, and what push consumers deliver.
_FOLLOWER_READS = ("cardhall.>", "_INBOX.>")
_CONSUMERS_MAX = 100


def _accounts(password: str, follower_password: str) -> dict[str, Any]:
    """The services' account, and one for outside programs that imports what they may use.

    Permissions alone would not do: NATS answers a request on any subject that its sender names.
    """
    # NATS itself refuses $JS.API in an account without JetStream, so it is mapped to another name.
    services = {f"$JS.API.{call}": f"JS_API.{call}" for call in _FOLLOWER_API}
    services |= {subject: subject for subject in _FOLLOWER_ACKS}
    follower = {
        "user": "follower",
        "password": follower_password,
        "permissions": {"publish": {"allow": ["$JS.>", "JS_API.>"]}},
    }
    return {
        "CARDHALL": {
            "jetstream": {"max_consumers": _CONSUMERS_MAX},
            "users": [{"user": "cardhall", "password": password}],
            "exports": [
                *({"stream": subject} for subject in _FOLLOWER_READS),
                {"service": "$JS.>", "response_type": "stream"},
            ],
        },
        "FOLLOWERS": {
            "users": [follower],
            "mappings": {"$JS.API.>": "JS_API.>"},
            "imports": [
                *({"stream": {"account": "CARDHALL", "subject": s}} for s in _FOLLOWER_READS),
                *(
                    {"service": {"account": "CARDHALL", "subject": subject}, "to": local}
                    for subject, local in services.items()
                ),
            ],
        },
    }


def configure_nats(data: Path, address: str, secrets: SecretStore) -> tuple[Path, str]:
    """The configuration file, and the URL by which the services connect."""
    password = secrets.get("nats-password")
    # A server that ran without accounts kept its streams under $G.
    streams = data / "nats" / "jetstream"
    if (streams / "$G").exists() and not (streams / "CARDHALL").exists():
        (streams / "$G").rename(streams / "CARDHALL")
    configuration = {
        "listen": address,
        "log_file": str(data.resolve() / "nats.log"),
        "logfile_size_limit": 10 << 20,
        # Without a figure, the server refuses a stream that a nearly full disk could not hold.
        "jetstream": {"store_dir": str(data.resolve() / "nats"), "max_file_store": 1 << 30},
        "accounts": _accounts(password, secrets.get("nats-follower-password")),
    }
    path = data / "nats.conf"
    path.unlink(missing_ok=True)
    create_private_file(path, json.dumps(configuration, indent=2, ensure_ascii=False).encode())
    return path, f"nats://cardhall:{password}@{address}"
