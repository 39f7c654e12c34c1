"""Banned and erased players, whose scores are kept in hidden lists that no board reads."""

from collections.abc import Sequence

from cardhall.api.common.v1.common_pb2 import RANKING_BEST_SCORE, Exclusions
from cardhall.leaderboard.boards import period_queue, rank_index
from cardhall.leaderboard.boards.score_lists import open_score_list, score_lists_with
from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.database import Database, Reader, Transaction


async def excluded_among(reader: Reader, player_ids: Sequence[str]) -> set[str]:
    select = "SELECT player_id FROM excluded_players WHERE player_id"
    return {player_id for (player_id,) in await rows_among(reader, select, player_ids)}


async def apply_exclusions(db: Database, exclusions: Exclusions) -> None:
    """Commits player by player, so that a call that is cut short still gets somewhere."""
    sql, bounds = (
        "SELECT player_id FROM excluded_players WHERE player_id >= $1",
        [exclusions.first_id],
    )
    if exclusions.last_id:
        sql, bounds = f"{sql} AND player_id <= $2", [*bounds, exclusions.last_id]
    stored = {player_id for (player_id,) in await db.fetch(sql, *bounds)}
    wanted = set(exclusions.player_ids)
    for player_id in sorted(stored ^ wanted):
        async with db.transaction() as tx:
            await _set_excluded(tx, player_id, player_id in wanted)


async def _set_excluded(tx: Transaction, player_id: str, excluded: bool) -> None:
    await period_queue.flush(tx)
    await tx.execute("DELETE FROM excluded_players WHERE player_id = $1", player_id)
    if excluded:
        await tx.execute("INSERT INTO excluded_players VALUES ($1)", player_id)
    for board, period, source in await score_lists_with(tx, player_id):
        if source.hidden != excluded:
            score = await source.remove(tx, player_id)
            target = await open_score_list(tx, board, period, source.bots, hidden=excluded)
            # The target has no score to combine it with, so any ranking will do.
            await target.add(tx, RANKING_BEST_SCORE, {player_id: score})
    await rank_index.rebalance(tx)
