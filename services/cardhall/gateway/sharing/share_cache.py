"""A cache for shared links, which are costly to render and open to anonymous callers."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable

from cardhall.refusals import Reason, Refused

WAITING_MAX = 64


class ShareCache:
    """An LRU cache, bounded in bytes. Misses are computed one at a time."""

    def __init__(self, bytes_max: int) -> None:
        self._bytes_left = bytes_max
        self._entries: OrderedDict[Hashable, bytes] = OrderedDict()
        self._lock = asyncio.Lock()
        self._waiting = 0

    async def get(self, key: Hashable, make: Callable[[], Awaitable[bytes]]) -> bytes:
        if key in self._entries:
            return self._hit(key)
        if self._waiting >= WAITING_MAX:
            message = "Too many links are being opened just now. Try again shortly."
            raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=1_000)
        self._waiting += 1
        try:
            async with self._lock:
                return self._hit(key) if key in self._entries else self._put(key, await make())
        finally:
            self._waiting -= 1

    def _hit(self, key: Hashable) -> bytes:
        self._entries.move_to_end(key)
        return self._entries[key]

    def _put(self, key: Hashable, value: bytes) -> bytes:
        self._entries[key] = value
        self._bytes_left -= len(value)
        while self._bytes_left < 0:
            _, evicted = self._entries.popitem(last=False)
            self._bytes_left += len(evicted)
        return value
