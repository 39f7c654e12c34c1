"""One stream to one table process, which carries all of this gateway's clients in batches."""

import asyncio
from collections.abc import AsyncGenerator

from cardhall.api.table.v1.table_pb2 import Instruction, LinkRequest, LinkResponse
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.runtime import rpc

#: With the limit on a command's size, this keeps a batch near 1 MiB at most.
_BATCH_MAX = 256
_WAITING_MAX = 64 * _BATCH_MAX
#: Two seconds' worth. A table process speaks every second.
_HEARTBEATS_TO_SILENCE = 5


class TableLink:
    """The gateway's end of a link, and the iterator of its requests. A broken one is replaced."""

    def __init__(self, address: str) -> None:
        self.address = address
        #: The table process has spoken, and the link has not broken since.
        self.up = False
        self.unanswered_heartbeats = 0
        self._waiting: list[Instruction] = []
        self._pong = 0
        self._due = asyncio.Event()

    @property
    def congested(self) -> bool:
        return len(self._waiting) >= _WAITING_MAX

    def send(self, instruction: Instruction) -> None:
        """Puts an instruction into the next batch."""
        self._waiting.append(instruction)
        self._due.set()

    def send_heartbeat(self) -> None:
        """A table process holds its timers unless it keeps hearing from a gateway."""
        self.unanswered_heartbeats += 1
        self._due.set()

    def answer_ping(self, ping: int) -> None:
        self._pong = ping
        self._due.set()

    def open(self, channel: rpc.Channel) -> AsyncGenerator[LinkResponse, None]:
        return TableClient(channel).link(self)

    def __aiter__(self) -> "TableLink":
        return self

    async def __anext__(self) -> LinkRequest:
        await self._due.wait()
        batch = LinkRequest(instructions=self._waiting[:_BATCH_MAX])
        batch.hears_nothing = self.unanswered_heartbeats > _HEARTBEATS_TO_SILENCE
        del self._waiting[:_BATCH_MAX]
        if not self._waiting:
            batch.pong, self._pong = self._pong, 0
            self._due.clear()
        return batch
