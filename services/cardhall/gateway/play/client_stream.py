"""One client's stream or call: what it watches, what it waits for, and what waits for it."""

import asyncio
from collections import deque
from dataclasses import dataclass

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.gateway.v1.play_pb2 import PlayResponse
from cardhall.api.table.v1.play_pb2 import Frame
from cardhall.api.table.v1.table_pb2 import Instruction
from cardhall.eventlog.encoding import Sized
from cardhall.gateway.auth.tokens import Identity
from cardhall.gateway.play.table_link import TableLink
from cardhall.runtime import rpc

_response = Sized(PlayResponse, "frame").holding


@dataclass(slots=True)
class ActiveWatch:
    #: Of the last update passed on, so that the watch can go on over another link.
    cursor: str
    events_only: bool
    without_legal_moves: bool
    link: TableLink | None = None
    #: Since when it has had no table to speak to, by the loop's clock.
    adrift_since_s: float | None = None


class PendingCommand:
    __slots__ = ("link", "request_id", "sent_s", "table_id")

    def __init__(self, request_id: str, table_id: str, link: TableLink, sent_s: float) -> None:
        self.request_id = request_id
        self.table_id = table_id
        self.link = link
        self.sent_s = sent_s


class ClientStream:
    __slots__ = (
        "_backlog",
        "_backlog_bytes",
        "_last_is_open",
        "_woken",
        "done_sending",
        "duplex",
        "fault",
        "identity",
        "number",
        "player_id",
        "quiet_s",
        "sender",
        "unanswered",
        "watches",
    )

    def __init__(self, number: int, identity: Identity) -> None:
        self.number = number
        self.identity = identity
        self.player_id = identity.subject if identity.role == Role.ROLE_PLAYER else ""
        #: The start of each encoded Instruction of its own.
        self.sender = Instruction(session=number, player_id=self.player_id).SerializeToString()
        self.watches: dict[str, ActiveWatch] = {}
        self.unanswered: list[PendingCommand] = []
        self.done_sending = False
        self.duplex: rpc.Duplex | None = None
        #: What the stream ends with.
        self.fault: Exception | None = None
        self.quiet_s = 0
        self._backlog: deque[PlayResponse] = deque()
        self._backlog_bytes = 0
        self._last_is_open = False
        self._woken: asyncio.Future[None] | None = None

    def send_now(self, frame: bytes) -> bool:
        """Whether the encoded Frame went straight out, as it can while `take` is waiting."""
        woken = self._woken
        if not (self.duplex and woken) or woken.done():
            return False
        if not self.duplex.send_now(_response(frame)):
            return False
        self.quiet_s = 0
        if self.done_sending:
            self.wake()  # this may have been the last that it waited for
        return True

    def push(self, frame: Frame) -> int:
        """Returns how many bytes had piled up behind the next frame that the client will take.

        This frame does not count yet, so that no catch-up is too large to get through. It is
        copied, since it would keep its link's whole batch in memory.
        """
        piled_up = self._backlog_bytes
        if self._backlog:
            self._backlog_bytes += frame.ByteSize()
        if not (self._backlog and self._last_is_open):
            self._backlog.append(PlayResponse())
        self._backlog[-1].frame.MergeFrom(frame)
        # Ends are read last, so nothing that came after one may join its frame.
        self._last_is_open = not frame.ended
        self.quiet_s = 0
        self.wake()
        return piled_up

    def fail(self, fault: Exception) -> None:
        self.fault = fault
        self._backlog.clear()
        self.wake()

    def wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)

    async def take(self) -> PlayResponse | None:
        """The next response, or None once nothing more can come."""
        while not self._backlog:
            if self.fault:
                raise self.fault
            if self.done_sending and not (self.watches or self.unanswered):
                return None
            self._woken = asyncio.get_running_loop().create_future()
            await self._woken
        if len(self._backlog) == 1:
            self._backlog_bytes = 0
        return self._backlog.popleft()
