"""Calls that are lost, late or repeated, and streams that break or stall. Bytes cross the wire."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from cardhall.refusals import Refused
from cardhall.runtime import rpc
from cardhall.sim.faults.fault_plan import FaultPlan
from cardhall.sim.model.clocks import Outage
from cardhall.sim.model.observer import Observer
from cardhall.sim.scheduler import Program, after

#: As on a real channel.
_DEADLINE_S = 10
#: How many messages a stream carries ahead of its reader.
_WINDOW = 4
_PEER = ((rpc.PEER_KEY, "127.0.0.1"),)

#: A message, a failure, or None for the end of a stream.
Packet = bytes | Refused | None


@dataclass
class Network:
    """The simulated network: which program listens at each address."""

    plan: FaultPlan
    observer: Observer
    #: The latest program at each address.
    programs: dict[str, Program] = field(default_factory=dict)
    #: When the last late or repeated call will have arrived.
    quiet_at_s: float = 0.0


class FaultyChannel:
    """One program's channel to an address, or to any of several with commas between them."""

    def __init__(self, network: Network, caller: Program, address: str) -> None:
        self.network = network
        self.plan = network.plan
        self.caller = caller
        self._address = address

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        if not self.caller.alive:
            raise _unavailable()
        call = _Call(self, method, request.SerializeToString(), metadata)
        try:
            async with asyncio.timeout(_DEADLINE_S):
                reply = await call.reply
        except TimeoutError:
            raise _unavailable() from None
        finally:
            call.cancel()
        if isinstance(reply, Refused):
            raise reply
        return method.response_type.FromString(reply)

    async def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        stream = _Stream(self, method)
        after(self.plan.lag_s(), stream.open, metadata)
        sending = asyncio.create_task(stream.send_all(request))
        try:
            while isinstance(packet := await stream.down.arrived.get(), bytes):
                stream.window.release()
                yield method.response_type.FromString(packet)
        finally:
            sending.cancel()
            stream.cancel()
        if packet:
            raise packet

    def callee(self) -> Program | None:
        programs = map(self.network.programs.get, self._address.split(","))
        serving = [program for program in programs if program and program.server]
        return self.plan.random.choice(serving) if serving else None

    def name_of(self, method: rpc.Method) -> str:
        return f"{method.path.rpartition('/')[2]} from {self.caller.name}"


class _Call:
    def __init__(
        self, channel: FaultyChannel, method: rpc.Method, body: bytes, metadata: rpc.Metadata
    ) -> None:
        self.reply: asyncio.Future[bytes | Refused] = asyncio.get_running_loop().create_future()
        self._channel, self._method, self._body, self._metadata = channel, method, body, metadata
        self._name = channel.name_of(method)
        self._serving: asyncio.Task[Any] | None = None
        plan = channel.plan
        if plan.injects("lost call", self._name):
            self._fail_some_time()
        elif plan.injects("late call", self._name):
            self._fail_some_time()
            self._arrive_late()
        else:
            after(plan.lag_s(), self._arrive, True)
            if plan.injects("repeated call", self._name):
                self._arrive_late()

    def cancel(self) -> None:
        """As in gRPC, the handler of a caller who has gone is cancelled."""
        if self._serving and not self._serving.done():
            after(self._channel.plan.lag_s(), self._serving.cancel)

    def _arrive_late(self) -> None:
        network, late_s = self._channel.network, self._channel.plan.duration_s()
        network.quiet_at_s = max(network.quiet_at_s, network.plan.trace.now_s() + late_s)
        after(late_s, self._arrive, False)

    def _arrive(self, awaited: bool) -> None:
        callee = self._channel.callee()
        if callee is None:
            if awaited:
                self._answer(_unavailable())
            return
        assert callee.server is not None
        request = self._method.request_type.FromString(self._body)
        serving = callee.spawn(
            _serve_unary(callee.server, self._method, request, (*self._metadata, *_PEER))
        )
        if awaited:
            self._serving = serving
            serving.add_done_callback(lambda _: self._send_reply(callee, serving))

    def _send_reply(self, callee: Program, serving: asyncio.Task[bytes | Refused]) -> None:
        plan = self._channel.plan
        if serving.cancelled() or not callee.alive:
            after(plan.lag_s(), self._answer, _unavailable())
        elif plan.injects("lost reply", self._name):
            self._fail_some_time()
        else:
            after(plan.lag_s(), self._answer, serving.result())

    def _fail_some_time(self) -> None:
        after(self._channel.plan.duration_s(), self._answer, _unavailable())

    def _answer(self, reply: bytes | Refused) -> None:
        if not self.reply.done():
            self.reply.set_result(reply)


