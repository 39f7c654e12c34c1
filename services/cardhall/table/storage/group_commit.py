"""Group commit. While one batch goes to disk, the next fills."""

import asyncio
from collections.abc import Callable

import structlog

from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database, DatabaseUnavailable
from cardhall.runtime.jobs import Wakeup
from cardhall.runtime.shards import SHARDS
from cardhall.table.cluster.fencing import LeaseLost, write_under_lease
from cardhall.table.metrics import Metrics
from cardhall.table.storage.batch import Batch
from cardhall.table.storage.stretches import StretchIds
from cardhall.table.tables.clock import STALL_MS, TableClock

log = structlog.get_logger()

_RECORDS_MAX = 2_000


class GroupCommit:
    """The open batch, and the loop that commits it."""

    def __init__(self, db: Database, clock: TableClock, metrics: Metrics) -> None:
        self._db = db
        self._clock = clock
        self._metrics = metrics
        self._wakeup = Wakeup()
        self._writing_since_s: float | None = None
        #: The epoch of each shard that this process holds.
        self.epochs: dict[int, int] = {}
        #: The number of each shard's newest fact, counting those not yet committed.
        self.fact_heads = [0] * SHARDS
        self.stretch_ids = StretchIds()
        self._batch = Batch(self.fact_heads, self.stretch_ids)
        self.on_commit: Callable[[Batch], None] = lambda batch: None
        self.on_failure: Callable[[], None] = lambda: None

    @property
    def batch(self) -> Batch:
        """The open batch. Do not keep it across an await."""
        self._wakeup.set()
        return self._batch

    @property
    def full(self) -> bool:
        return self._batch.records >= _RECORDS_MAX

    @property
    def stuck(self) -> bool:
        since_s = self._writing_since_s
        return since_s is not None and asyncio.get_running_loop().time() - since_s > STALL_MS / 1000

    async def flushed(self) -> None:
        """Returns once all that was decided so far is on disk, or raises Refused."""
        if self._batch.shards or self._writing_since_s is not None:
            waiter = asyncio.get_running_loop().create_future()
            self.batch.waiters.append(waiter)
            await waiter

    async def run(self) -> None:
        """Commits the open batch, then releases its replies, in a loop."""
        while True:
            await self._wakeup.wait()
            if self._batch.empty:
                continue
            batch, self._batch = self._batch, Batch(self.fact_heads, self.stretch_ids)
            try:
                if batch.shards:
                    await self._commit(batch)
            except Exception as fault:
                self._fail(batch, fault)
            else:
                self._release(batch)

    async def _commit(self, batch: Batch) -> None:
        loop_time = asyncio.get_running_loop().time
        self._writing_since_s = started_s = loop_time()
        try:
            await write_under_lease(self._db, batch, self.epochs)
        finally:
            # Counted here, since work that waited for this commit runs before the timers look.
            if self.stuck:
                self._clock.outages += 1
            self._writing_since_s = None
        self._metrics.commit_seconds.observe(loop_time() - started_s)
        self._metrics.commit_records.observe(batch.records)

    def _release(self, batch: Batch) -> None:
        batch.send_frames(self._clock.date_ms())
        self._metrics.accepted.inc(batch.commands_accepted)
        for waiter in batch.waiters:
            if not waiter.done():
                waiter.set_result(None)
        self.on_commit(batch)

    def _fail(self, batch: Batch, fault: Exception) -> None:
        """The commit may yet have landed, so all that is in memory is given up and read again."""
        if isinstance(fault, DatabaseUnavailable | LeaseLost):
            log.warning("a commit failed", cause=getattr(fault, "cause", str(fault)))
        else:
            # A database's own account of an error may quote the row, with its hidden cards.
            log.error("a commit failed", cause=type(fault).__name__)
        self._metrics.failed_commits.inc()
        self.epochs.clear()
        self.on_failure()
        # The open batch rests on the failed one.
        later, self._batch = self._batch, Batch(self.fact_heads, self.stretch_ids)
        for waiter in batch.waiters + later.waiters:
            if not waiter.done():
                message = "The table cannot write its log just now. Try again shortly."
                waiter.set_exception(Refused(Reason.REASON_UNAVAILABLE, message))
