"""The rate limit on catching up from a cursor and on loading tables, in records read again.

A table does nothing else meanwhile. Without a limit, anyone could hold up its players' moves until
their time ran out, by asking for the same past over and over.
"""

import asyncio

_RECORDS_AT_ONCE = 5_000
_RECORDS_A_SECOND = 250


class ReplayLimit:
    """A token bucket for each account."""

    def __init__(self) -> None:
        self._clock = asyncio.get_running_loop().time
        #: When each account has its whole allowance back. The last to spend comes last.
        self._whole_at_s: dict[str, float] = {}

    def allows(self, player_id: str) -> bool:
        owed_s = self._whole_at_s.get(player_id, 0) - self._clock()
        return owed_s * _RECORDS_A_SECOND < _RECORDS_AT_ONCE

    def spend(self, player_id: str, records: int) -> None:
        whole_at_s, now_s = self._whole_at_s, self._clock()
        since_s = max(whole_at_s.pop(player_id, now_s), now_s)
        while whole_at_s and whole_at_s[earliest := next(iter(whole_at_s))] <= now_s:
            del whole_at_s[earliest]
        whole_at_s[player_id] = since_s + records / _RECORDS_A_SECOND
