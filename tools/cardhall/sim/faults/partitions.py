"""Network partitions: silent black holes from one host to another."""

import asyncio
from collections.abc import Callable

from cardhall.sim.trace import Trace

#: The hosts that run none of our code.
BUS, DATABASE = "the bus", "the database"


class Partitions:
    """The paths that drop all packets. As with TCP, what was sent arrives once a path heals."""

    def __init__(self, trace: Trace) -> None:
        self._now_s = trace.now_s
        #: By sender and receiver.
        self._heals_at_s: dict[tuple[str, str], float] = {}
        self.on_cut: Callable[[], None] = lambda: None

    def cut(self, sender: str, receiver: str, seconds: float) -> None:
        """One direction only."""
        seconds = max(seconds, self.silent_s(sender, receiver))
        self._heals_at_s[sender, receiver] = self._now_s() + seconds
        self.on_cut()

    def silent_s(self, sender: str, receiver: str) -> float:
        """How long until a packet gets through."""
        heals_at_s = self._heals_at_s.get((sender, receiver))
        return max(heals_at_s - self._now_s(), 0) if heals_at_s else 0

    def round_trip_silent_s(self, one: str, other: str) -> float:
        return max(self.silent_s(one, other), self.silent_s(other, one))

    async def crosses(self, sender: str, receiver: str, timeout_s: float) -> bool:
        """Waits until a packet gets through, or the time is up."""
        if silent_s := self.silent_s(sender, receiver):
            await asyncio.sleep(min(silent_s, timeout_s))
        return silent_s <= timeout_s
