"""Fencing: writes a batch only if this process still holds the lease of each of its shards."""

from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.database import Database
from cardhall.table.storage.batch import Batch

_EPOCHS = "SELECT shard, epoch FROM shards WHERE shard"


class LeaseLost(Exception):
    """Another process has taken a shard that the batch writes to."""


async def write_under_lease(db: Database, batch: Batch, epochs: dict[int, int]) -> None:
    # The row locks make a takeover wait for this commit, or this commit see the takeover.
    lock = " FOR SHARE" if db.engine == "postgres" else ""
    async with db.transaction(exclusive=False) as tx:
        rows = await rows_among(tx, _EPOCHS, sorted(batch.shards), then=f"ORDER BY shard{lock}")
        if any(epochs.get(shard) != epoch for shard, epoch in rows):
            raise LeaseLost("another process has taken over a shard")
        await batch.write(tx)
