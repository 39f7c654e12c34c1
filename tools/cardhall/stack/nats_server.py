"""The configuration of a local nats-server."""

import json
from pathlib import Path

from cardhall.runtime.secrets import SecretStore, create_private_file


def configure_nats(data: Path, address: str, secrets: SecretStore) -> tuple[Path, str]:
    """The configuration file, and the URL by which the services connect.

    The user `follower` is for outside programs, and can only subscribe.
    """
    password = secrets.get("nats-password")
    follower = {
        "user": "follower",
        "password": secrets.get("nats-follower-password"),
        "permissions": {"publish": {"deny": [">"]}, "subscribe": {"allow": ["cardhall.>"]}},
    }
    configuration = {
        "listen": address,
        "log_file": str(data.resolve() / "nats.log"),
        "logfile_size_limit": 10 << 20,
        # Without a figure, the server refuses a stream that a nearly full disk could not hold.
        "jetstream": {"store_dir": str(data.resolve() / "nats"), "max_file_store": 1 << 30},
        "authorization": {"users": [{"user": "cardhall", "password": password}, follower]},
    }
    path = data / "nats.conf"
    path.unlink(missing_ok=True)
    create_private_file(path, json.dumps(configuration, indent=2, ensure_ascii=False).encode())
    return path, f"nats://cardhall:{password}@{address}"
