"""The simulated network, and a channel on it that fails over as the real one does."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

from cardhall.refusals import Refused
from cardhall.runtime import rpc
from cardhall.sim.faults.calls import Call, Route, Stream, no_answer
from cardhall.sim.faults.connections import CALLER_KEEPALIVE, Connection
from cardhall.sim.faults.fault_plan import FaultPlan
from cardhall.sim.faults.partitions import Partitions
from cardhall.sim.model.observer import Observer
from cardhall.sim.scheduler import Program

#: As on a real channel.
_DEADLINE_S = 10


class Network:
    """Which program listens at each address, and the connections between them."""

    def __init__(self, plan: FaultPlan, observer: Observer) -> None:
        self.plan = plan
        self.observer = observer
        self.partitions = Partitions(plan.trace)
        self.partitions.on_cut = self._ping_all
        #: The latest program at each address.
        self.programs: dict[str, Program] = {}
        #: Their addresses, with commas between them.
        self.gateways = ""
        self.channels: list[FaultyChannel] = []

    def sever(self, caller: Program) -> None:
        """Silences the connections that a program has, for good."""
        for channel in self.channels:
            for connection in channel.connections.values() if channel.caller is caller else ():
                connection.sever()

    def _ping_all(self) -> None:
        for channel in self.channels:
            for connection in channel.connections.values():
                connection.ping()


class FaultyChannel:
    """A program's channel. Like GrpcChannel, it keeps to an address until that gives no answer."""

    def __init__(self, network: Network, caller: Program, addresses: str) -> None:
        """Several addresses have commas between them."""
        self.caller = caller
        self.connections: dict[str, Connection] = {}
        self._network = network
        self._plan = network.plan
        self._addresses = addresses.split(",")
        self._current = self._plan.random.randrange(len(self._addresses))
        network.channels.append(self)

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        if not self.caller.alive:
            raise no_answer()
        index = self._current
        call = Call(self._route(index, method), request.SerializeToString(), metadata)
        try:
            async with asyncio.timeout(_DEADLINE_S):
                reply = await call.reply
        except TimeoutError:
            reply = None
        except asyncio.CancelledError:
            self._fail_over(index)
            raise
        finally:
            call.cancel()
        if reply is None:
            self._fail_over(index)
            raise no_answer()
        if isinstance(reply, Refused):
            raise reply
        return method.response_type.FromString(reply)

    async def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        index = self._current
        stream = Stream(self._route(index, method), metadata)
        sending = asyncio.create_task(stream.send_all(request))
        try:
            while isinstance(packet := await stream.down.arrived.get(), bytes):
                stream.window.release()
                yield method.response_type.FromString(packet)
        finally:
            sending.cancel()
            stream.cancel()
        if isinstance(packet, ConnectionError):
            self._fail_over(index)
            raise no_answer()
        if packet:
            raise packet

    def _route(self, index: int, method: rpc.Method) -> Route:
        network, address = self._network, self._addresses[index]
        connection = self.connections.get(address)
        if connection is None or connection.closed:
            connection = self.connections[address] = Connection(
                self._plan, network.partitions, self.caller.name, address, CALLER_KEEPALIVE
            )
        return Route(
            self._plan, network.observer, network.programs, self.caller, connection, method
        )

    def _fail_over(self, failed: int) -> None:
        self._current = (failed + 1) % len(self._addresses)
