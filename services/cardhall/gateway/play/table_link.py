"""One stream to one table process, which carries all of this gateway's visitors in batches."""

import asyncio
from collections.abc import AsyncGenerator

from cardhall.api.table.v1.table_pb2 import LinkRequest, LinkResponse
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.eventlog.encoding import Sized
from cardhall.runtime import rpc

#: With the limit on a command's size, this keeps a batch near 1 MiB at most.
_BATCH_MAX = 256
_WAITING_MAX = 64 * _BATCH_MAX

_instruction = Sized(LinkRequest, "instructions").holding


class TableLink:
    """Serves one connection. After a break, a new TableLink takes its place."""

    def __init__(self, address: str) -> None:
        self.address = address
        #: The table process has spoken, and the link has not broken since.
        self.up = False
        self.silent_beats = 0
        #: Encoded, since building a batch of message objects costs several times as much.
        self._waiting: list[bytes] = []
        self._due = asyncio.Event()

    @property
    def congested(self) -> bool:
        return len(self._waiting) >= _WAITING_MAX

    def instruct(self, instruction: bytes) -> None:
        """Puts an encoded Instruction into the next batch."""
        if not self._waiting:
            self._due.set()
        self._waiting.append(_instruction(instruction))

    def beat(self) -> None:
        """A table process holds its timers unless it keeps hearing from a gateway."""
        self.silent_beats += 1
        self._due.set()

    def open(self, channel: rpc.Channel) -> AsyncGenerator[LinkResponse, None]:
        return TableClient(channel).link(self)

    def __aiter__(self) -> "TableLink":
        return self

    async def __anext__(self) -> LinkRequest:
        await self._due.wait()
        batch = LinkRequest.FromString(b"".join(self._waiting[:_BATCH_MAX]))
        del self._waiting[:_BATCH_MAX]
        if not self._waiting:
            self._due.clear()
        return batch
