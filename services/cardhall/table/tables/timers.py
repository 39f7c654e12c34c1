"""The table's own acts, each at its time, and none while players cannot reach the table."""

import asyncio
from collections import Counter
from contextlib import suppress

import structlog

from cardhall.api.table.v1.log_pb2 import Act, CloseEntropy, OpenHand, Sweep
from cardhall.eventlog.fairness import SEED_BYTES, commitment_statement, seed_commitment
from cardhall.eventlog.packing import pack
from cardhall.eventlog.schedule import next_act
from cardhall.eventlog.state import Table
from cardhall.games.registry import game_names
from cardhall.refusals import Reason, Refused
from cardhall.runtime.world import World
from cardhall.table.tables.live_table import LiveTable
from cardhall.table.tables.record_writer import RecordWriter
from cardhall.table.viewers.gateway_links import GatewayLinks

log = structlog.get_logger()

UNLOAD_AFTER_MS = 30_000
_TICK_MS = 500
_RETRY_MS = 500
_TIDY_EVERY_S = 5
_ACTS_BETWEEN_PAUSES = 32


class Timers:
    def __init__(self, dealer: RecordWriter, links: GatewayLinks, world: World) -> None:
        self._dealer = dealer
        self._hall = dealer.hall
        self._links = links
        self._world = world
        #: How late the loop has been of late, smoothed.
        self.lag_ms = 0.0

    async def run(self) -> None:
        """A job."""
        hall, clock = self._hall, self._hall.clock
        held, outages = True, clock.outages
        while True:
            now_ms = clock.now_ms()
            self._links.end_lost()
            if self._out_of_reach():
                held = True
                await hall.agenda.wakeup.wait(_TICK_MS / 1000)
                continue
            clock.outages += held
            held = False
            if outages != clock.outages:
                outages = clock.outages
                for live in hall.tables.values():
                    hall.schedule(live)
            for _ in range(_ACTS_BETWEEN_PAUSES):
                if (table_id := hall.agenda.pop(now_ms)) is None:
                    break
                self._look_at(table_id)
            await self._sleep(hall.agenda.earliest_ms())

    async def tidy(self) -> None:
        """A job: unloads idle tables, and counts the others."""
        hall, metrics = self._hall, self._dealer.metrics
        while True:
            tables, players = Counter[str](), Counter[str]()
            now_ms = hall.clock.now_ms()
            for live in list(hall.tables.values()):
                if _is_idle(live, now_ms):
                    hall.unload(live)
                elif live.state and live.state.seatings:
                    tables[live.state.game.name] += 1
                    players[live.state.game.name] += len(live.state.seatings)
            for game in game_names():
                metrics.tables.labels(game).set(tables[game])
                metrics.players.labels(game).set(players[game])
            metrics.damaged.set(
                await hall.db.fetch_value(
                    "SELECT count(*) FROM tables WHERE (seated > 0 OR damage <> '')"
                    " AND damage <> '' AND closed = 0"
                )
            )
            await asyncio.sleep(_TIDY_EVERY_S)

    async def _sleep(self, until_ms: int | None) -> None:
        clock = self._hall.clock
        now_ms = clock.now_ms()
        wait_ms = _TICK_MS if until_ms is None else min(max(until_ms - now_ms, 0), _TICK_MS)
        await (self._hall.agenda.wakeup.wait(wait_ms / 1000) if wait_ms else asyncio.sleep(0))
        late_ms = min(max(clock.now_ms() - now_ms - wait_ms, 0), 2 * _TICK_MS)
        self.lag_ms += (late_ms - self.lag_ms) / 8

    def _out_of_reach(self) -> bool:
        return not self._links.all_heard() or self._hall.journal.stuck

    def _look_at(self, table_id: str) -> None:
        def try_again(refused: Refused) -> None:
            if refused.uncertain or refused.reason == Reason.REASON_OVERLOADED:
                self._hall.agenda.add(table_id, self._hall.clock.now_ms() + _RETRY_MS)

        with suppress(Refused):  # the table has gone to another process
            live = self._hall.find(table_id)
            self._hall.do(live, self._act_if_due, try_again)

    def _act_if_due(self, live: LiveTable) -> None:
        live.require()
        if self._out_of_reach():  # the look has had to wait for its turn
            self._hall.schedule(live)
            return
        try:
            table, now_ms = self._dealer.ready(live)
            due = next_act(table)
            if due and due[0] <= now_ms:
                self._dealer.metrics.timer_lateness.observe((now_ms - due[0]) / 1000)
                if due[1] == "seal_hand":
                    self._dealer.seal(live, table)
                else:
                    self._dealer.act(live, now_ms, self._act(table, due[1]))
                if next_act(table) == due and table.time_ms != now_ms:
                    raise RuntimeError(f"{due[1]} changed nothing")
            self._hall.schedule(live)
        except Exception as fault:
            # It would fail the same way at every try.
            log.exception("a table could not act", table=live.id)
            self._hall.set_aside(live, f"the rules failed ({type(fault).__name__})")

    def _act(self, table: Table, kind: str) -> Act:
        if kind == "open_hand":
            hand_id, seed = self._world.new_id("h"), self._world.random_bytes(SEED_BYTES)
            statement = commitment_statement(hand_id, seed_commitment(hand_id, seed))
            key_id, signature = self._dealer.keyring.sign(statement)
            opening = OpenHand(hand_id=hand_id, seed=seed, key_id=key_id, signature=signature)
            return Act(open_hand=opening)
        if kind == "time_out":
            assert table.hand is not None
            deadline = table.game.deadline(table.hand.play)
            assert deadline is not None
            self._dealer.metrics.time_outs.labels(table.game.name).inc()
            act = Act()
            act.time_out.seat = deadline.seat
            pack(deadline.command, act.time_out.command)
            return act
        return Act(sweep=Sweep()) if kind == "sweep" else Act(close_entropy=CloseEntropy())


def _is_idle(live: LiveTable, now_ms: int) -> bool:
    if live.watchers or live.errands or now_ms - live.touched_ms < UNLOAD_AFTER_MS:
        return False
    if live.damage and not live.salvaged:
        return False  # loading it again would only fail again
    due = next_act(live.state) if live.state else None
    return due is None or due[0] - now_ms > UNLOAD_AFTER_MS
