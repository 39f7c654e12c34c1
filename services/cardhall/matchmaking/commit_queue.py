"""Group commit for matchmaking's writes, and long polls that wake on a commit."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database, DatabaseUnavailable, Transaction
from cardhall.runtime.jobs import Wakeup

T = TypeVar("T")
Change = Callable[[Transaction], Awaitable[T]]

_BATCH_MAX = 100
_QUEUE_MAX = 20_000
#: Another process's commits wake nobody here, so waiters also poll.
_POLL_S = 0.5
_WAITERS_PER_ROW_MAX = 32


class CommitQueue:
    """Runs queued changes in one transaction, each under its own savepoint."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._queue: deque[tuple[Change[Any], asyncio.Future[Any]]] = deque()
        self._queued = Wakeup()
        self._callbacks: list[Callable[[], None]] = []
        self._waiters: dict[str, list[Wakeup]] = {}

    async def commit(self, change: Change[T]) -> T:
        """Returns once the change is durable. If it raises, only its own writes are undone."""
        if len(self._queue) >= _QUEUE_MAX:
            raise Refused(Reason.REASON_OVERLOADED, "The lobby is too busy. Try again.", 1_000)
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.append((change, done))
        self._queued.set()
        return await done

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Runs after the next commit even if the change was rolled back, so it is only a hint."""
        self._callbacks.append(callback)

    def notify(self, row_id: str) -> None:
        """Wakes the `wait_for` calls on a ticket or an offer after the commit."""
        self.after_commit(partial(self._wake_waiters, row_id))

    def run_callbacks(self) -> None:
        callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback()

    async def wait_for(
        self,
        row_id: str,
        read: Callable[[], Awaitable[T]],
        done: Callable[[T], bool],
        timeout_ms: int,
    ) -> T:
        """Reads a ticket or an offer until it is `done` or the time is up."""
        if len(self._waiters.get(row_id, ())) >= _WAITERS_PER_ROW_MAX:
            message = f"{_WAITERS_PER_ROW_MAX} calls already wait for this. Wait for their answers."
            raise Refused(Reason.REASON_RATE_LIMITED, message, retry_after_ms=500)
        clock = asyncio.get_running_loop().time
        until, wakeup = clock() + timeout_ms / 1000, Wakeup()
        self._waiters.setdefault(row_id, []).append(wakeup)
        try:
            while not done(row := await read()) and clock() < until:
                await wakeup.wait(min(until - clock(), _POLL_S))
            return row
        finally:
            self._waiters[row_id].remove(wakeup)
            if not self._waiters[row_id]:
                del self._waiters[row_id]

    async def run(self) -> None:
        """Commits a batch of queued changes, then hands each its result, in a loop."""
        while True:
            if not self._queue:
                await self._queued.wait()
                continue
            batch = [self._queue.popleft() for _ in range(min(len(self._queue), _BATCH_MAX))]
            try:
                async with self._db.transaction() as tx:
                    outcomes = [await _attempt(tx, change) for change, _ in batch]
            except Exception as fault:
                outcomes = [fault] * len(batch)
            self.run_callbacks()
            for (_, done), outcome in zip(batch, outcomes, strict=True):
                if done.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    done.set_exception(outcome)
                else:
                    done.set_result(outcome)

    def _wake_waiters(self, row_id: str) -> None:
        for wakeup in self._waiters.get(row_id, ()):
            wakeup.set()


async def _attempt(tx: Transaction, change: Change[Any]) -> Any:
    """Returns the change's result or its exception, so that the rest of the batch goes on."""
    try:
        async with tx.savepoint():
            return await change(tx)
    except DatabaseUnavailable:
        raise
    except Exception as fault:
        return fault
