"""The tables' time, and the count of outages for which no player may be charged."""

import asyncio

from cardhall.runtime.world import World

#: A gap this long between two readings is an outage. The timers read the clock far more often.
STALL_MS = 2_000
#: After the wall clock is set back by less, time runs this much slower until the two meet.
_CATCH_UP_RATE = 0.9


class TableClock:
    """The wall clock made monotonic. It counts each long gap between two readings as an outage.

    Deadlines are queued by it. A table's own time is this plus the table's offset, so that one
    table with records from the future dates no other.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._steady = asyncio.get_running_loop().time
        self._read_s = self._steady()
        self._now_ms = float(world.now_ms())
        #: How far the wall clock has been set back, in large steps, since the process began.
        self._set_back_ms = 0
        #: A table that last resumed at another count must resume before it does anything else.
        self.outages = 0

    def now_ms(self) -> int:
        """Never goes back."""
        read_s = self._steady()
        steady_ms = self._now_ms + (read_s - self._read_s) * 1000 * _CATCH_UP_RATE
        self._read_s = read_s
        wall_ms = self._world.now_ms() + self._set_back_ms
        if (back_ms := int(steady_ms - wall_ms)) > STALL_MS:
            self._set_back_ms += back_ms
            self.outages += 1  # each table resumes, and takes its offset again
        now_ms = max(wall_ms, steady_ms)
        if now_ms - self._now_ms > STALL_MS:
            self.outages += 1
        self._now_ms = now_ms
        return int(self._now_ms)

    def date_ms(self) -> int:
        """The time by the wall clock."""
        return self.now_ms() - self._set_back_ms

    def offset_for(self, table_time_ms: int) -> int:
        """The offset that gives a table the right date, or else lets it go on from its own."""
        behind_ms = table_time_ms - self.now_ms()
        return max(behind_ms, -self._set_back_ms)
