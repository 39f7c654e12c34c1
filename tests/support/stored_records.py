"""A table database's records as plain bytes, for tests that read or edit them with SQL."""

import sqlite3
import zlib
from contextlib import closing

from cardhall.sim.decryption import Decryption
from cardhall.table.storage.encryption import hand_of


def plain_records(path):
    """By table and sequence. The secrets lie beside the file."""
    with closing(sqlite3.connect(path)) as db:
        decryption = Decryption(db, path.parent / "secrets")
        rows = db.execute("SELECT table_id, body FROM records ORDER BY table_id, sequence")
        return [decryption.plain(*row) for row in rows.fetchall()]


def decrypt_in_place(path):
    """Rewrites every sealed hand in the clear, and leaves the records open to updates."""
    with closing(sqlite3.connect(path)) as db, db:
        decryption = Decryption(db, path.parent / "secrets")
        db.execute("DROP TRIGGER IF EXISTS records_no_update")
        sealed = set(db.execute("SELECT table_id, first_sequence FROM hand_keys WHERE published"))
        for row, table_id, stored in db.execute(
            "SELECT rowid, table_id, body FROM records"
        ).fetchall():
            if (table_id, hand_of(stored)) in sealed:
                body = decryption.plain(table_id, stored)
                sql = "UPDATE records SET body = ?, checksum = ?, request = NULL WHERE rowid = ?"
                db.execute(sql, (body, zlib.crc32(body), row))
