"""One stream to one table process, which carries all of this gateway's visitors in batches."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.table.v1.table_pb2 import Instruction, LinkRequest, LinkResponse
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.runtime import rpc

#: With the limit on a command's size, this keeps a batch near 1 MiB at most.
_BATCH_MAX = 256
_BATCHES_WAITING_MAX = 64


class Link:
    """Serves one connection. After a break, a new Link takes its place."""

    def __init__(self, address: str) -> None:
        self.address = address
        #: The table process has spoken, and the link has not broken since.
        self.up = False
        self.silent_beats = 0
        self._batches: deque[LinkRequest] = deque()
        self._room = 0
        self._waiting = asyncio.Event()

    @property
    def congested(self) -> bool:
        return len(self._batches) >= _BATCHES_WAITING_MAX

    def instruct(self, session: int, player_id: str) -> Instruction:
        """An instruction in the next batch, for the caller to complete before it awaits."""
        if not (self._room and self._batches):
            self._start_batch()
        self._room -= 1
        return self._batches[-1].instructions.add(session=session, player_id=player_id)

    def beat(self) -> None:
        """A table process holds its timers unless it keeps hearing from a gateway."""
        self.silent_beats += 1
        if not self._batches:
            self._start_batch()

    def open(self, channel: rpc.Channel) -> AsyncGenerator[LinkResponse, None]:
        return TableClient(channel).link(self._outgoing())

    def _start_batch(self) -> None:
        self._batches.append(LinkRequest())
        self._room = _BATCH_MAX
        self._waiting.set()

    async def _outgoing(self) -> AsyncIterator[LinkRequest]:
        while True:
            await self._waiting.wait()
            self._waiting.clear()
            while self._batches:
                yield self._batches.popleft()
