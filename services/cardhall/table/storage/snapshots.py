"""Which snapshots are kept: a table's newest, and those that a watcher may catch up from."""

from collections.abc import Sequence

from cardhall.runtime.db.database import Transaction

#: A watcher who is further behind gets only the present view.
CATCH_UP_UPDATES_MAX = 500
_NEWEST_STEP = "(SELECT max(step) FROM snapshots WHERE table_id = $1)"
PRUNE_SNAPSHOTS = (
    "DELETE FROM snapshots WHERE table_id = $1 AND step < (SELECT max(step) FROM snapshots"
    f" WHERE table_id = $1 AND step <= {_NEWEST_STEP} - {CATCH_UP_UPDATES_MAX})"
)
# If not, some record may be damaged, and only a later snapshot would let the table load.
_IS_ALL_ARCHIVED = "NOT EXISTS (SELECT 1 FROM stretches WHERE table_id = $1)"
# Folding a short log from its start costs little more than catching up does.
_PRUNE_SHORT_AND_EMPTY = (
    f"DELETE FROM snapshots WHERE table_id = $1 AND {_NEWEST_STEP} <= {4 * CATCH_UP_UPDATES_MAX}"
    f" AND (step < {_NEWEST_STEP} OR (step <= {CATCH_UP_UPDATES_MAX} AND {_IS_ALL_ARCHIVED}))"
    " AND EXISTS (SELECT 1 FROM tables WHERE id = $1 AND seated = 0)"
)


async def prune_after_archiving(tx: Transaction, table_ids: Sequence[str]) -> None:
    rows = [(table_id,) for table_id in table_ids]
    await tx.execute_batch([(PRUNE_SNAPSHOTS, rows), (_PRUNE_SHORT_AND_EMPTY, rows)])
