"""Moves records and facts to the archive, a file at a time.

A file is written, read back and compared with the database's rows. Then one transaction lists it
and deletes those rows. So a crash leaves at worst a file that nothing refers to.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256

from cardhall.runtime.db.database import Database, Transaction
from cardhall.runtime.shards import SHARDS
from cardhall.runtime.world import World
from cardhall.table.archive import catalogue
from cardhall.table.archive.blocks import BlockPlace, Run, decode_file, encode_file, facts_log
from cardhall.table.archive.collecting import Collector
from cardhall.table.archive.reader import Archive
from cardhall.table.archive.stores import Store
from cardhall.table.storage.record_reader import RecordReader
from cardhall.table.storage.snapshots import prune_after_archiving

#: A file is full with this many. On SQLite, play waits while their rows are deleted.
FILE_ENTRIES = 10_000
_SHARD_OF_LOG = {facts_log(shard): shard for shard in range(SHARDS)}
_DELETE_RECORDS = (
    "DELETE FROM records WHERE sequence <= $2 AND stretch IN"
    " (SELECT id FROM stretches WHERE table_id = $1 AND first_sequence <= $2)"
)
# The newest stretch stays, since the table's next record may go into it.
_DELETE_STRETCHES = (
    "DELETE FROM stretches WHERE table_id = $1 AND first_sequence <"
    " (SELECT max(first_sequence) FROM stretches WHERE table_id = $1 AND first_sequence - 1 <= $2)"
)
# Unless the table is empty: see `open_stretch`.
_DELETE_LAST_STRETCH = (
    "DELETE FROM stretches WHERE table_id = $1 AND first_sequence <= $2"
    " AND EXISTS (SELECT 1 FROM tables WHERE id = $1 AND seated = 0 AND sequence <= $2)"
    " AND NOT EXISTS (SELECT 1 FROM records WHERE stretch = stretches.id)"
)
_DELETE_KEYS = "DELETE FROM hand_keys WHERE table_id = $1 AND first_sequence <= $2"
_MARK_HANDS = (
    "UPDATE hands SET archived = 1"
    " WHERE table_id = $1 AND archived = 0 AND last_sequence BETWEEN 1 AND $2"
)


@dataclass
class Archived:
    """What a run of the archiver has moved."""

    hands: int = 0
    records: int = 0
    facts: int = 0
    files: int = 0
    size_bytes: int = 0
    #: By log: why some of it stays in the database.
    damaged: dict[str, str] = field(default_factory=dict)


class _Overtaken(Exception):
    """Another archiver has moved some of the same entries."""


class Archiver:
    """Any number may run at once, beside a running stack: they take no table's lock or lease."""

    def __init__(self, db: Database, archive: Archive, world: World, location: str) -> None:
        self._db = db
        self._archive = archive
        self._world = world
        self._location = location

    async def run(
        self, older_than_ms: int, after_file: Callable[[Archived], Awaitable[None]] | None = None
    ) -> Archived:
        """Raises ArchiveFault. What was moved before it stays moved."""
        done, until_ms = Archived(), self._world.now_ms() - older_than_ms
        while True:
            collector = Collector(self._db, RecordReader(self._db, self._archive), until_ms)
            runs: list[Run] = []
            try:
                async for run in collector.runs():
                    runs.append(run)
                    if sum(len(each.entries) for each in runs) >= FILE_ENTRIES:
                        await self._move(runs, done)
                        runs = []
                        collector.pending.clear()
                        if after_file:
                            await after_file(done)
                if runs:
                    await self._move(runs, done)
            except _Overtaken:
                continue
            done.damaged = collector.damaged
            return done

    async def _move(self, runs: list[Run], done: Archived) -> None:
        await self._require_newest_file()
        content, places = await self._world.offload(lambda: encode_file(runs))
        day = datetime.fromtimestamp(self._world.now_ms() // 1000, UTC).date()
        name = f"{day}/{sha256(content).hexdigest()}.zst"

        def write(store: Store) -> None:
            try:
                store.write(name, content)
            except FileNotFoundError as error:  # the bucket is, not the file
                raise OSError(str(error)) from error

        def reads_back(store: Store) -> bool:
            copy = store.read(name)
            return copy == content and decode_file(copy, [place for _, place in places]) == runs

        await self._archive.on_file(self._location, name, write)
        if not await self._archive.on_file(self._location, name, reads_back):
            raise self._archive.fault(self._location, name, "did not read back as it was written")
        async with self._db.transaction() as tx:
            hands = await self._replace_rows(tx, name, len(content), places)
        facts = sum(len(run.entries) for run in runs if run.log in _SHARD_OF_LOG)
        done.hands += hands
        done.records += sum(len(run.entries) for run in runs) - facts
        done.facts += facts
        done.files += 1
        done.size_bytes += len(content)

    async def _require_newest_file(self) -> None:
        """A folder that lacks it may be an empty mount point, or on the wrong machine."""
        newest = await catalogue.newest_file(self._db)
        if newest and newest.location == self._location:
            name = newest.name
            await self._archive.on_file(self._location, name, lambda store: store.size_of(name))

    async def _replace_rows(
        self, tx: Transaction, name: str, size_bytes: int, places: list[tuple[Run, BlockPlace]]
    ) -> int:
        """Returns how many hands that was."""
        for log, first in {run.log: run.first for run, _ in reversed(places)}.items():
            if await catalogue.archived_to(tx, log) != first - 1:
                raise _Overtaken
        await catalogue.add_file(tx, name, self._location, size_bytes, places)
        await catalogue.remember_location(tx, self._location)
        ends = {run.log: run.last for run, _ in places}
        facts = [(_SHARD_OF_LOG[log], last) for log, last in ends.items() if log in _SHARD_OF_LOG]
        tables = [(log, last) for log, last in ends.items() if log not in _SHARD_OF_LOG]
        await tx.execute_many("DELETE FROM facts WHERE shard = $1 AND number <= $2", facts)
        deletes = (_DELETE_RECORDS, _DELETE_STRETCHES, _DELETE_LAST_STRETCH, _DELETE_KEYS)
        await tx.execute_batch((sql, tables) for sql in deletes)
        await prune_after_archiving(tx, [table_id for table_id, _ in tables])
        return sum([await mark_hands(tx, *table) for table in tables])


async def mark_hands(tx: Transaction, table_id: str, archived_to: int) -> int:
    return await tx.execute(_MARK_HANDS, table_id, archived_to)
