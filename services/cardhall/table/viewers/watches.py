"""Who follows which table, and bringing a new watch up to the present."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from cardhall.api.table.v1.play_pb2 import Update, Watch
from cardhall.eventlog.chain import BrokenLog, Entry
from cardhall.eventlog.state import Table
from cardhall.eventlog.updates import position_of
from cardhall.refusals import Reason, Refused
from cardhall.table.storage.batch import Session
from cardhall.table.tables.live_table import LiveTable, Watcher
from cardhall.table.tables.loading import replay, snapshot_before
from cardhall.table.tables.record_writer import RecordWriter
from cardhall.table.viewers.gateway_links import GatewayLink
from cardhall.table.viewers.replay_limit import ReplayLimit
from cardhall.table.viewers.viewer_updates import Bulletin, may_watch, not_invited, state_for

#: A watch that is further behind skips to the present.
CATCH_UP_UPDATES_MAX = 500
SPECTATORS_MAX = 1_000
_UPDATES_BETWEEN_PAUSES = 20
_REPLAYS_AT_ONCE = 4
#: Even the shortest replay waits for a commit and reads a snapshot.
_REPLAY_COST_RECORDS = 25
_CATCHING_UP = Update(catching_up=True).SerializeToString()


class Watches:
    def __init__(self, dealer: RecordWriter) -> None:
        self._dealer = dealer
        self._hall = dealer.hall
        self._replays = asyncio.Semaphore(_REPLAYS_AT_ONCE)
        self._allowance = ReplayLimit()

    def begin(self, session: Session, player_id: str, watch: Watch) -> None:
        table_id = watch.table_id
        watcher = Watcher(player_id, watch.events_only, not watch.without_legal_moves)

        def refuse(refused: Refused) -> None:
            self._hall.journal.batch.frame(session).end_watch(table_id, refused)

        try:
            live = self._hall.find(table_id)
        except Refused as refused:
            refuse(refused)
            return
        run = self._hall.queue if watch.cursor else self._hall.do
        run(live, lambda live: self._begin(live, session, watcher, watch.cursor), refuse)

    def end(self, session: Session, table_id: str) -> None:
        if live := self._hall.tables.get(table_id):

            def forget(*_: object) -> None:
                self._hall.forget_watch(live, session)

            self._hall.do(live, forget, forget)

    def end_all(self, link: GatewayLink) -> None:
        for number, table_id in list(link.watching):
            self._hall.forget_watch(self._hall.tables[table_id], (link, number))

    def _begin(
        self, live: LiveTable, session: Session, watcher: Watcher, cursor: str
    ) -> Awaitable[None] | None:
        self._hall.forget_watch(live, session)
        table, _ = self._dealer.ready(live)
        seated = watcher.player_id in table.seatings
        if not seated and len(live.watchers) >= SPECTATORS_MAX:
            message = f"A table has at most {SPECTATORS_MAX:,} spectators. Try again later."
            raise Refused(Reason.REASON_LIMIT_REACHED, message)
        had, now = self._dealer.cursors.position(cursor), position_of(table, watcher.player_id)
        last = live.resumption
        if last and had == (last.step, last.private_steps.get(watcher.player_id, 0)):
            # After a restart, replaying the log for each of them would triple the work.
            if update := self._late_update(table, last.entry, watcher):
                self._hall.journal.batch.frame(session).add_update(live.id, update)
            had = now
        allowed = self._allowance.is_left(watcher.player_id)
        if allowed and had and had < now and now[0] - had[0] <= CATCH_UP_UPDATES_MAX:
            self._allowance.spend(watcher.player_id, _REPLAY_COST_RECORDS)
            return self._catch_up(live, session, watcher, had)
        self._join(live, session, watcher, skipped=bool(cursor) and had != now)
        return None

    async def _catch_up(
        self, live: LiveTable, session: Session, watcher: Watcher, had: tuple[int, int]
    ) -> None:
        await self._hall.journal.flushed()
        link, _ = session
        missed = None
        async with self._replays:
            await asyncio.sleep(0)  # a thousand replays in one turn of the loop would be a stall
            # A damaged record before the present hand need not keep a player from their seat.
            with suppress(BrokenLog):
                if not link.ended and self._allowance.is_left(watcher.player_id):
                    missed = await self._missed(live, watcher, had)
        live.require()
        for update in missed or ():
            self._hall.journal.batch.frame(session).add_update(live.id, update)
        self._join(live, session, watcher, skipped=missed is None)

    async def _missed(
        self, live: LiveTable, watcher: Watcher, had: tuple[int, int]
    ) -> list[bytes] | None:
        db, player_id = self._hall.db, watcher.player_id
        missed: list[bytes] = []
        async for table, entry in replay(db, live.id, await snapshot_before(db, live.id, had[0])):
            self._allowance.spend(player_id, 1)
            if position_of(table, player_id) <= had:
                continue
            if update := self._late_update(table, entry, watcher):
                if len(missed) == CATCH_UP_UPDATES_MAX:
                    return None
                missed.append(update)
                if len(missed) % _UPDATES_BETWEEN_PAUSES == 0:
                    await asyncio.sleep(0)  # other tables go on
        return missed

    def _late_update(self, table: Table, entry: Entry, watcher: Watcher) -> bytes:
        update = Bulletin(table, entry, self._dealer.cursors).update_for(watcher)
        return update and update + _CATCHING_UP

    def _join(self, live: LiveTable, session: Session, watcher: Watcher, *, skipped: bool) -> None:
        table, now_ms = live.require(), self._hall.clock.now_ms()
        link, number = session
        if not may_watch(table, watcher.player_id):
            raise not_invited()
        if link.ended:
            return
        if watcher.player_id in table.seatings:
            self._take_over(live, watcher.player_id)
        live.watchers[session] = watcher
        link.watching[number, live.id] = None
        update = Update(table_id=live.id, time_ms=now_ms, skipped=skipped)
        update.cursor = self._dealer.cursors.of(table, watcher.player_id)
        update.hand_id = table.hand.id if table.hand else ""
        whole = update.SerializeToString() + state_for(table, watcher)
        self._hall.journal.batch.frame(session).add_update(live.id, whole)

    def _take_over(self, live: LiveTable, player_id: str) -> None:
        message = "You opened this table on another device. Watch again to take it back."
        for session, other in list(live.watchers.items()):
            if other.player_id == player_id:
                self._hall.end_watch(live, session, Refused(Reason.REASON_TAKEN_OVER, message))
