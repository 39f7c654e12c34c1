"""Bounded thread pools. Each kind of blocking work has its own, so none holds up another."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from cardhall.refusals import Reason, Refused
from cardhall.runtime.world import World

T = TypeVar("T")


class ThreadPool:
    """Runs blocking work in at most `threads` threads. Past `calls_max` callers it refuses.

    `busy` is the refusal's first sentence.
    """

    def __init__(self, world: World, *, threads: int, calls_max: int, busy: str) -> None:
        self._world = world
        self._free_threads = asyncio.Semaphore(threads)
        self._calls_left = calls_max
        self._busy = busy
        self._running: set[asyncio.Task[Any]] = set()

    async def run(self, work: Callable[[], T]) -> T:
        if not self._calls_left:
            message = f"{self._busy} Try again shortly."
            raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=1_000)
        self._calls_left -= 1
        try:
            await self._free_threads.acquire()
            task = asyncio.create_task(self._world.offload(work))
            self._running.add(task)
            task.add_done_callback(self._release)
            # A thread cannot be stopped, so it stays counted after its caller has given up.
            await asyncio.wait([task])
            return task.result()
        finally:
            self._calls_left += 1

    def _release(self, task: asyncio.Task[Any]) -> None:
        self._running.remove(task)
        self._free_threads.release()
        if not task.cancelled():
            task.exception()  # or asyncio logs a failure that no caller waited for
