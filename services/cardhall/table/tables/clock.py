"""The tables' time, and the count of outages for which no player may be charged."""

import asyncio

from cardhall.runtime.world import World

#: A gap this long between two readings is an outage. The timers read the clock far more often.
STALL_MS = 2_000
#: After the wall clock is set back, time runs this much slower until the two meet again.
_CATCH_UP_RATE = 0.9


class TableClock:
    """The wall clock made monotonic. It counts each long gap between two readings as an outage."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._steady = asyncio.get_running_loop().time
        self._read_s = self._steady()
        self._now_ms = float(world.now_ms())
        #: A table that last resumed at another count must resume before it does anything else.
        self.outages = 0

    def now_ms(self) -> int:
        """Never goes back."""
        read_s = self._steady()
        steady_ms = self._now_ms + (read_s - self._read_s) * 1000 * _CATCH_UP_RATE
        self._read_s = read_s
        self.reach(max(self._world.now_ms(), steady_ms))
        return int(self._now_ms)

    def reach(self, time_ms: float) -> None:
        """Moves on to a time, such as that of a record from a host whose clock was ahead."""
        if time_ms > self._now_ms:
            if time_ms - self._now_ms > STALL_MS:
                self.outages += 1
            self._now_ms = time_ms
