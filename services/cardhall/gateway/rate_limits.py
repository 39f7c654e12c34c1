"""Rate limits, as token buckets."""

import asyncio
import math

from cardhall.gateway.bounded_cache import BoundedCache
from cardhall.refusals import Reason, Refused

HOUR_S = 3600


class RateLimiter:
    """A token bucket for each key, stored as the time at which it will be full again (GCRA)."""

    def __init__(self, count: int, per_s: float, what: str) -> None:
        self._cost_s = per_s / count
        self._slack_s = per_s - self._cost_s / 2
        self._what = what
        self._clock = asyncio.get_running_loop().time
        self._full_at = BoundedCache[float]()

    def spend(self, key: str) -> None:
        now = self._clock()
        full_at = max(self._full_at.pop(key, now), now)
        wait_s = full_at - now - self._slack_s
        self._full_at[key] = full_at if wait_s > 0 else full_at + self._cost_s
        if wait_s > 0:
            message = f"Too many {self._what}. Try again in {math.ceil(wait_s)} s."
            raise Refused(Reason.REASON_RATE_LIMITED, message, math.ceil(wait_s * 1000))

    def refund(self, key: str) -> None:
        if key in self._full_at:
            self._full_at[key] -= self._cost_s
            if self._full_at[key] <= self._clock():  # or refunded keys would evict those that count
                del self._full_at[key]

    def drop_full_buckets(self) -> None:
        now = self._clock()
        for key in [key for key, full_at in self._full_at.items() if full_at <= now]:
            del self._full_at[key]


class RateLimiters:
    """Makes rate limiters, and periodically drops their idle keys."""

    def __init__(self) -> None:
        self._limiters: list[RateLimiter] = []

    def add(self, count: int, per_s: float, what: str) -> RateLimiter:
        limiter = RateLimiter(count, per_s, what)
        self._limiters.append(limiter)
        return limiter

    async def sweep(self) -> None:
        while True:
            await asyncio.sleep(60)
            for limiter in self._limiters:
                limiter.drop_full_buckets()
