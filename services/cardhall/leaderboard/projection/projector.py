"""Turns facts into boards, ratings and statistics, a batch of hands to a transaction."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import date

from prometheus_client import CollectorRegistry, Counter, Gauge

from cardhall.api.common.v1.common_pb2 import Ranking
from cardhall.api.leaderboard.v1 import events_pb2 as events
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.leaderboard import statistics
from cardhall.leaderboard.boards import rank_index
from cardhall.leaderboard.boards.catalogue import Board, boards_of_hand
from cardhall.leaderboard.boards.ladders import open_ladder
from cardhall.leaderboard.boards.periods import ALL_TIME, KINDS, Calendar, Period, period_of
from cardhall.leaderboard.boards.scoring import Score, combined, score_of
from cardhall.leaderboard.projection import inbox, rebuilding
from cardhall.leaderboard.projection.inbox import FinishedHand
from cardhall.leaderboard.projection.rebuilding import CountingRules, Phase
from cardhall.leaderboard.ratings import rating_store
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Reader, Transaction
from cardhall.runtime.events.outbox import Outbox
from cardhall.runtime.jobs import Wakeup

BATCH_HANDS_MAX = 250
#: The least time between two batches that are not full.
GATHER_S = 0.5
#: Another process of this service may have died with hands in the inbox.
_RECHECK_S = 5
_SUBJECT = "cardhall.leaderboard"

#: Scores by player, for one board's people or bots.
_Gains = dict[tuple[Board, Ranking.ValueType, bool], dict[str, Score]]


class _Metrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.counted = Counter(
            "cardhall_leaderboard_hands", "Hands counted, rebuilds included.", registry=registry
        )
        self.rerated = Counter(
            "cardhall_leaderboard_rerated_hands",
            "Hands rated again because an earlier one came late.",
            registry=registry,
        )
        self.waiting = Gauge(
            "cardhall_leaderboard_waiting_hands",
            "Hands taken that have yet to reach the boards or the ratings.",
            registry=registry,
        )


def ends_a_hand(fact: Fact) -> bool:
    return any(event.HasField("settled") for event in fact.events)


async def hands_waiting(reader: Reader) -> int:
    sql = "SELECT (SELECT count(*) FROM inbox) + (SELECT count(*) FROM hands_to_rate)"
    return int(await reader.fetch_value(sql))


async def hands_counted(reader: Reader) -> int:
    return int(await reader.fetch_value("SELECT hands FROM hands_counted"))


class Projector:
    def __init__(self, env: Env, rules: CountingRules, outbox: Outbox) -> None:
        self.wakeup = Wakeup()
        self._db = env.db
        self._rules = rules
        self._calendar = Calendar(rules.time_zone)
        self._outbox = outbox
        self._metrics = _Metrics(env.metrics)

    async def take_facts(self, tx: Transaction, facts: Sequence[Fact]) -> None:
        await inbox.add(tx, facts, self._calendar)

    async def run(self) -> None:
        """A job."""
        while True:
            await self.count_all()
            await asyncio.sleep(GATHER_S)
            await self.wakeup.wait(_RECHECK_S)

    async def watch_backlog(self) -> None:
        """A job."""
        while True:
            self._metrics.waiting.set(await hands_waiting(self._db))
            await asyncio.sleep(_RECHECK_S)

    async def count_all(self) -> None:
        finished = False
        while not finished:
            finished = await self._count_batch()

    async def _count_batch(self) -> bool:
        """Returns whether that was all there is to do for now."""
        async with self._db.transaction() as tx:
            phase = await rebuilding.phase(tx)
            hands = await inbox.take(tx, BATCH_HANDS_MAX)
            scores = await self._count(tx, hands) if hands else events.ScoresChanged()
            # A rebuild reads shard after shard, so until it has read all, most hands come late.
            step = rating_store.Step({})
            if phase is not Phase.READING_FACTS:
                step = await rating_store.advance(tx, BATCH_HANDS_MAX)
            finished = len(hands) < BATCH_HANDS_MAX and step.finished
            if phase is Phase.NONE:
                await self._announce(tx, scores, step.changed)
            elif phase is Phase.COUNTING_THE_REST and finished:
                await rebuilding.end(tx)
                rebuilt = events.Rebuilt(hands=await hands_counted(tx))
                await self._outbox.add(tx, f"{_SUBJECT}.rebuilt", rebuilt)
        self._metrics.counted.inc(len(hands))
        self._metrics.rerated.inc(step.undone)
        return finished

    async def _count(self, tx: Transaction, hands: list[FinishedHand]) -> events.ScoresChanged:
        await tx.execute("UPDATE hands_counted SET hands = hands + $1", len(hands))
        await statistics.add(tx, hands)
        await rating_store.enqueue(tx, hands)
        ranked = [hand for hand in hands if self._rules.private_tables or not hand.private]
        scores_changed = events.ScoresChanged()
        for period, gains in _gains_by_period(ranked).items():
            for (board, ranking, bots), scores in gains.items():
                ladder = await open_ladder(tx, board, period, bots)
                changed = await ladder.add(tx, ranking, scores)
                if period.kind == ALL_TIME:
                    for player_id, score in changed.items():
                        change = scores_changed.changes.add()
                        change.game, change.room_id, change.score = *board, score
                        change.player.id, change.player.bot = player_id, bots
        await rank_index.recut(tx)
        return scores_changed

    async def _announce(
        self, tx: Transaction, scores: events.ScoresChanged, changed: rating_store.Ratings
    ) -> None:
        if scores.changes:
            await self._outbox.add(tx, f"{_SUBJECT}.scores_changed", scores)
        if changed:
            ratings_changed = events.RatingsChanged()
            for seat, rating in changed.items():
                change = ratings_changed.changes.add()
                change.game, change.player_id = seat
                change.rating.CopyFrom(rating_store.describe(rating))
            await self._outbox.add(tx, f"{_SUBJECT}.ratings_changed", ratings_changed)


def _gains_by_period(hands: list[FinishedHand]) -> dict[Period, _Gains]:
    hands_by_day: dict[date, list[FinishedHand]] = {}
    for hand in hands:
        hands_by_day.setdefault(hand.day, []).append(hand)
    by_period: dict[Period, _Gains] = {}
    for day, of_day in hands_by_day.items():
        gains = _gains(of_day)
        for kind in KINDS:
            _merge(by_period.setdefault(period_of(kind, day), {}), gains)
    return by_period


def _merge(gains: _Gains, more: _Gains) -> None:
    for ladder, scores in more.items():
        _, ranking, _ = ladder
        so_far = gains.setdefault(ladder, {})
        so_far |= scores | {
            player_id: combined(ranking, score, scores[player_id])
            for player_id, score in so_far.items()
            if player_id in scores
        }


def _gains(hands: Iterable[FinishedHand]) -> _Gains:
    gains: _Gains = {}
    for hand in hands:
        boards = boards_of_hand(hand.game, hand.ranking, hand.room_id)
        for seat in hand.seats:
            if gain := score_of(hand.ranking, seat, hand.ended_ms, hand.id):
                player = seat.player
                for board in boards:
                    scores = gains.setdefault((board, hand.ranking, player.bot), {})
                    scores[player.id] = combined(hand.ranking, scores.get(player.id), gain)
    return gains
