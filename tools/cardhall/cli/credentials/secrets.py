"""`cardhall secrets`: makes a stack's secrets ahead of its first start."""

from pathlib import Path

from cardhall.cli.common.options import DEFAULT_DATA, DataOption, JsonOption, SecretsOption
from cardhall.cli.common.output import CommandError, new_app, print_json
from cardhall.gateway.auth.tokens import PLAYER_KEY, STAFF_KEY
from cardhall.runtime.secrets import BOT_KEY, STACK_CREDENTIAL, SecretStore
from cardhall.runtime.world import World
from cardhall.table.keyring import make_key, read_keys
from cardhall.table.wrapping_key import LIVE_HAND_KEY
from cardhall.wallet.providers.offer_wall import SECRET_NAME as OFFER_WALL_SECRET

app = new_app()


@app.command()
def secrets(
    data: DataOption = DEFAULT_DATA, secrets: SecretsOption = None, as_json: JsonOption = False
) -> None:
    """Make every secret that the services need, so that their folder can be read-only.

    Those that exist are checked and kept.
    """
    folder, world = secrets or data / "secrets", World()
    if folder.exists() and not folder.is_dir():
        raise CommandError(f"{folder} is a file. Name a folder.")
    kept = _files(folder)
    for name in (
        STACK_CREDENTIAL,
        PLAYER_KEY,
        STAFF_KEY,
        BOT_KEY,
        LIVE_HAND_KEY,
        OFFER_WALL_SECRET,
    ):
        SecretStore(folder, world).get(name)
    if not read_keys(folder):
        make_key(folder, world)
    made = sorted(_files(folder) - kept)
    if as_json:
        print_json({"folder": str(folder), "made": made})
    else:
        print(f"Made {', '.join(made)} in {folder}." if made else f"{folder} has every secret.")


def _files(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*")}
