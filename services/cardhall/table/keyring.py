"""The keys that sign commitments, seals and checkpoints. The newest signs, and all can verify.

Each is a file `seal-key-<ms>.pem` among the secrets. The database holds only the public halves.
"""

import asyncio
import re
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from cardhall.api.table.v1.events_pb2 import SealKey
from cardhall.eventlog.fairness import key_id
from cardhall.runtime.db.database import Database
from cardhall.runtime.secrets import create_private_file
from cardhall.runtime.settings import SettingsError
from cardhall.runtime.world import World

_NAME = re.compile(r"seal-key-([0-9]{1,18})\.pem")
_POLL_EVERY_S = 2


class SigningKey(NamedTuple):
    """An Ed25519 key pair."""

    private: Ed25519PrivateKey
    public: SealKey


def _files(folder: Path) -> list[tuple[int, Path]]:
    named = ((_NAME.fullmatch(path.name), path) for path in folder.glob("seal-key-*"))
    return sorted((int(match[1]), path) for match, path in named if match)


def _read(created_ms: int, path: Path) -> SigningKey:
    try:
        private = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except (ValueError, TypeError):
        private = None
    if not isinstance(private, Ed25519PrivateKey):
        raise SettingsError(f"{path} is not an Ed25519 private key in PEM without a password")
    raw = private.public_key().public_bytes_raw()
    return SigningKey(private, SealKey(id=key_id(raw), public_key=raw, created_ms=created_ms))


def read_keys(folder: Path) -> list[SigningKey]:
    """Oldest first."""
    return [_read(*file) for file in _files(folder)]


def make_key(folder: Path, world: World) -> SigningKey:
    """A running table service starts to use it within a few seconds."""
    created_ms = max([world.now_ms(), *(made_ms + 1 for made_ms, _ in _files(folder))])
    pem = Ed25519PrivateKey.from_private_bytes(world.random_bytes(32)).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path = folder / f"seal-key-{created_ms}.pem"
    create_private_file(path, pem)
    return _read(created_ms, path)


async def _publish(db: Database, key: SigningKey) -> None:
    async with db.transaction() as tx:
        await tx.execute(
            "INSERT INTO seal_keys VALUES ($1, $2, $3) ON CONFLICT (id) DO NOTHING",
            key.public.id,
            key.public.public_key,
            key.public.created_ms,
        )


class Keyring:
    """Signs with the newest key."""

    def __init__(self, db: Database, folder: Path, key: SigningKey) -> None:
        self._db = db
        self._folder = folder
        self._key = key

    @classmethod
    async def open(cls, db: Database, folder: Path, world: World) -> "Keyring":
        key = (read_keys(folder) or [make_key(folder, world)])[-1]
        await _publish(db, key)
        return cls(db, folder, key)

    @property
    def key(self) -> SigningKey:
        return self._key

    def sign(self, statement: bytes) -> tuple[str, bytes]:
        """The key's id, and the signature."""
        return self._key.public.id, self._key.private.sign(statement)

    async def follow_rotation(self) -> None:
        """Takes up a new key file. A key signs nothing until its public half is stored."""
        while True:
            await asyncio.sleep(_POLL_EVERY_S)
            files = _files(self._folder)
            if files and files[-1][0] > self._key.public.created_ms:
                key = _read(*files[-1])
                await _publish(self._db, key)
                self._key = key
