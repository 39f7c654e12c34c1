"""The gateways' streams, and their heartbeats."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from typing import NamedTuple

from cardhall.api.table.v1.table_pb2 import LinkResponse
from cardhall.refusals import Reason, Refused
from cardhall.runtime.jobs import Wakeup

_KEEP_ALIVE_S = 1
_SILENT_S = 2
_LOST_S = 3
#: A longer gap between two checks is this process's own stall.
_BETWEEN_CHECKS_MAX_S = 0.6
_RESPONSES_MAX = 5_000


class GatewayLink:
    """The table's end of one gateway's stream, with the responses that wait to be sent."""

    def __init__(self) -> None:
        self.heard_s = asyncio.get_running_loop().time()
        #: How long this process has listened since then.
        self.silent_s = 0.0
        #: The gateway says that nothing from this end reaches it.
        self.unheard = False
        self.ended = False
        #: The task that takes the gateway's instructions, and tidies up when it stops.
        self.reading: asyncio.Task[None] | None = None
        #: Each watch over this link, as its client's number and its table's id, with when the
        #: client asked for it.
        self.watching: dict[tuple[int, str], float] = {}
        self._waiting: deque[LinkResponse] = deque()
        self._wakeup = Wakeup()
        #: The newest ping's number, and when it was sent.
        self._ping, self._pinged_s = 1, self.heard_s
        #: When the newest answered ping was sent. None for a gateway that answers none.
        self._round_trip_s: float | None = None

    @property
    def silent(self) -> bool:
        return asyncio.get_running_loop().time() - self.heard_s > _SILENT_S

    def note_heartbeat(self, pong: int = 0) -> None:
        self.heard_s, self.silent_s = asyncio.get_running_loop().time(), 0
        if pong == self._ping:
            self._round_trip_s = self._pinged_s

    def confirm(self, since_s: float) -> bool:
        """Whether the link has worked both ways since then. If that is not known, it pings."""
        if self._round_trip_s is None:
            return self.heard_s >= since_s
        if self._round_trip_s < since_s and self._round_trip_s == self._pinged_s:
            self._ping, self._pinged_s = self._ping + 1, asyncio.get_running_loop().time()
            self.send(LinkResponse(ping=self._ping))
        return self._round_trip_s >= since_s

    def send(self, response: LinkResponse) -> None:
        if len(self._waiting) >= _RESPONSES_MAX:
            self.end()
        if not self.ended:
            self._waiting.append(response)
            self._wakeup.set()

    def end(self) -> None:
        """The gateway then links anew, and watches again from its clients' cursors."""
        self.ended = True
        self._wakeup.set()
        # A frozen gateway reads nothing, so its stream may stay open long after this.
        if self.reading:
            self.reading.cancel()

    async def responses(self) -> AsyncGenerator[LinkResponse, None]:
        yield LinkResponse(ping=self._ping)
        while not self.ended:
            await self._wakeup.wait(_KEEP_ALIVE_S)
            response = self._waiting.popleft() if self._waiting else LinkResponse()
            while self._waiting and len(response.deliveries) < _RESPONSES_MAX:
                response.MergeFrom(self._waiting.popleft())
            if self._waiting:
                self._wakeup.set()
            yield response
        raise Refused(Reason.REASON_UNAVAILABLE, "The table service ended this link. Link again.")


class ClientRoute(NamedTuple):
    """The way to one client's stream or call: its gateway's link, and its number there."""

    link: GatewayLink
    number: int


class GatewayLinks:
    """All open links. Timers run only while at least one of them is heard."""

    def __init__(self) -> None:
        self.open: dict[GatewayLink, None] = {}
        self._checked_s = 0.0

    def end_all(self) -> None:
        for link in self.open:
            link.end()

    def end_lost(self) -> None:
        """Ends the links that have gone silent.

        Our own stalls do not count, or the flood of watches on a new link could end it again.
        """
        now_s = asyncio.get_running_loop().time()
        for link in self.open:
            link.silent_s += min(now_s - max(self._checked_s, link.heard_s), _BETWEEN_CHECKS_MAX_S)
            if link.silent_s > _LOST_S and not link.ended:
                link.end()
        self._checked_s = now_s

    def any_heard(self) -> bool:
        """Whether players have any way to their tables, as far as this process can tell."""
        return any(not (link.silent or link.ended) for link in self.open)
