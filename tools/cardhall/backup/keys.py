"""The secrets, which are kept apart: with them, a backup's reader could sign in as anyone."""

import hashlib
from pathlib import Path

from cardhall.gateway.auth.tokens import PLAYER_KEY
from cardhall.runtime.secrets import SecretStore, create_private_file
from cardhall.runtime.settings import SettingsError
from cardhall.runtime.world import World


def keys_id(folder: Path) -> str:
    """Of the key that players' sessions rest on. Empty if the folder does not hold it."""
    if not (folder / PLAYER_KEY).is_file():
        return ""
    key = SecretStore(folder, World()).get(PLAYER_KEY)
    return hashlib.sha256(f"cardhall/keys-id/1 {key}".encode()).hexdigest()[:16]


def missing_keys(source: Path, target: Path) -> list[Path]:
    """Those that a copy would add. It never replaces one."""
    if not keys_id(source):
        raise SettingsError(f"{source} does not hold a stack's keys: it has no {PLAYER_KEY}")
    keys = [key for key in sorted(source.iterdir()) if key.is_file() and key.name[0] != "."]
    for key in keys:
        if (there := target / key.name).exists() and there.read_bytes() != key.read_bytes():
            raise SettingsError(f"{target} holds another {key.name}. Choose a new folder.")
    return [key for key in keys if not (target / key.name).exists()]


def copy_keys(keys: list[Path], target: Path) -> None:
    for key in keys:
        create_private_file(target / key.name, key.read_bytes())
