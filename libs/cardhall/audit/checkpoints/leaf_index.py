"""A checkpoint's leaves in a temporary SQLite file, so that memory stays flat as hands grow."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from cardhall.audit.failures import Unreadable
from cardhall.publiclog.leaves import BadLeaf, HandLeaf, LedgerLeaf, RecordsLeaf, parse_leaf

_CACHE_KIB = 2_000
# A hand's leaf has no sequence, and a record's is never negative.
_OF_A_HAND = -1


class LeafIndex:
    """Finds leaves by what they commit to, and remembers which have been asked for."""

    def __init__(self, db: sqlite3.Connection) -> None:
        #: Leaves of no kind that this version knows.
        self.unknown = 0
        self._db = db
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        db.execute("PRAGMA journal_mode = OFF")
        db.execute(
            "CREATE TABLE records (id TEXT, sequence INTEGER, hash BLOB, seen INTEGER DEFAULT 0,"
            " PRIMARY KEY (id, sequence, hash)) WITHOUT ROWID"
        )
        db.execute(
            "CREATE TABLE ledger (number INTEGER, hash BLOB, PRIMARY KEY (number, hash))"
            " WITHOUT ROWID"
        )

    def add(self, encoded: bytes) -> None:
        try:
            leaf = parse_leaf(encoded)
        except BadLeaf:
            self.unknown += 1
            return
        if isinstance(leaf, LedgerLeaf):
            self._db.execute("INSERT OR IGNORE INTO ledger VALUES (?, ?)", leaf)
        elif isinstance(leaf, HandLeaf | RecordsLeaf):
            sequence = leaf.sequence if isinstance(leaf, RecordsLeaf) else _OF_A_HAND
            row = (leaf[0], sequence, leaf.record_hash)
            self._db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?, 0)", row)

    def hashes_of_hand(self, hand_id: str) -> list[bytes]:
        return self.hashes_of_record(hand_id, _OF_A_HAND)

    def hashes_of_record(self, table_id: str, sequence: int) -> list[bytes]:
        """One at most, in an honest log."""
        where, key = "WHERE id = ? AND sequence = ?", (table_id, sequence)
        hashes = [row[0] for row in self._db.execute(f"SELECT hash FROM records {where}", key)]
        if hashes:
            self._db.execute(f"UPDATE records SET seen = 1 {where}", key)
        return hashes

    def unseen_hands(self) -> Iterator[str]:
        query = "SELECT id FROM records WHERE NOT seen AND sequence = ?"
        return (hand_id for (hand_id,) in self._db.execute(query, (_OF_A_HAND,)))

    def unseen_records(self) -> Iterator[tuple[str, int]]:
        """Each table that lacks some, and the last that it lacks."""
        return self._db.execute(
            "SELECT id, max(sequence) FROM records WHERE NOT seen AND sequence <> ? GROUP BY id",
            (_OF_A_HAND,),
        )

    def ledger_leaves(self) -> Iterator[LedgerLeaf]:
        return map(LedgerLeaf._make, self._db.execute("SELECT * FROM ledger ORDER BY number"))


@contextmanager
def temporary_leaf_index() -> Iterator[LeafIndex]:
    try:
        with closing(sqlite3.connect("")) as db:  # SQLite deletes the file itself
            yield LeafIndex(db)
    except sqlite3.OperationalError as error:
        raise Unreadable(
            f"cannot keep the checkpoint's leaves in a temporary file: {error}. "
            "Set TMPDIR to a folder with room."
        ) from error
