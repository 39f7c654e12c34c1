"""What a hand does to a score. Hands may be added in any order and any grouping."""

from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import RANKING_BEST_SCORE, RANKING_NET_CHIPS, Ranking
from cardhall.api.table.v1.events_pb2 import SeatResult


class Score(NamedTuple):
    """A player's net chips, wins or best score, and when it was reached, which breaks ties."""

    value: int
    reached_ms: int
    #: These two only for a best score.
    hand_id: str = ""
    assisted: bool = False


def score_of(
    ranking: Ranking.ValueType, seat: SeatResult, ended_ms: int, hand_id: str
) -> Score | None:
    """One hand's share. None if it changes nothing, not even when the score was reached."""
    if ranking == RANKING_BEST_SCORE:
        return Score(seat.score, ended_ms, hand_id, seat.assisted)
    gained = seat.chips if ranking == RANKING_NET_CHIPS else int(seat.won)
    return Score(gained, ended_ms) if gained else None


def combined(ranking: Ranking.ValueType, score: Score | None, more: Score) -> Score:
    if score is None:
        return more
    if ranking == RANKING_BEST_SCORE:
        return min(score, more, key=lambda run: (-run.value, run.reached_ms, run.hand_id))
    return Score(score.value + more.value, max(score.reached_ms, more.reached_ms))
