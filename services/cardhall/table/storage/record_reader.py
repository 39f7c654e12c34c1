"""Reads records as their plain bytes, from the database or the archive, and decrypts them.

Records only ever move to the archive, from a log's beginning on. So the database is asked first,
and the archive for whatever that lacks, and a move between the two reads hides nothing.
"""

import zlib
from hashlib import blake2b
from typing import NamedTuple

from cardhall.audit.formats.hand_json import record_or_blank
from cardhall.eventlog.chain import BrokenLog
from cardhall.runtime.db.database import Reader
from cardhall.table.archive.reader import Archive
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


def is_intact(checksum: object, body: object) -> bool:
    return isinstance(body, bytes) and zlib.crc32(body) == checksum


def idempotency_key(player_id: str, request_id: str) -> int:
    """It is stored with the record, so it must never change."""
    digest = blake2b(f"{player_id} {request_id}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class StoredRecord(NamedTuple):
    """A record that may still be encrypted."""

    sequence: int
    stored: bytes
    #: Whether it matches its checksum.
    is_intact: bool
    #: The answer to a retry of its command.
    cursor: str


class RecordReader:
    """Reads any sealed hand, and with the wrapping key live ones too.

    It remembers the last hand's key, so make one for each piece of work. It raises ArchiveFault.
    """

    def __init__(
        self, db: Reader, archive: Archive, wrapping_key: WrappingKey | None = None
    ) -> None:
        self.db = db
        self._archive = archive
        self._wrapping_key = wrapping_key
        self._last: tuple[str, int, HandCipher | None] | None = None

    async def plain(self, table_id: str, stored: object) -> bytes:
        """The bytes that the chain hashes, or UNREADABLE. Raises BrokenLog if the key is lost."""
        body = as_bytes(stored)
        if (first_sequence := hand_of(body)) is None:
            return body
        cipher = await self.cipher(table_id, first_sequence)
        return (cipher and cipher.decrypt(body)) or UNREADABLE

    async def body_of(self, table_id: str, record: StoredRecord) -> bytes:
        """Like `plain`, even if the record and its key have been archived since it was read."""
        body = await self.plain(table_id, record.stored)
        if body == UNREADABLE:
            return await self.archived_body(table_id, record.sequence) or body
        return body

    async def archived_body(self, table_id: str, sequence: int) -> bytes:
        """Empty if it is not in the archive."""
        found = await self._archive.entries(self.db, table_id, sequence, sequence)
        return found[0][1].body if found else b""

    async def stored(self, table_id: str, first: int, last: int, size: int) -> list[StoredRecord]:
        """The first `size` records of a range."""
        rows = await read_page(self.db, "body, checksum, cursor", table_id, first, last, size)
        records = [
            StoredRecord(sequence, as_bytes(body), is_intact(checksum, body), cursor or "")
            for sequence, body, checksum, cursor in rows
        ]
        end = min(last, first + size - 1, records[0].sequence - 1 if records else last)
        entries = await self._archive.entries(self.db, table_id, first, end)
        archived = [StoredRecord(number, body, True, cursor) for number, (body, cursor) in entries]
        return [*archived, *records][:size]

    async def page(
        self, table_id: str, first: int, last: int, size: int
    ) -> list[tuple[int, bytes]]:
        """The first `size` records of a range, each with its sequence."""
        records = await self.stored(table_id, first, last, size)
        return [(record.sequence, await self.body_of(table_id, record)) for record in records]

    async def requests(self, table_id: str, first: int, last: int) -> list[tuple[int, int]]:
        """The idempotency keys in a range of records, each with its sequence."""
        found = await self.requests_in_database(table_id, first, last)
        end = found[0][1] - 1 if found else last
        entries = await self._archive.entries(self.db, table_id, first, end)
        records = (record_or_blank(entry.body) for _, entry in entries)
        archived = [
            (idempotency_key(record.actor, record.command.request_id), record.sequence)
            for record in records
            if record.HasField("command")
        ]
        return archived + found

    async def requests_in_database(
        self, table_id: str, first: int, last: int
    ) -> list[tuple[int, int]]:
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
