"""Bounds how fast one account can make a service store things for good."""

import asyncio
import math

from cardhall.refusals import Reason, Refused

PERIOD_S = 600


class Allowance:
    """A token bucket for each account, which holds `count` and fills in ten minutes.

    It is checked before the work and charged only for what was stored. Concurrent requests may
    overdraw it, and the account then waits that much longer.
    """

    def __init__(self, count: int, what: str) -> None:
        self._cost_s = PERIOD_S / count
        self._refusal = f"Too many {what}: an account may have {count:,} in ten minutes."
        self._clock = asyncio.get_running_loop().time
        #: When each bucket will be full again. Full ones are dropped once a period.
        self._full_at_s: dict[str, float] = {}
        self._pruned_s = self._clock()

    def check(self, account_id: str) -> None:
        free_until_s = self._clock() + PERIOD_S - self._cost_s / 2
        wait_s = self._full_at_s.get(account_id, -math.inf) - free_until_s
        if wait_s > 0:
            message = f"{self._refusal} Try again in {math.ceil(wait_s)} s."
            raise Refused(Reason.REASON_RATE_LIMITED, message, math.floor(wait_s * 1000) + 1)

    def charge(self, account_id: str) -> None:
        now_s = self._clock()
        if now_s - self._pruned_s > PERIOD_S:
            self._full_at_s = {key: at_s for key, at_s in self._full_at_s.items() if at_s > now_s}
            self._pruned_s = now_s
        full_at_s = max(self._full_at_s.get(account_id, now_s), now_s)
        self._full_at_s[account_id] = full_at_s + self._cost_s
