"""A bus that loses what it has acknowledged, and delays, repeats and reorders the rest."""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from cardhall.runtime import rpc
from cardhall.runtime.events.bus import Envelope, LocalBus
from cardhall.sim.faults.fault_plan import Weather
from cardhall.sim.model.observer import Witness
from cardhall.sim.scheduler import after, running_program


class FaultyBus:
    def __init__(self, weather: Weather, witness: Witness) -> None:
        self.down_until_s = 0.0
        self._weather = weather
        self._witness = witness
        self._bus = LocalBus()

    async def publish(self, envelopes: Sequence[Envelope]) -> None:
        weather, sender = self._weather, running_program.get()
        assert sender is not None
        if not sender.alive or (weather.story.now_s() < self.down_until_s and not weather.calm):
            raise rpc.unavailable("the bus")
        failed = weather.strikes("failed publish", sender.name)
        for envelope in envelopes[: weather.random.randint(0, len(envelopes)) if failed else None]:
            self._witness.published(envelope.subject, envelope.body)
            self._send(envelope)
        await asyncio.sleep(weather.lag_s())
        if failed:
            raise rpc.unavailable("the bus")

    def subscribe(self, prefix: str) -> AsyncGenerator[Envelope, None]:
        return self._bus.subscribe(prefix)

    def _send(self, envelope: Envelope) -> None:
        weather, subject = self._weather, envelope.subject
        # Faults that no service could notice would only swell the count.
        if not subject.startswith("cardhall.facts."):
            self._bus.deliver(envelope)
        elif not weather.strikes("lost message", subject):
            late = weather.strikes("late message", subject)
            after(weather.spell_s() if late else weather.lag_s(), self._bus.deliver, envelope)
            if weather.strikes("repeated message", subject):
                after(weather.spell_s(), self._bus.deliver, envelope)
