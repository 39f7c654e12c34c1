"""The secret that wraps the keys of live hands, so that the database alone shows no card."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b

import structlog
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from cardhall.eventlog.state import Hand
from cardhall.games.chance import framed
from cardhall.runtime.secrets import SecretStore
from cardhall.table.keyring import read_keys
from cardhall.table.storage.encryption import HandCipher

log = structlog.get_logger()

LIVE_HAND_KEY = "live-hand-key"


class WrappingKey:
    """Makes, wraps and unwraps hands' keys.

    It is the secret `live-hand-key`. Where a folder lacks that, it is derived from the oldest seal
    key, which every table process has.
    """

    def __init__(self, secrets: SecretStore) -> None:
        self._secrets = secrets
        self._key: bytes | None = None

    def prepare(self, *, may_create: bool) -> None:
        """For a process that is to wrap keys. Raises SettingsError if the secret is malformed."""
        if may_create:
            with suppress(OSError):  # the folder is read-only
                self._secrets.get(LIVE_HAND_KEY)
        if not (self._secrets.folder / LIVE_HAND_KEY).exists():
            log.warning(f"the seal key stands in for {LIVE_HAND_KEY}: run `cardhall secrets`")
        self._key = next(self._stored_keys())

    def new_cipher(self, table_id: str, hand: Hand) -> tuple[HandCipher, bytes]:
        """The hand's cipher, and its key as it is stored until the seal."""
        assert self._key is not None
        key = blake2b(framed(hand.id.encode(), hand.seed), key=self._key, digest_size=32).digest()
        wrapped = AESSIV(self._key).encrypt(key, _place(table_id, hand.first_sequence))
        return HandCipher(key, hand.first_sequence), wrapped

    def unwrap(self, table_id: str, first_sequence: int, wrapped: bytes) -> bytes | None:
        """None if no secret here wrapped it."""
        for key in self._candidates():
            with suppress(InvalidTag):
                return AESSIV(key).decrypt(wrapped, _place(table_id, first_sequence))
        return None

    def _candidates(self) -> Iterator[bytes]:
        if self._key:
            yield self._key
        yield from self._stored_keys()  # another process may have begun with another of them

    def _stored_keys(self) -> Iterator[bytes]:
        folder = self._secrets.folder
        if (folder / LIVE_HAND_KEY).exists():
            yield _derive(self._secrets.get(LIVE_HAND_KEY).encode())
        for seal_key in read_keys(folder):
            yield _derive(seal_key.private.private_bytes_raw())


def _derive(secret: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt=None, info=b"cardhall/wrapping-key/1").derive(secret)


def _place(table_id: str, first_sequence: int) -> list[bytes]:
    return [f"{table_id} {first_sequence}".encode()]
