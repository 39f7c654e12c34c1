"""The public log's leaves. Each holds ids, counts and hashes, and nothing of any player."""

from hashlib import sha256
from typing import NamedTuple

from cardhall.games.chance import framed
from cardhall.publiclog.checkpoints import BadCheckpoint, Checkpoint

_HAND = b"cardhall/leaf/hand/1"
_RECORDS = b"cardhall/leaf/records/1"
_LEDGER = b"cardhall/leaf/ledger/1"
_RESTORE = b"cardhall/leaf/restore/1"


class BadLeaf(ValueError):
    """Bytes that are no leaf of a known kind."""


def int64(number: int) -> bytes:
    return number.to_bytes(8, "big", signed=True)


class HandLeaf(NamedTuple):
    """Commits to a sealed hand and, by the hash chain, to all earlier records of its table."""

    hand_id: str
    #: The hash of the hand's last record, which holds the seal.
    record_hash: bytes

    @classmethod
    def of(cls, hand_id: str, last_record: bytes) -> "HandLeaf":
        return cls(hand_id, sha256(last_record).digest())

    def encode(self) -> bytes:
        return framed(_HAND, self.hand_id.encode(), self.record_hash)


class RecordsLeaf(NamedTuple):
    """Commits to a table's log up to a record that is outside any hand."""

    table_id: str
    sequence: int
    record_hash: bytes

    def encode(self) -> bytes:
        return framed(_RECORDS, self.table_id.encode(), int64(self.sequence), self.record_hash)


class LedgerLeaf(NamedTuple):
    """Commits to the ledger up to a transfer."""

    last_transfer: int
    chain_hash: bytes

    def encode(self) -> bytes:
        return framed(_LEDGER, int64(self.last_transfer), self.chain_hash)


class RestoreLeaf(NamedTuple):
    """Names the checkpoint that a restore went back to. That checkpoint's leaves follow it."""

    checkpoint: Checkpoint

    def encode(self) -> bytes:
        return framed(_RESTORE, self.checkpoint.text().encode())


Leaf = HandLeaf | RecordsLeaf | LedgerLeaf | RestoreLeaf


def parse_leaf(encoded: bytes) -> Leaf:
    """Raises BadLeaf unless the leaf encodes to these very bytes."""
    try:
        leaf = _leaf_of(_fields(encoded))
        if leaf is not None and leaf.encode() == encoded:
            return leaf
    except (UnicodeDecodeError, OverflowError, BadCheckpoint):
        pass
    raise BadLeaf("the bytes are no leaf of a known kind")


def _fields(encoded: bytes) -> list[bytes]:
    fields, start = [], 0
    while start < len(encoded):
        end = start + 4 + int.from_bytes(encoded[start : start + 4], "big")
        fields.append(encoded[start + 4 : end])
        start = end
    return fields


def _leaf_of(fields: list[bytes]) -> Leaf | None:
    match fields:
        case [tag, hand_id, record_hash] if tag == _HAND:
            return HandLeaf(hand_id.decode(), record_hash)
        case [tag, table_id, sequence, record_hash] if tag == _RECORDS:
            return RecordsLeaf(table_id.decode(), int.from_bytes(sequence, "big"), record_hash)
        case [tag, last_transfer, chain_hash] if tag == _LEDGER:
            return LedgerLeaf(int.from_bytes(last_transfer, "big"), chain_hash)
        case [tag, text] if tag == _RESTORE:
            return RestoreLeaf(Checkpoint.from_text(text.decode()))
    return None
