"""What a batch of hands adds to the scores, combined so that each entry is written once."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import Ranking
from cardhall.leaderboard.boards.catalogue import Board, boards_of_hand
from cardhall.leaderboard.boards.periods import Period, PeriodKind, period_of
from cardhall.leaderboard.boards.score_lists import ScoreList, open_score_list
from cardhall.leaderboard.boards.scoring import Score, combined, score_of
from cardhall.leaderboard.projection.inbox import FinishedHand
from cardhall.runtime.db.database import Transaction


class Target(NamedTuple):
    """Names a score list, and how its scores add up."""

    board: Board
    period: Period
    ranking: Ranking.ValueType
    bots: bool
    hidden: bool

    async def open(self, tx: Transaction) -> ScoreList:
        return await open_score_list(tx, self.board, self.period, self.bots, hidden=self.hidden)


class Gains(NamedTuple):
    """Scores by player, which all go to the same lists."""

    #: As in "2026-03-02".
    day: str
    game: str
    ranking: Ranking.ValueType
    room_id: str
    bots: bool
    hidden: bool
    scores: dict[str, Score]

    def targets(self, kinds: Sequence[PeriodKind]) -> Iterator[Target]:
        for kind in kinds:
            period = period_of(kind, date.fromisoformat(self.day))
            for board in boards_of_hand(self.game, self.ranking, self.room_id):
                yield Target(board, period, self.ranking, self.bots, self.hidden)


def gains_of(
    hands: Iterable[FinishedHand], excluded: set[str], struck: set[tuple[str, str]]
) -> list[Gains]:
    alike: dict[tuple[str, str, Ranking.ValueType, str, bool, bool], dict[str, Score]] = {}
    for hand in hands:
        where = hand.day.isoformat(), hand.game, hand.ranking, hand.room_id
        for seat in hand.seats:
            gain, player_id = score_of(hand.ranking, seat, hand.ended_ms, hand.id), seat.player.id
            if gain and (player_id, hand.id) not in struck:
                scores = alike.setdefault((*where, seat.player.bot, player_id in excluded), {})
                scores[player_id] = combined(hand.ranking, scores.get(player_id), gain)
    return [Gains(*key, scores) for key, scores in alike.items()]


def by_target(
    batch: Iterable[Gains], kinds: Sequence[PeriodKind]
) -> dict[Target, dict[str, Score]]:
    merged: dict[Target, dict[str, Score]] = {}
    for gains in batch:
        for target in gains.targets(kinds):
            scores = merged.setdefault(target, {})
            for player_id, gain in gains.scores.items():
                scores[player_id] = combined(gains.ranking, scores.get(player_id), gain)
    return merged
