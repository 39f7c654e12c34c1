"""Decrypts the records of a SQLite file without an event loop, as the models need."""

import sqlite3
from pathlib import Path

from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.world import World
from cardhall.table.storage.encryption import HandCipher, hand_of
from cardhall.table.wrapping_key import WrappingKey


class Decryption:
    """Reads any hand's records, live or sealed, with the stack's secrets."""

    def __init__(self, db: sqlite3.Connection, secrets: Path) -> None:
        self._db = db
        self._wrapping_key = WrappingKey(SecretStore(secrets, World()))
        self._ciphers: dict[tuple[str, int], HandCipher] = {}

    def is_encrypted(self, stored: bytes) -> bool:
        return hand_of(stored) is not None

    def plain(self, table_id: str, stored: bytes) -> bytes:
        if (first_sequence := hand_of(stored)) is None:
            return stored
        if (hand := (table_id, first_sequence)) not in self._ciphers:
            published, key = self._db.execute(
                "SELECT published, hand_key FROM hand_keys"
                " WHERE table_id = ? AND first_sequence = ? ORDER BY published DESC",
                hand,
            ).fetchone()
            key = key if published else self._wrapping_key.unwrap(*hand, key)
            assert key is not None
            self._ciphers[hand] = HandCipher(key, first_sequence)
        body = self._ciphers[hand].decrypt(stored)
        assert body is not None
        return body
