"""Reads stored records as their plain bytes. All decryption happens here."""

from cardhall.eventlog.chain import BrokenLog
from cardhall.runtime.db.database import Reader
from cardhall.table.storage.encryption import HEADER_BYTES, HandCipher, hand_of
from cardhall.table.storage.stretches import read_page, select_records
from cardhall.table.wrapping_key import WrappingKey

#: Stands for a record that cannot be decrypted. No record parses from it.
UNREADABLE = b"\0"
#: A table's damage when that is all. It is stored, so it must never change.
KEY_LOST = "the secret that encrypted its live hand is lost"
_KEY_BYTES = 32
_KEY = (
    "SELECT published, hand_key FROM hand_keys WHERE table_id = $1 AND first_sequence = $2"
    " ORDER BY published DESC LIMIT 1"
)
_REQUESTS = select_records(
    f"request, sequence, substr(body, 1, {HEADER_BYTES})", where="request IS NOT NULL"
)


def as_bytes(body: object) -> bytes:
    """SQLite lets damage turn a value into any type."""
    return body if isinstance(body, bytes) else b""


class RecordReader:
    """Reads any sealed hand, and with the wrapping key live ones too.

    It remembers the last hand's key, so make one for each piece of work.
    """

    def __init__(self, db: Reader, wrapping_key: WrappingKey | None = None) -> None:
        self.db = db
        self._wrapping_key = wrapping_key
        self._last: tuple[str, int, HandCipher | None] | None = None

    async def plain(self, table_id: str, stored: object) -> bytes:
        """The bytes that the chain hashes, or UNREADABLE. Raises BrokenLog if the key is lost."""
        body = as_bytes(stored)
        if (first_sequence := hand_of(body)) is None:
            return body
        cipher = await self.cipher(table_id, first_sequence)
        return (cipher and cipher.decrypt(body)) or UNREADABLE

    async def page(
        self, table_id: str, first: int, last: int, size: int
    ) -> list[tuple[int, bytes]]:
        """The first `size` records of a range, each with its sequence."""
        rows = await read_page(self.db, "body", table_id, first, last, size)
        return [(sequence, await self.plain(table_id, body)) for sequence, body in rows]

    async def requests(self, table_id: str, first: int, last: int) -> list[tuple[int, int]]:
        """The idempotency keys in a range of records, each with its sequence."""
        found = []
        for request, sequence, start in await self.db.fetch(_REQUESTS, table_id, first, last):
            if (first_sequence := hand_of(header := as_bytes(start))) is None:
                found.append((request, sequence))
            elif cipher := await self.cipher(table_id, first_sequence):
                found.append((cipher.mask_request(request, header), sequence))
        return found

    async def cipher(self, table_id: str, first_sequence: int) -> HandCipher | None:
        """None if the hand has no key, or it is live and this reader has no wrapping key."""
        if self._last and self._last[:2] == (table_id, first_sequence):
            return self._last[2]
        key = await self._key(table_id, first_sequence)
        cipher = HandCipher(key, first_sequence) if len(key) == _KEY_BYTES else None
        self._last = (table_id, first_sequence, cipher)
        return cipher

    async def _key(self, table_id: str, first_sequence: int) -> bytes:
        published, stored = await self.db.fetch_one(_KEY, table_id, first_sequence) or (1, b"")
        if published:
            return as_bytes(stored)
        if self._wrapping_key is None:
            return b""
        if key := self._wrapping_key.unwrap(table_id, first_sequence, as_bytes(stored)):
            return key
        raise BrokenLog(KEY_LOST)
