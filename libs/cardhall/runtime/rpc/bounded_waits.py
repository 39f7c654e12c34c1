"""Waits for clients, bounded in time and in number."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import structlog

log = structlog.get_logger()

_LOG_EVERY_S = 60
#: uvloop rounds timers to milliseconds, so one may fire a little early.
_TIMER_SLACK_S = 0.01


class Evicted(TimeoutError):
    """A wait was ended early, to make room for another."""


class BoundedWaits:
    """A set of timeouts. When it is full, the oldest one fires early.

    Refusing the newest instead would let clients that stall keep everybody else out.
    """

    def __init__(self, count_max: int, what: str) -> None:
        self._count_max = count_max
        self._what = what
        self._timers: OrderedDict[Callable[[], None], asyncio.TimerHandle] = OrderedDict()
        self._loop = asyncio.get_running_loop()
        self._log_at_s = self._loop.time()

    def start(self, give_up: Callable[[], None], timeout_s: float) -> None:
        """Calls `give_up` after the timeout or at eviction, unless `finish` comes first."""
        self._timers[give_up] = self._loop.call_later(timeout_s, self._fire, give_up)
        if len(self._timers) > self._count_max:
            self._fire(next(iter(self._timers)))
            if self._loop.time() >= self._log_at_s:
                self._log_at_s = self._loop.time() + _LOG_EVERY_S
                log.warning(f"too many {self._what}: ending the oldest", limit=self._count_max)

    def finish(self, give_up: Callable[[], None]) -> None:
        if timer := self._timers.pop(give_up, None):
            timer.cancel()

    @asynccontextmanager
    async def timeout(self, timeout_s: float) -> AsyncIterator[None]:
        """Like `asyncio.timeout`, but it may also raise Evicted."""
        evicted = False

        def evict() -> None:
            nonlocal evicted
            evicted = self._loop.time() < due_s
            scope.reschedule(0)

        due_s = self._loop.time() + timeout_s - _TIMER_SLACK_S
        try:
            async with asyncio.timeout(None) as scope:
                self.start(evict, timeout_s)
                try:
                    yield
                finally:
                    self.finish(evict)
        except TimeoutError:
            if evicted:
                raise Evicted from None
            raise

    def _fire(self, give_up: Callable[[], None]) -> None:
        self.finish(give_up)
        give_up()
