"""Publishing and subscribing. A bus only delivers: it may drop, repeat and reorder messages."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

SUBSCRIBER_BACKLOG_MAX = 10_000


class Envelope(NamedTuple):
    """A message and its subject."""

    subject: str
    body: bytes


class Bus(Protocol):
    """A publish and subscribe message bus."""

    async def publish(self, envelopes: Sequence[Envelope]) -> None:
        """Returns once the bus has taken them all, or raises Refused."""

    def subscribe(self, prefix: str) -> AsyncGenerator[Envelope, None]:
        """New messages whose subjects lie under a prefix such as `cardhall.facts`."""


class LocalBus:
    """The bus of a stack that runs in one process."""

    def __init__(self) -> None:
        self._subscribers: dict[asyncio.Queue[Envelope], str] = {}

    async def publish(self, envelopes: Sequence[Envelope]) -> None:
        for envelope in envelopes:
            self.deliver(envelope)

    def deliver(self, envelope: Envelope) -> None:
        for queue, prefix in self._subscribers.items():
            if envelope.subject.startswith(prefix):
                with suppress(asyncio.QueueFull):
                    queue.put_nowait(envelope)

    async def subscribe(self, prefix: str) -> AsyncGenerator[Envelope, None]:
        queue: asyncio.Queue[Envelope] = asyncio.Queue(SUBSCRIBER_BACKLOG_MAX)
        self._subscribers[queue] = prefix + "."
        try:
            while True:
                yield await queue.get()
        finally:
            del self._subscribers[queue]
