"""Projects finished hands into boards, ratings and statistics."""

import asyncio
from collections.abc import Sequence

from cardhall.api.common.v1.common_pb2 import Player
from cardhall.api.leaderboard.v1 import events_pb2 as events
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.leaderboard import statistics
from cardhall.leaderboard.boards import period_queue, rank_index, results
from cardhall.leaderboard.boards.excluded_players import excluded_among
from cardhall.leaderboard.boards.gains import by_target, gains_of
from cardhall.leaderboard.boards.periods import ALL_TIME, Calendar
from cardhall.leaderboard.metrics import Metrics
from cardhall.leaderboard.projection import inbox, rebuilding
from cardhall.leaderboard.projection.inbox import FinishedHand
from cardhall.leaderboard.projection.progress import hands_counted
from cardhall.leaderboard.projection.rebuilding import CountingRules, RebuildPhase
from cardhall.leaderboard.ratings import rating_store
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Transaction
from cardhall.runtime.events.outbox import Outbox
from cardhall.runtime.jobs import Wakeup

BATCH_HANDS_MAX = 1_000
#: The least time between two batches that are not full.
GATHER_S = 0.5
#: Another process of this service may have died with hands in the inbox or the queue.
_RECHECK_S = 5
_SUBJECT = "cardhall.leaderboard"


def ends_a_hand(fact: Fact) -> bool:
    return any(event.WhichOneof("kind") in ("settled", "match_ended") for event in fact.events)


class Projector:
    """Puts facts in the inbox, and counts the inbox a batch of hands to a transaction."""

    def __init__(self, env: Env, rules: CountingRules, outbox: Outbox, metrics: Metrics) -> None:
        self.wakeup = Wakeup()
        self._queued = Wakeup()
        self._db = env.db
        self._rules = rules
        self._calendar = Calendar(rules.time_zone)
        self._outbox = outbox
        self._metrics = metrics

    async def apply_facts(self, tx: Transaction, facts: Sequence[Fact]) -> None:
        await inbox.add(tx, facts, self._calendar)

    async def run(self) -> None:
        """Empties the inbox whenever hands arrive, in a loop."""
        while True:
            await self.count_all()
            await asyncio.sleep(GATHER_S)
            await self.wakeup.wait(_RECHECK_S)

    async def fill_periods(self) -> None:
        """Empties the queue for the boards of days and weeks, in a loop."""
        while True:
            await period_queue.work_off(self._db)
            await self._queued.wait(_RECHECK_S)

    async def count_all(self) -> None:
        finished = False
        while not finished:
            finished = await self._count_batch()

    async def strike(self, tx: Transaction, player_id: str, hand_id: str, reason: str) -> None:
        scores = await results.strike(tx, player_id, hand_id, reason)
        if await rebuilding.phase(tx) is RebuildPhase.NONE:
            await self._publish(tx, scores, {})

    async def _count_batch(self) -> bool:
        """Returns whether that was all there is to do for now."""
        async with self._db.transaction() as tx:
            phase = await rebuilding.phase(tx)
            hands = await inbox.take(tx, BATCH_HANDS_MAX)
            scores = await self._count(tx, hands) if hands else events.ScoresChanged()
            if phase is not RebuildPhase.NONE:  # an offline rebuild has no second writer
                await period_queue.flush(tx)
            # A rebuild reads shard after shard, so until it has read all, most hands come late.
            progress = rating_store.RatingProgress({})
            if phase is not RebuildPhase.READING_FACTS:
                progress = await rating_store.advance(tx, BATCH_HANDS_MAX)
            finished = len(hands) < BATCH_HANDS_MAX and progress.finished
            if phase is RebuildPhase.NONE:
                await self._publish(tx, scores, progress.changed)
            elif phase is RebuildPhase.COUNTING_THE_REST and finished:
                await rebuilding.end(tx)
                rebuilt = events.Rebuilt(hands=await hands_counted(tx))
                await self._outbox.add(tx, f"{_SUBJECT}.rebuilt", rebuilt)
        if hands:
            self._queued.set()
        self._metrics.counted.inc(len(hands))
        self._metrics.rerated.inc(progress.undone)
        return finished

    async def _count(self, tx: Transaction, hands: list[FinishedHand]) -> events.ScoresChanged:
        await statistics.add(tx, hands)
        await rating_store.enqueue(tx, hands)
        ranked = [hand for hand in hands if self._rules.private_tables or not hand.private]
        scores_changed = events.ScoresChanged()
        player_ids = sorted({seat.player.id for hand in ranked for seat in hand.seats})
        excluded = await excluded_among(tx, player_ids)
        await results.add(tx, ranked)
        batch = gains_of(ranked, excluded, await results.struck_among(tx, player_ids))
        await period_queue.add(tx, hands, batch)
        for target, gains in by_target(batch, [ALL_TIME]).items():
            changed = await (await target.open(tx)).add(tx, target.ranking, gains)
            if not target.hidden:
                game, room_id = target.board
                for player_id, score in changed.items():
                    player = Player(id=player_id, bot=target.bots)
                    scores_changed.changes.add(
                        game=game, room_id=room_id, player=player, score=score
                    )
        await rank_index.rebalance(tx)
        return scores_changed

    async def _publish(
        self, tx: Transaction, scores: events.ScoresChanged, changed: rating_store.RatingsByPlayer
    ) -> None:
        if scores.changes:
            await self._outbox.add(tx, f"{_SUBJECT}.scores_changed", scores)
        if changed:
            ratings_changed = events.RatingsChanged()
            for (game, player_id), rating in changed.items():
                described = rating_store.describe(rating)
                ratings_changed.changes.add(game=game, player_id=player_id, rating=described)
            await self._outbox.add(tx, f"{_SUBJECT}.ratings_changed", ratings_changed)
