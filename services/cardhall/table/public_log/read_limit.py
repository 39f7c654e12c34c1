"""Bounds how much of a table process the public log's readers can take, all together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cardhall.refusals import Reason, Refused

WAITING_MAX = 256


class ReadLimit:
    """Starts reads in order, at most one every `gap_s`, and refuses when too many are open."""

    def __init__(self, gap_s: float) -> None:
        self._gap_s = gap_s
        self._open = 0
        self._next_start_s = 0.0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        now_s = asyncio.get_running_loop().time()
        wait_s = max(self._next_start_s - now_s, 0)
        # A caller who hangs up is no longer open, but has used a turn.
        if self._open >= WAITING_MAX or wait_s > WAITING_MAX * self._gap_s:
            message = "Too many are reading the public log just now. Try again shortly."
            raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=500)
        self._next_start_s = now_s + wait_s + self._gap_s
        self._open += 1
        try:
            await asyncio.sleep(wait_s)
            yield
        finally:
            self._open -= 1
