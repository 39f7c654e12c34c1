"""The tables in memory: loading them, taking their work in order, and letting them go."""

import asyncio
import re

import structlog

from cardhall.eventlog.schedule import next_act
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database
from cardhall.runtime.jobs import work_on_each
from cardhall.runtime.shards import shard_of
from cardhall.table.storage.batch import Session
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.tables.clock import Clock
from cardhall.table.tables.deadline_queue import DeadlineQueue
from cardhall.table.tables.live_table import (
    NOT_RESUMED,
    Errand,
    LiveTable,
    OnRefusal,
    Work,
    no_such_table,
)
from cardhall.table.tables.loading import load

log = structlog.get_logger()

_TABLE_ID = re.compile(r"[a-z0-9_]{1,64}")
_ERRANDS_MAX = 256
_LOADS_AT_ONCE = 4


class LoadedTables:
    def __init__(self, db: Database, journal: GroupCommit, clock: Clock) -> None:
        self.db = db
        self.journal = journal
        self.clock = clock
        self.agenda = DeadlineQueue()
        self.tables: dict[str, LiveTable] = {}
        #: The shards whose tables are served.
        self.shards: set[int] = set()
        #: For tables that were unloaded with players, the count of outages at the time.
        self._asleep: dict[str, int] = {}
        self._with_errands: asyncio.Queue[LiveTable] = asyncio.Queue()
        self._loads = asyncio.Semaphore(_LOADS_AT_ONCE)

    def find(self, table_id: str) -> LiveTable:
        """It may not be loaded yet, nor exist."""
        if live := self.tables.get(table_id):
            return live
        if not _TABLE_ID.fullmatch(table_id):
            raise no_such_table()
        if (shard := shard_of(table_id)) not in self.shards:
            raise _elsewhere()
        live = self.tables[table_id] = LiveTable(table_id, shard, self.clock.now_ms())
        return live

    def do(self, live: LiveTable, work: Work, fail: OnRefusal) -> None:
        """Runs work that never waits: at once if the table is free, otherwise in its turn."""
        if live.errands or not live.loaded:
            self.queue(live, work, fail)
            return
        try:
            work(live)
        except Exception as fault:
            fail(self._refusal(live, fault))

    def queue(self, live: LiveTable, work: Work, fail: OnRefusal) -> None:
        if len(live.errands) >= _ERRANDS_MAX:
            fail(Refused(Reason.REASON_OVERLOADED, "The table is busy. Try again shortly."))
            return
        live.errands.append(Errand(work, fail))
        if len(live.errands) == 1:
            self._with_errands.put_nowait(live)

    async def call(self, table_id: str, work: Work) -> None:
        """Runs work in its turn, and returns once what it wrote is on disk."""
        live = self.find(table_id)
        done: asyncio.Future[Refused | None] = asyncio.get_running_loop().create_future()

        def finish(refused: Refused | None) -> None:
            if not done.done():
                done.set_result(refused)

        async def run(live: LiveTable) -> None:
            if waiting := work(live):
                await waiting
            await self.journal.flushed()
            finish(None)

        self.queue(live, run, finish)
        if refused := await done:
            raise refused

    async def run_errands(self) -> None:
        """A job."""
        await work_on_each(self._with_errands, self._work_through)

    def schedule(self, live: LiveTable) -> None:
        table = live.state
        if table and table.seatings and live.outages != self.clock.outages:
            self.agenda.add(live.id, 0)
        elif table and (due := next_act(table)):
            self.agenda.add(live.id, due[0])
        else:
            self.agenda.remove(live.id)

    def end_watch(self, live: LiveTable, session: Session, why: Refused) -> None:
        self.forget_watch(live, session)
        self.journal.batch.frame(session).end_watch(live.id, why)

    def forget_watch(self, live: LiveTable, session: Session) -> None:
        link, number = session
        live.watchers.pop(session, None)
        link.watching.pop((number, live.id), None)

    def set_aside(self, live: LiveTable, damage: str) -> None:
        log.error("set a table aside", table=live.id, damage=damage)
        live.state, live.damage = None, damage
        self.journal.batch.set_damage(live.shard, live.id, damage)
        self.agenda.remove(live.id)
        self._end_watches(live, Refused(Reason.REASON_TABLE_DAMAGED, "This table was set aside."))

    def unload(self, live: LiveTable) -> None:
        """The table stays on the agenda, and is loaded again when its time comes."""
        if live.state and live.state.seatings:
            self._asleep[live.id] = live.outages
        self._drop(live, _elsewhere())

    def give_up(self, shards: set[int]) -> None:
        self.shards -= shards
        for live in [live for live in self.tables.values() if live.shard in shards]:
            self._drop(live, _elsewhere())
        self._asleep = {id_: at for id_, at in self._asleep.items() if shard_of(id_) not in shards}

    def _drop(self, live: LiveTable, why: Refused) -> None:
        if not live.dropped:
            live.dropped = True
            del self.tables[live.id]
            self._end_watches(live, why)

    def _end_watches(self, live: LiveTable, why: Refused) -> None:
        for session in list(live.watchers):
            self.end_watch(live, session, why)

    async def _work_through(self, live: LiveTable) -> None:
        while live.errands:
            errand = live.errands[0]
            try:
                if not live.loaded:
                    await self._load(live)
                live.require_current()
                if waiting := errand.run(live):
                    await waiting
            except Exception as fault:
                errand.fail(self._refusal(live, fault))
            live.errands.popleft()
        if live.state is None and not live.damage:
            self._drop(live, no_such_table())

    async def _load(self, live: LiveTable) -> None:
        await self.journal.flushed()
        async with self._loads:
            await asyncio.sleep(0)  # a thousand loads in one turn of the loop would be a stall
            live.require_current()
            known_damage = await load(self.db, live)
        live.require_current()
        live.loaded = True
        live.outages = self._asleep.pop(live.id, NOT_RESUMED)
        if live.damage and not live.salvaged:
            self.set_aside(live, live.damage)
        elif live.state:
            if known_damage:
                self.journal.batch.set_damage(live.shard, live.id, "")
            self.clock.reach(live.state.time_ms)
            self.schedule(live)

    def _refusal(self, live: LiveTable, fault: Exception) -> Refused:
        if isinstance(fault, Refused):
            return fault
        # The table may be half changed, so it is read from its log again.
        log.error("a table failed", table=live.id, exc_info=fault)
        self._drop(live, Refused(Reason.REASON_UNAVAILABLE, "The table is being loaded again."))
        self.agenda.add(live.id, self.clock.now_ms() + 1_000)
        return Refused(Reason.REASON_INTERNAL, "The table failed. Try again.")


def _elsewhere() -> Refused:
    return Refused(Reason.REASON_WRONG_NODE, "The table cannot be reached just now. Try again.")
