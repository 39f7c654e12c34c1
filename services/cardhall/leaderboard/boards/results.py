"""What each hand or match gave each player on the boards, and which of those are struck.

A best score hides the runs below it, so striking one needs the player's other results.
"""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from cardhall.api.common.v1.common_pb2 import RANKING_BEST_SCORE, Player
from cardhall.api.leaderboard.v1.admin_pb2 import BoardResult
from cardhall.api.leaderboard.v1.events_pb2 import ScoresChanged
from cardhall.leaderboard.boards import period_queue, rank_index
from cardhall.leaderboard.boards.catalogue import Board, boards_of_hand
from cardhall.leaderboard.boards.periods import ALL_TIME, KINDS, WEEK, Period, period_of
from cardhall.leaderboard.boards.score_lists import open_score_list, score_lists_with
from cardhall.leaderboard.boards.scoring import Score, score_of
from cardhall.leaderboard.projection.inbox import FinishedHand
from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.bulk_writes import insert_rows
from cardhall.runtime.db.database import Reader, Row, Transaction
from cardhall.runtime.rpc.paging import page_key, page_token

_WITH_STRIKES = "results LEFT JOIN strikes USING (player_id, hand_id)"


async def add(tx: Transaction, hands: Sequence[FinishedHand]) -> None:
    rows = [
        (
            *(seat.player.id, hand.ended_ms, hand.id, hand.game, hand.ranking, hand.room_id),
            *(hand.day.isoformat(), score.value, int(score.assisted)),
        )
        for hand in hands
        if boards_of_hand(hand.game, hand.ranking, hand.room_id)
        for seat in hand.seats
        if (score := score_of(hand.ranking, seat, hand.ended_ms, hand.id))
    ]
    await insert_rows(tx, "results", rows, on_conflict="DO NOTHING")


async def struck_among(reader: Reader, player_ids: Sequence[str]) -> set[tuple[str, str]]:
    """Their strikes, each as a player's id and a hand's."""
    select = "SELECT player_id, hand_id FROM strikes WHERE player_id"
    return {(row[0], row[1]) for row in await rows_among(reader, select, player_ids)}


async def find(reader: Reader, player_id: str, hand_id: str) -> Row | None:
    sql = "SELECT * FROM results WHERE player_id = $1 AND hand_id = $2"
    return await reader.fetch_one(sql, player_id, hand_id)


async def page_of(
    reader: Reader, player_id: str, highest_first: bool, size: int, token: str
) -> tuple[list[BoardResult], str]:
    order = "score" if highest_first else "ended_ms"
    rows = await reader.fetch(
        "SELECT hand_id, game, room_id, ranking, score, ended_ms, reason AS strike_reason"
        f" FROM {_WITH_STRIKES} WHERE player_id = $1 AND ({order}, hand_id) < ($2, $3)"
        f" ORDER BY {order} DESC, hand_id DESC LIMIT $4",
        player_id,
        *page_key(token, int, str) or (2**63 - 1, ""),
        size + 1,
    )
    next_token = page_token(rows[size - 1][order], rows[size - 1]["hand_id"]) if rows[size:] else ""
    return [BoardResult(**dict(row)) for row in rows[:size]], next_token


async def strike(tx: Transaction, player_id: str, hand_id: str, reason: str) -> ScoresChanged:
    """Safe to repeat. A hand that has yet to be counted is passed over when it comes."""
    changed = ScoresChanged()
    if (player_id, hand_id) in await struck_among(tx, [player_id]):
        return changed
    await tx.execute("INSERT INTO strikes VALUES ($1, $2, $3)", player_id, hand_id, reason)
    if not (result := await find(tx, player_id, hand_id)):
        return changed
    await period_queue.flush(tx)
    counted_in = set(_lists_of(result))
    for board, period, score_list in await score_lists_with(tx, player_id):
        if (board, period) in counted_in:
            await score_list.remove(tx, player_id)
            bots, hidden = score_list.bots, score_list.hidden
            if score := await _score_without_strikes(tx, result, board, period):
                shorter = await open_score_list(tx, board, period, bots, hidden=hidden)
                await shorter.add(tx, result["ranking"], {player_id: score})
            if period.kind == ALL_TIME and not hidden:
                changed.changes.add(
                    game=board.game,
                    room_id=board.room_id,
                    player=Player(id=player_id, bot=bots),
                    score=score.value if score else 0,
                )
    await rank_index.rebalance(tx)
    return changed


def _lists_of(result: Row) -> Iterator[tuple[Board, Period]]:
    for board in boards_of_hand(result["game"], result["ranking"], result["room_id"]):
        for kind in KINDS:
            yield board, period_of(kind, date.fromisoformat(result["day"]))


async def _score_without_strikes(
    reader: Reader, struck: Row, board: Board, period: Period
) -> Score | None:
    """What `scoring.combined` makes of the player's other results, computed in the database."""
    first, last = date.min, date.max
    if period.kind != ALL_TIME:
        first = date.fromisoformat(period.first_day)
        last = first + timedelta(days=6 if period.kind == WEEK else 0)
    others = (
        f"FROM {_WITH_STRIKES} WHERE player_id = $1 AND game = $2 AND $3 IN ('', room_id)"
        " AND day BETWEEN $4 AND $5 AND reason IS NULL"
    )
    arguments = struck["player_id"], *board, first.isoformat(), last.isoformat()
    if struck["ranking"] == RANKING_BEST_SCORE:
        best = await reader.fetch_one(
            f"SELECT score, ended_ms, hand_id, assisted {others}"
            " ORDER BY score DESC, ended_ms, hand_id LIMIT 1",
            *arguments,
        )
        return Score(best[0], best[1], best[2], bool(best[3])) if best else None
    ((total, reached_ms),) = await reader.fetch(
        f"SELECT sum(score), max(ended_ms) {others}", *arguments
    )
    return None if total is None else Score(int(total), reached_ms)
