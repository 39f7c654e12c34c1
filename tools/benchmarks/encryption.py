"""Measures the CPU time and the bytes that encrypting live hands adds to a move of Rummy.

cd tools && python -m benchmarks.encryption

It times the added work alone: the keys, their rows in SQLite, and each record's encryption.
"""

import asyncio
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.audit import WORLD, LogWriter
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.eventlog import chain
from cardhall.runtime.db.migrations import migrate, open_database
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.shards import SHARDS
from cardhall.table.keyring import Keyring
from cardhall.table.schema import SCHEMA
from cardhall.table.storage.batch import Batch
from cardhall.table.storage.stretches import StretchIds
from cardhall.table.wrapping_key import WrappingKey

HANDS = 200


class EncryptingWriter(LogWriter):
    """Encrypts each record right after deciding it, so that caches are as cold as in a service."""

    wrapping_key: WrappingKey
    cpu_s = 0.0
    moves = bytes_added = 0

    def write(self, **cause: Any) -> None:
        applied = chain.append(self.table, Record(time_ms=1, **cause))
        if not (applied and (hand := self.table.hand)):
            return
        record, before_s, started_s = applied.record, time.thread_time(), time.thread_time()
        place = (0, self.table.id, hand.first_sequence)
        if record.act.HasField("open_hand"):
            self.cipher, wrapped = self.wrapping_key.new_cipher(self.table.id, hand)
            self.batch.add_hand_key(*place, wrapped, published=False)
        if record.act.HasField("seal_hand"):
            self.batch.add_hand_key(*place, self.cipher.key, published=True)
        else:
            stored = self.cipher.encrypt(applied.body)
            self.cipher.mask_request(1, stored)
            self.bytes_added += len(stored) - len(applied.body)
        self.cpu_s += time.thread_time() - started_s - (started_s - before_s)  # less the timer's
        self.moves += record.command.HasField("move")


async def measure(data: Path) -> None:
    db = await open_database("table", data, "", WORLD)
    await migrate(db, SCHEMA)
    keyring = await Keyring.open(db, data / "secrets", WORLD)
    EncryptingWriter.wrapping_key = WrappingKey(SecretStore(data / "secrets", WORLD))
    EncryptingWriter.wrapping_key.prepare(may_create=True)
    writers, rows_s = [], 0.0
    for seed in range(HANDS):
        writer = EncryptingWriter("rummy", keyring, Batch([0] * SHARDS, StretchIds()), Random(seed))
        writer.play_hand()
        writers.append(writer)
        async with db.transaction() as tx:
            started_s = time.process_time()
            await writer.batch.write(tx)
            rows_s += time.process_time() - started_s
    await db.close()
    moves = sum(writer.moves for writer in writers)
    print(f"Moves a hand: {moves / HANDS:.0f}")
    print(f"Keys and records: {sum(each.cpu_s for each in writers) / moves * 1e6:.1f} µs a move")
    print(f"The keys' rows: {rows_s / moves * 1e6:.1f} µs a move")
    print(f"Records grow by {sum(each.bytes_added for each in writers) / HANDS:,.0f} bytes a hand")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder)))
