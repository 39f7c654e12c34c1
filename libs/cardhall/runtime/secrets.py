"""Secrets are files in one folder, apart from the databases, made when first needed."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cardhall.runtime.settings import SettingsError
from cardhall.runtime.world import World

STACK_CREDENTIAL = "stack-credential"
BOT_KEY = "bot-key"
_SECRET_BYTES = 32


def create_private_file(path: Path, content: bytes) -> None:
    """Writes a file that only its owner can read, whole or not at all. An existing one stays."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".new-") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):  # of services that start together, the first wins
            os.link(draft.name, path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


class SecretStore:
    """Reads secrets by name from a folder, and generates those that are missing."""

    def __init__(self, folder: Path, world: World) -> None:
        self.folder = folder
        self._world = world

    def get(self, name: str) -> str:
        path = self.folder / name
        if not path.exists():
            create_private_file(path, self._world.random_bytes(_SECRET_BYTES).hex().encode())
        secret = path.read_text(encoding="utf-8-sig", errors="replace").strip()
        if len(secret) < _SECRET_BYTES or not (secret.isascii() and secret.isprintable()):
            raise SettingsError(f"{path} must hold at least {_SECRET_BYTES} ASCII characters")
        return secret

    @property
    def stack_credential(self) -> str:
        return self.get(STACK_CREDENTIAL)
