"""The tables in memory: loading them, giving each to one task at a time, and unloading them."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import structlog

from cardhall.eventlog.schedule import next_act
from cardhall.games.registry import game_names
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database
from cardhall.runtime.db.read_queue import ReadQueue
from cardhall.runtime.shards import shard_of
from cardhall.table.archive.reader import Archive
from cardhall.table.metrics import Metrics
from cardhall.table.storage.fact_reader import FactReader
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.storage.record_reader import KEY_LOST, RecordReader
from cardhall.table.tables.clock import TableClock
from cardhall.table.tables.deadline_queue import DeadlineQueue
from cardhall.table.tables.live_table import NOT_RESUMED, LiveTable, no_such_table
from cardhall.table.tables.loading import known_tables, load
from cardhall.table.tables.salvage import salvage
from cardhall.table.viewers.gateway_links import ClientRoute
from cardhall.table.viewers.presence import Presence, TablePresence
from cardhall.table.viewers.replay_limit import ReplayLimit
from cardhall.table.wrapping_key import WrappingKey

log = structlog.get_logger()

UNLOAD_AFTER_MS = 30_000
_TABLE_ID = re.compile(r"[a-z0-9_]{1,64}")
_TASKS_PER_TABLE_MAX = 256
_LOADS_AT_ONCE = 4
#: So an account may have 50 tables loaded at once where it has no seat, and then 2.5 a second.
_LOAD_COST_RECORDS = 100
_RELOAD_AFTER_MS = 1_000
_UNLOAD_EVERY_S = 5
#: Players who come back this close together share one `Resumed` record.
_JUST_RESUMED_MS = 500
_VOID_REASON = "The server lost the key to this hand."


class LoadedTables:
    """The tables of this process's shards that are in memory. `lock` is the way to change one."""

    def __init__(
        self,
        db: Database,
        archive: Archive,
        wrapping_key: WrappingKey,
        commits: GroupCommit,
        clock: TableClock,
        metrics: Metrics,
    ) -> None:
        self._db = db
        self._archive = archive
        self._wrapping_key = wrapping_key
        self._commits = commits
        self._clock = clock
        self._metrics = metrics
        self.deadlines = DeadlineQueue()
        self.by_id: dict[str, LiveTable] = {}
        #: The shards whose tables are served.
        self.shards: set[int] = set()
        #: Told when a seated player's presence changes. The table may not be locked.
        self.presence_listeners: list[Callable[[LiveTable, str, Presence], None]] = []
        #: For tables that were unloaded with players, their count of outages and their offset.
        self._clocks_at_unload: dict[str, tuple[int, int]] = {}
        self._strangers_loads = ReplayLimit()
        self._loads = asyncio.Semaphore(_LOADS_AT_ONCE)
        self._known = ReadQueue(partial(known_tables, db))
        self.jobs = [self._known.run, self.unload_idle]

    @asynccontextmanager
    async def lock(self, table_id: str, asker_id: str = "") -> AsyncIterator[LiveTable]:
        """Gives a table to one task at a time, in the order of asking, and loads it if need be.

        Raises only Refused. Any other fault in the block may have left the table half changed,
        so it is read from its log again. A load counts against the account that asks, if any.
        """
        live = self._find(table_id)
        if live.tasks >= _TASKS_PER_TABLE_MAX:
            raise Refused(Reason.REASON_OVERLOADED, "The table is busy. Try again shortly.")
        live.tasks += 1
        try:
            async with live.lock:
                if not live.loaded:
                    await self._load_for(live, asker_id)
                live.require_current()
                yield live
        except Refused:
            raise
        except Exception as fault:
            log.exception("a table failed", table=live.id)
            if live.loaded and not live.dropped:  # a request that fails must not restart a clock
                self._clocks_at_unload[live.id] = (live.outages, live.clock_offset_ms)
            self._drop(live, Refused(Reason.REASON_UNAVAILABLE, "The table is being loaded again."))
            self.deadlines.add(live.id, self._clock.now_ms() + _RELOAD_AFTER_MS)
            raise Refused(Reason.REASON_INTERNAL, "The table failed. Try again.") from fault
        finally:
            live.tasks -= 1
            if not (live.tasks or live.state or live.damage):
                self._drop(live, no_such_table())

    def record_reader(self) -> RecordReader:
        """One that reads live hands too."""
        return RecordReader(self._db, self._archive, self._wrapping_key)

    async def salvage(self, live: LiveTable, reason: str) -> None:
        """Pays out a damaged table from its facts."""
        facts = FactReader(self._db, self._archive)
        await salvage(self._db, facts, self._commits, live, reason, self._clock.date_ms())

    async def preload(self, table_id: str) -> None:
        """Loads a table so that its timers run. If that fails, the timers try again."""
        self.deadlines.add(table_id, self._clock.now_ms() + _RELOAD_AFTER_MS)
        with suppress(Refused):
            async with self.lock(table_id):
                pass

    def now_ms(self, live: LiveTable) -> int:
        """The table's own time."""
        return self._clock.now_ms() + live.clock_offset_ms

    def schedule(self, live: LiveTable) -> None:
        """Puts the table's next act on the deadline queue."""
        table, expiry_ms = live.state, live.presence.next_expiry_ms()
        if live.presence.awaits_anyone:
            pass  # its timers are held
        elif table and table.seatings and live.outages != self._clock.outages:
            self.deadlines.add(live.id, 0)
        elif table and (due := next_act(table)):
            self.deadlines.add(live.id, live.attendance.held_until_ms(due) - live.clock_offset_ms)
        elif not (table and table.seatings):
            self.deadlines.remove(live.id)
        if expiry_ms is not None:
            self.deadlines.add(live.id, expiry_ms)

    def give_time_back(self, live: LiveTable) -> None:
        """Has the table resume before it does anything else, which restarts its clocks."""
        last = live.resumption
        if not (last and self.now_ms(live) - last.applied.record.time_ms < _JUST_RESUMED_MS):
            live.outages = NOT_RESUMED
            self.schedule(live)

    def end_watch(self, live: LiveTable, client: ClientRoute, why: Refused) -> None:
        live.remove_watcher(client)
        self._commits.batch.end_watch(client, live.id, why)

    def mark_damaged(self, live: LiveTable, damage: str) -> None:
        """Takes a damaged table out of play, until an operator closes it."""
        log.error("set a table aside", table=live.id, damage=damage)
        live.state, live.damage = None, damage
        self._commits.batch.set_damage(live.shard, live.id, damage)
        self.deadlines.remove(live.id)
        self._end_watches(live, Refused(Reason.REASON_TABLE_DAMAGED, "This table was set aside."))

    def give_up(self, shards: set[int]) -> None:
        self.shards -= shards
        for live in [live for live in self.by_id.values() if live.shard in shards]:
            self._drop(live, _elsewhere())
        for table_id in [each for each in self._clocks_at_unload if shard_of(each) in shards]:
            del self._clocks_at_unload[table_id]

    async def unload_idle(self) -> None:
        """Unloads idle tables and counts the others, in a loop. Their deadlines stay queued."""
        while True:
            now_ms = self._clock.now_ms()
            for live in [live for live in self.by_id.values() if _is_idle(live, now_ms)]:
                if live.state and live.state.seatings:
                    self._clocks_at_unload[live.id] = (live.outages, live.clock_offset_ms)
                self._drop(live, _elsewhere())
            await self._update_gauges()
            await asyncio.sleep(_UNLOAD_EVERY_S)

    async def _update_gauges(self) -> None:
        tables, players = Counter[str](), Counter[str]()
        for live in self.by_id.values():
            if live.state and live.state.seatings:
                tables[live.state.game.name] += 1
                players[live.state.game.name] += len(live.state.seatings)
        for game in game_names():
            self._metrics.tables.labels(game).set(tables[game])
            self._metrics.players.labels(game).set(players[game])
        # The first condition lets the query use the partial index.
        damaged = await self._db.fetch_value(
            "SELECT count(*) FROM tables WHERE (seated > 0 OR damage <> '')"
            " AND damage <> '' AND closed = 0"
        )
        self._metrics.damaged.set(damaged)

    def _find(self, table_id: str) -> LiveTable:
        """It may not be loaded yet, nor exist."""
        if live := self.by_id.get(table_id):
            return live
        if not _TABLE_ID.fullmatch(table_id):
            raise no_such_table()
        if (shard := shard_of(table_id)) not in self.shards:
            raise _elsewhere()
        live = self.by_id[table_id] = LiveTable(table_id, shard, self._clock.now_ms())
        on_change = partial(self._on_presence_change, live)
        live.presence = TablePresence(lambda: live.state, self._clock.now_ms, on_change)
        return live

    def _on_presence_change(
        self, live: LiveTable, player_id: str, before: Presence, after: Presence
    ) -> None:
        if live.dropped:
            return
        if Presence.AWAITED in (before, after):
            self.give_time_back(live)
        self.deadlines.add(live.id, self._clock.now_ms())
        for listener in self.presence_listeners:
            listener(live, player_id, after)

    async def _load_for(self, live: LiveTable, asker_id: str) -> None:
        """Charges first and refunds later, since many loads may wait at once."""
        if not asker_id:
            await self._load(live)
            return
        if not self._strangers_loads.allows(asker_id):
            message = "You have asked for too many tables at which you have no seat. Slow down."
            raise Refused(Reason.REASON_RATE_LIMITED, message, retry_after_ms=1_000)
        self._strangers_loads.spend(asker_id, _LOAD_COST_RECORDS)
        await self._load(live)
        if live.state is None or asker_id in live.state.seatings:
            self._strangers_loads.spend(asker_id, -_LOAD_COST_RECORDS)

    async def _load(self, live: LiveTable) -> None:
        await self._commits.flushed()
        known_damage = ""
        if await self._known.find(live.id):
            async with self._loads:
                live.require_current()
                known_damage = await load(self.record_reader(), live)
        if live.damage == KEY_LOST and not live.salvaged:
            await self.salvage(live, _VOID_REASON)
            log.error("closed a table", table=live.id, damage=live.damage)
        live.require_current()
        live.loaded = True
        afresh = (NOT_RESUMED, self._clock.offset_for(live.state.time_ms if live.state else 0))
        live.outages, live.clock_offset_ms = self._clocks_at_unload.pop(live.id, afresh)
        if live.damage and not live.salvaged:
            self.mark_damaged(live, live.damage)
        elif live.state:
            if known_damage:
                self._commits.batch.set_damage(live.shard, live.id, "")
            # One that was unloaded for idleness had nobody, and a restored one waits for nobody.
            if live.outages == NOT_RESUMED and not live.restored:
                live.presence.await_all()
            self.schedule(live)

    def _drop(self, live: LiveTable, why: Refused) -> None:
        if not live.dropped:
            live.dropped = True
            del self.by_id[live.id]
            self._end_watches(live, why)

    def _end_watches(self, live: LiveTable, why: Refused) -> None:
        for client in list(live.watchers):
            self.end_watch(live, client, why)


def _is_idle(live: LiveTable, now_ms: int) -> bool:
    if live.watchers or live.tasks or now_ms - live.touched_ms < UNLOAD_AFTER_MS:
        return False
    if live.state and live.presence.next_expiry_ms() is not None:
        return False  # without a state no timer runs, so nothing would expire
    if live.damage and not live.salvaged:
        return False  # loading it again would only fail again
    if live.failed_hands and live.state and live.state.seatings:
        return False  # the count is only in memory
    due = next_act(live.state) if live.state else None
    return due is None or due[0] - live.clock_offset_ms - now_ms > UNLOAD_AFTER_MS


def _elsewhere() -> Refused:
    return Refused(Reason.REASON_WRONG_NODE, "The table cannot be reached just now. Try again.")
