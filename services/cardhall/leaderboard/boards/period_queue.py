"""The scores that wait for the boards of days and weeks.

Those boards are most of a hand's cost, so they have a writer of their own, which works beside the
service's exclusive transactions. Its lock is the row of `hands_counted`. Any other transaction that
changes them must call `flush` first, which takes that lock.
"""

import json
from collections.abc import Sequence

from cardhall.leaderboard.boards import rank_index
from cardhall.leaderboard.boards.gains import Gains, by_target
from cardhall.leaderboard.boards.periods import DAY, WEEK
from cardhall.leaderboard.boards.scoring import Score
from cardhall.leaderboard.projection.inbox import FinishedHand
from cardhall.runtime.db.database import Database, Transaction

_KINDS = (DAY, WEEK)
#: Past this many batches the first writer helps out, so that no `flush` takes long.
BATCHES_MAX = 4


async def add(tx: Transaction, hands: Sequence[FinishedHand], batch: Sequence[Gains]) -> None:
    """The transaction must be exclusive. It makes any new list, so that no two get one id."""
    for target in dict.fromkeys(target for gains in batch for target in gains.targets(_KINDS)):
        await target.open(tx)
    matches = sum(hand.is_match for hand in hands)
    await tx.execute(
        "INSERT INTO period_queue"
        " VALUES ((SELECT coalesce(max(number), 0) + 1 FROM period_queue), $1, $2, $3)",
        len(hands) - matches,
        matches,
        json.dumps(batch),
    )
    if await tx.fetch_value("SELECT count(*) FROM period_queue") > BATCHES_MAX:
        await _apply_oldest(tx)


async def work_off(db: Database) -> None:
    """Applies each batch in a transaction of its own, until none is left."""
    while await db.fetch("SELECT 1 FROM period_queue LIMIT 1"):
        async with db.transaction(exclusive=False) as tx:
            await _apply_oldest(tx)


async def flush(tx: Transaction) -> None:
    while await _apply_oldest(tx):
        pass


async def lock(tx: Transaction) -> None:
    await tx.execute("UPDATE hands_counted SET hands = hands")


async def _apply_oldest(tx: Transaction) -> bool:
    """False if there is none."""
    await lock(tx)
    row = await tx.fetch_one("SELECT * FROM period_queue ORDER BY number LIMIT 1")
    if row is None:
        return False
    for target, scores in by_target(_decoded(row["gains"]), _KINDS).items():
        await (await target.open(tx)).add(tx, target.ranking, scores)
    await rank_index.rebalance(tx)
    await tx.execute("UPDATE hands_counted SET hands = hands + $1", row["hands"])
    await tx.execute("DELETE FROM period_queue WHERE number = $1", row["number"])
    return True


def _decoded(text: str) -> list[Gains]:
    return [
        gains._replace(scores={player_id: Score(*of) for player_id, of in gains.scores.items()})
        for gains in map(Gains._make, json.loads(text))
    ]
