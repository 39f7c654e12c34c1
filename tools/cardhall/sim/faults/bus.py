"""A bus that loses what it has acknowledged, and delays, repeats and reorders the rest."""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from cardhall.runtime import rpc
from cardhall.runtime.events.bus import Envelope, LocalBus
from cardhall.sim.faults.fault_plan import FaultPlan
from cardhall.sim.model.observer import Observer
from cardhall.sim.scheduler import after, running_program


class FaultyBus:
    """A LocalBus with injected faults."""

    def __init__(self, plan: FaultPlan, observer: Observer) -> None:
        self.down_until_s = 0.0
        self._plan = plan
        self._observer = observer
        self._bus = LocalBus()

    async def publish(self, envelopes: Sequence[Envelope]) -> None:
        plan, sender = self._plan, running_program.get()
        assert sender is not None
        if not sender.alive or (plan.trace.now_s() < self.down_until_s and not plan.stopped):
            raise rpc.unavailable("the bus")
        failed = plan.injects("failed publish", sender.name)
        for envelope in envelopes[: plan.random.randint(0, len(envelopes)) if failed else None]:
            self._observer.published(envelope.subject, envelope.body)
            self._send(envelope)
        await asyncio.sleep(plan.lag_s())
        if failed:
            raise rpc.unavailable("the bus")

    def subscribe(self, prefix: str) -> AsyncGenerator[Envelope, None]:
        return self._bus.subscribe(prefix)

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
