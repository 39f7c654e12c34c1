"""Many changes in one commit, and waiting for a change to be committed."""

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
#: Another process's commits ring no bell here.
_LOOK_AGAIN_S = 0.5


class Commits:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._queue: deque[tuple[Change[Any], asyncio.Future[Any]]] = deque()
        self._queued = Wakeup()
        self._afterwards: list[Callable[[], None]] = []
        self._watchers: dict[str, list[Wakeup]] = {}

    async def make(self, change: Change[T]) -> T:
        """Returns once the change is durable. If it raises, only its own writes are undone."""
        if len(self._queue) >= _QUEUE_MAX:
            raise Refused(Reason.REASON_OVERLOADED, "The lobby is too busy. Try again.", 1_000)
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.append((change, done))
        self._queued.set()
        return await done

    def afterwards(self, wake: Callable[[], None]) -> None:
        """Runs after the next commit, even if the change was undone: it may only be a hint."""
        self._afterwards.append(wake)

    def touch(self, row_id: str) -> None:
        """Has those who watch a ticket or an offer look again after the commit."""
        self.afterwards(partial(self._wake_watchers, row_id))

    def committed(self) -> None:
        wakes, self._afterwards = self._afterwards, []
        for wake in wakes:
            wake()

    async def watch(
        self, row_id: str, read: Callable[[], Awaitable[T]], done: Callable[[T], bool], ms: int
    ) -> T:
        """Reads a ticket or an offer until it is as wanted or the time is up."""
        clock = asyncio.get_running_loop().time
        until, bell = clock() + ms / 1000, Wakeup()
        self._watchers.setdefault(row_id, []).append(bell)
        try:
            while not done(row := await read()) and clock() < until:
                await bell.wait(min(until - clock(), _LOOK_AGAIN_S))
            return row
        finally:
            self._watchers[row_id].remove(bell)
            if not self._watchers[row_id]:
                del self._watchers[row_id]

    async def run(self) -> None:
        """A job."""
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
            self.committed()
            for (_, done), outcome in zip(batch, outcomes, strict=True):
                if not done.cancelled():
                    failed = isinstance(outcome, Exception)
                    (done.set_exception if failed else done.set_result)(outcome)

    def _wake_watchers(self, row_id: str) -> None:
        for bell in self._watchers.get(row_id, ()):
            bell.set()


async def _attempt(tx: Transaction, change: Change[Any]) -> Any:
    try:
        async with tx.savepoint():
            return await change(tx)
    except DatabaseUnavailable:
        raise
    except Exception as fault:
        return fault
