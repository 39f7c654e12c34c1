"""Keeps what is slow to make and may be asked for by a crowd without accounts."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable

from cardhall.refusals import Reason, Refused

WAITING_MAX = 64


class ShareCache:
    """Makes one thing at a time. When it is full, it drops what has lain unused for longest."""

    def __init__(self, bytes_max: int) -> None:
        self._bytes_left = bytes_max
        self._kept: dict[Hashable, bytes] = {}
        self._lane = asyncio.Lock()
        self._waiting = 0

    async def get(self, key: Hashable, make: Callable[[], Awaitable[bytes]]) -> bytes:
        if key in self._kept:
            return self._take(key)
        if self._waiting >= WAITING_MAX:
            message = "Too many links are being opened just now. Try again shortly."
            raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=1_000)
        self._waiting += 1
        try:
            async with self._lane:
                return self._take(key) if key in self._kept else self._put(key, await make())
        finally:
            self._waiting -= 1

    def _take(self, key: Hashable) -> bytes:
        self._kept[key] = self._kept.pop(key)
        return self._kept[key]

    def _put(self, key: Hashable, made: bytes) -> bytes:
        self._kept[key] = made
        self._bytes_left -= len(made)
        while self._bytes_left < 0:
            self._bytes_left += len(self._kept.pop(next(iter(self._kept))))
        return made
