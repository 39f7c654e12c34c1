"""A bus that loses what it has acknowledged, and delays, repeats and reorders the rest."""

import asyncio
import math
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from cardhall.runtime import rpc
from cardhall.runtime.events.bus import Envelope, LocalBus
from cardhall.sim.faults.network import Network
from cardhall.sim.faults.partitions import BUS
from cardhall.sim.scheduler import after, running_program

#: As for a publish to NATS.
_TIMEOUT_S = 2


class FaultyBus:
    """A LocalBus with injected faults."""

    def __init__(self, network: Network) -> None:
        self.down_until_s = 0.0
        self._plan = network.plan
        self._observer = network.observer
        self._partitions = network.partitions
        self._bus = LocalBus()

    async def publish(self, envelopes: Sequence[Envelope]) -> None:
        plan, sender = self._plan, running_program.get()
        assert sender is not None
        if not await self._partitions.crosses(sender.name, BUS, _TIMEOUT_S):
            raise rpc.unavailable("the bus")
        if not sender.alive or (plan.trace.now_s() < self.down_until_s and not plan.stopped):
            raise rpc.unavailable("the bus")
        failed = plan.injects("failed publish", sender.name)
        for envelope in envelopes[: plan.random.randint(0, len(envelopes)) if failed else None]:
            self._observer.published(envelope.subject, envelope.body)
            self._send(envelope)
        await asyncio.sleep(plan.lag_s())
        if failed or not await self._partitions.crosses(BUS, sender.name, _TIMEOUT_S):
            raise rpc.unavailable("the bus")

    def subscribe(self, prefix: str) -> AsyncGenerator[Envelope, None]:
        return self._across_partitions(self._bus.subscribe(prefix))

    async def _across_partitions(
        self, envelopes: AsyncGenerator[Envelope, None]
    ) -> AsyncGenerator[Envelope, None]:
        reader = running_program.get()
        assert reader is not None
        async with aclosing(envelopes):
            async for envelope in envelopes:
                await self._partitions.crosses(BUS, reader.name, math.inf)
                yield envelope

    def _send(self, envelope: Envelope) -> None:
        plan, subject = self._plan, envelope.subject
        # Faults that no service could notice would only swell the count.
        if not subject.startswith("cardhall.facts."):
            self._bus.deliver(envelope)
        elif not plan.injects("lost message", subject):
            late = plan.injects("late message", subject)
            after(plan.duration_s() if late else plan.lag_s(), self._bus.deliver, envelope)
            if plan.injects("repeated message", subject):
                after(plan.duration_s(), self._bus.deliver, envelope)
