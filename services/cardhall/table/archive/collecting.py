"""Finds the records and facts that are old enough to move, and reads them as runs."""

import asyncio
from collections.abc import AsyncIterator, Iterable

from google.protobuf.message import DecodeError

from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.audit.formats.hand_json import record_or_blank
from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.database import Reader
from cardhall.runtime.events.fact_follower import is_routine
from cardhall.runtime.shards import SHARDS
from cardhall.table.archive.blocks import BLOCK_ENTRIES, Entry, Run, facts_log
from cardhall.table.archive.catalogue import archived_to
from cardhall.table.storage.record_reader import UNREADABLE, RecordReader, as_bytes
from cardhall.table.storage.stretches import NEWEST

_PAGE_ROWS = 100
_OLD_HANDS = (
    "SELECT ended_ms, id, table_id FROM hands WHERE archived = 0 AND ended_ms > 0"
    " AND (ended_ms, id) > ($1, $2) AND ended_ms <= $3"
    f" ORDER BY ended_ms, id LIMIT {_PAGE_ROWS}"
)
_SEALED_TO = (
    "SELECT last_sequence FROM hands WHERE table_id = $1 AND ended_ms BETWEEN 1 AND $2"
    " ORDER BY number DESC LIMIT 1"
)
# A shard's newest fact stays, since the next one's number follows from it.
_FACTS = (
    "SELECT number, body FROM facts WHERE shard = $1 AND number > $2"
    " AND number < (SELECT max(number) FROM facts WHERE shard = $1)"
    f" ORDER BY number LIMIT {BLOCK_ENTRIES}"
)


class Collector:
    """One pass over all that ended by `until_ms`. A log is taken only as far as it is sound."""

    def __init__(self, db: Reader, records: RecordReader, until_ms: int) -> None:
        self._db = db
        self._records = records
        self._until_ms = until_ms
        #: The tables whose runs were given out and may not be archived yet. The caller clears it.
        self.pending: set[str] = set()
        #: By log: why some of it stays in the database.
        self.damaged: dict[str, str] = {}

    async def runs(self) -> AsyncIterator[Run]:
        after = (0, "")
        while rows := await self._db.fetch(_OLD_HANDS, *after, self._until_ms):
            after = (rows[-1]["ended_ms"], rows[-1]["id"])
            async for run in self._runs_of_tables(row["table_id"] for row in rows):
                yield run
        for shard in range(SHARDS):
            async for facts in self._runs_of_shard(shard):
                async for run in self._runs_of_tables(await self._tables_named_in(facts)):
                    yield run
                yield facts

    async def _tables_named_in(self, facts: Run) -> list[str]:
        """Finds the records that no hand leads to, such as of a player who sat alone and left."""
        parsed = (Fact.FromString(entry.body) for entry in facts.entries)
        named = {fact.table.id for fact in parsed if not is_routine(fact)}
        select = "SELECT DISTINCT table_id FROM stretches WHERE table_id"
        return sorted(row[0] for row in await rows_among(self._db, select, sorted(named)))

    async def _runs_of_tables(self, table_ids: Iterable[str]) -> AsyncIterator[Run]:
        for table_id in dict.fromkeys(table_ids):
            if table_id not in self.pending and table_id not in self.damaged:
                async for run in self._runs_of_table(table_id):
                    self.pending.add(table_id)
                    yield run

    async def _runs_of_table(self, table_id: str) -> AsyncIterator[Run]:
        """Each ends outside a hand. The records themselves say where that is, not the index."""
        sealed_to = await self._db.fetch_value(_SEALED_TO, table_id, self._until_ms) or 0
        run = Run(table_id, await archived_to(self._db, table_id) + 1, [])
        hand: list[Entry] = []
        async for entry in self._sound_records(table_id, run.first):
            record = record_or_blank(entry.body)
            if record.time_ms > self._until_ms:
                break
            hand.append(entry)
            is_in_hand = len(hand) > 1 or record.act.HasField("open_hand")
            if record.act.HasField("seal_hand") or not is_in_hand:
                run.entries.extend(hand)
                hand = []
                if len(run.entries) >= BLOCK_ENTRIES:
                    yield run
                    run = Run(table_id, run.last + 1, [])
        if run.last < sealed_to:
            self.damaged[table_id] = f"record {run.last + len(hand) + 1} is missing or damaged"
        if run.entries:
            yield run

    async def _sound_records(self, table_id: str, expected: int) -> AsyncIterator[Entry]:
        """Up to the log's end, an encrypted live hand, or the first damage."""
        while rows := await self._records.stored(table_id, expected, NEWEST, _PAGE_ROWS):
            for row in rows:
                if row.sequence != expected or not row.is_intact:
                    return
                if (body := await self._records.body_of(table_id, row)) == UNREADABLE:
                    return
                yield Entry(body, row.cursor)
                expected += 1
            await asyncio.sleep(0)  # live tables go on

    async def _runs_of_shard(self, shard: int) -> AsyncIterator[Run]:
        log = facts_log(shard)
        after = await archived_to(self._db, log)
        while True:
            run = Run(log, after + 1, [])
            for number, stored in await self._db.fetch(_FACTS, shard, after):
                if (time_ms := _time_of(body := as_bytes(stored))) > self._until_ms:
                    break
                if number != run.last + 1 or not time_ms:
                    if await archived_to(self._db, log) <= run.last:  # or another archiver has it
                        self.damaged[log] = f"fact {run.last + 1} is missing or damaged"
                    break
                run.entries.append(Entry(body))
            if run.entries:
                yield run
            if len(run.entries) < BLOCK_ENTRIES:
                return
            after = run.last


def _time_of(fact: bytes) -> int:
    try:
        return Fact.FromString(fact).time_ms
    except DecodeError:
        return 0