async def _serve_unary(
    server: rpc.Server, method: rpc.Method, request: Any, metadata: rpc.Metadata
) -> bytes | Refused:
    try:
        body: bytes = (await server.unary(method, request, metadata)).SerializeToString()
    except Refused as refused:
        return Refused.from_proto(refused.to_proto())
    return body


class _Pipe:
    """One direction of a stream. Packets keep their order."""

    def __init__(self, plan: FaultPlan) -> None:
        self.arrived: asyncio.Queue[Packet] = asyncio.Queue()
        self.held_until_s = 0.0
        self._plan = plan
        self._under_way: deque[Packet] = deque()
        self._ended = False

    def send(self, packet: Packet) -> None:
        if not self._ended:
            self._ended = not isinstance(packet, bytes)
            self._under_way.append(packet)
            held_s = max(self.held_until_s - self._plan.trace.now_s(), 0)
            after(held_s + self._plan.lag_s(), self._arrive)

    def _arrive(self) -> None:
        self.arrived.put_nowait(self._under_way.popleft())


class _Stream:
    def __init__(self, channel: FaultyChannel, method: rpc.Method) -> None:
        self._channel, self._method, self._plan = channel, method, channel.plan
        self._name = channel.name_of(method)
        self._up, self.down = _Pipe(channel.plan), _Pipe(channel.plan)
        self.window = asyncio.Semaphore(_WINDOW)
        self._serving: asyncio.Task[None] | None = None
        self._callee_name = ""
        self._cancelled = False
        self._outages: list[Outage] = []

    def open(self, metadata: rpc.Metadata) -> None:
        callee = self._channel.callee()
        if callee is None or self._cancelled or not self._channel.caller.alive:
            self.down.send(_unavailable())
        else:
            self._callee_name = callee.name
            self._serving = callee.spawn(self._serve(callee, (*metadata, *_PEER)))
            self._serving.add_done_callback(lambda _: self.down.send(_unavailable()))

    async def send_all(self, request: Any) -> None:
        if self._method.client_streaming:
            async for message in request:
                self._send(self._channel.caller, self._up, message)
        else:
            self._send(self._channel.caller, self._up, request)
        self._up.send(None)

    def cancel(self) -> None:
        """The server may learn of it late, and until then takes what was still under way."""
        self._cancelled = True
        for outage in self._outages:  # the caller's next stream is not stalled
            outage.until_s = min(outage.until_s, self._plan.trace.now_s())
        if self._serving:
            late_s = max(self._up.held_until_s - self._plan.trace.now_s(), 0)
            after(late_s + 3 * self._plan.lag_s(), self._serving.cancel)

    async def _serve(self, callee: Program, metadata: rpc.Metadata) -> None:
        request: Any = self._requests()
        if not self._method.client_streaming:
            async with aclosing(request):
                request = await anext(request, self._method.request_type())
        if (server := callee.server) is None:
            return
        try:
            async with aclosing(server.stream(self._method, request, metadata)) as responses:
                async for response in responses:
                    await self.window.acquire()
                    self._send(callee, self.down, response)
        except Refused as refused:
            self.down.send(
                Refused.from_proto(refused.to_proto()) if callee.alive else _unavailable()
            )
        else:
            self.down.send(None if callee.alive else _unavailable())

    async def _requests(self) -> AsyncIterator[Any]:
        while isinstance(packet := await self._up.arrived.get(), bytes):
            yield self._method.request_type.FromString(packet)

    def _send(self, sender: Program, pipe: _Pipe, message: Any) -> None:
        plan = self._plan
        if not sender.alive:
            return
        if plan.injects("broken stream", self._name):
            # The caller hears first, so what it sent last may arrive after its next try.
            self.down.send(_unavailable())
            self._hold(self._up)
        elif plan.injects("stalled stream", self._name):
            self._hold(self._up, self.down)
        pipe.send(message.SerializeToString())

    def _hold(self, *pipes: _Pipe) -> None:
        duration_s = self._plan.duration_s()
        for pipe in pipes:
            pipe.held_until_s = max(pipe.held_until_s, self._plan.trace.now_s() + duration_s)
        if self.down in pipes and not self._cancelled and self._channel.caller.name == "gateway":
            clocks = self._channel.network.observer.clocks
            self._outages.append(clocks.outage(self._callee_name, duration_s))


def _unavailable() -> Refused:
    return rpc.unavailable("the server")
