"""The services that tools expect of any gRPC server: health checks and reflection."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from types import SimpleNamespace
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc.bounded_waits import BoundedWaits, Evicted
from cardhall.runtime.rpc.grpc_handlers import Context, GrpcHandlers, overloaded, write_all

#: Health watches and reflection streams, from all clients. They need no token.
STREAMS_MAX = 1_024
STREAM_TIMEOUT_S = 3_600

#: Before each answer by reflection, whoever asked. An answer can hold dozens of files.
_REFLECTION_PAUSE_S = 0.005
_READINESS_POLL_S = 0.25
#: The two versions are the same on the wire.
_REFLECTION_NAMES = (reflection.SERVICE_NAME, "grpc.reflection.v1.ServerReflection")


class HealthService(health.aio.HealthServicer):
    """grpc.health.v1.Health, which reports the process's readiness for each of its services."""

    def __init__(self, names: Sequence[str], ready: Callable[[], bool]) -> None:
        super().__init__()
        self._names = (health.OVERALL_HEALTH, *names)
        self._ready = ready
        self._published: int = HealthCheckResponse.UNKNOWN

    async def statuses(self, request: HealthCheckRequest) -> AsyncGenerator[Any, None]:
        """`Watch` writes while it holds a lock that all watchers share. It writes to a queue
        here, so that a client that does not read holds up nobody else."""
        statuses: asyncio.Queue[HealthCheckResponse] = asyncio.Queue()
        queued: Any = SimpleNamespace(write=statuses.put)
        watching = asyncio.create_task(self.Watch(request, queued))
        try:
            while True:
                yield await statuses.get()
        finally:
            watching.cancel()

    async def follow_readiness(self) -> None:
        while True:
            await asyncio.sleep(_READINESS_POLL_S)
            await self.publish()

    async def publish(self) -> None:
        status = HealthCheckResponse.SERVING if self._ready() else HealthCheckResponse.NOT_SERVING
        if status != self._published:
            self._published = status
            for name in self._names:
                await self.set(name, status)


class _PoolWithMethods:
    """protobuf's descriptor pool, which by itself does not count methods among its symbols."""

    def __init__(self) -> None:
        self._pool: Any = descriptor_pool.Default()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pool, name)

    def FindFileContainingSymbol(self, symbol: str) -> Any:  # noqa: N802
        try:
            return self._pool.FindFileContainingSymbol(symbol)
        except KeyError:
            return self._pool.FindMethodByName(symbol).containing_service.file


class StandardServices:
    """Serves grpcio's health and reflection under the same limits as every other call."""

    def __init__(
        self, handlers: GrpcHandlers, names: Sequence[str], ready: Callable[[], bool]
    ) -> None:
        self.health = HealthService(names, ready)
        self._handlers = handlers
        self._streams = BoundedWaits(STREAMS_MAX, "health and reflection streams")
        pool: Any = _PoolWithMethods()
        listed = [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        self._reflection = reflection.aio.ReflectionServicer(listed, pool)
        self._reflection_turn = asyncio.Lock()

    def by_service(self) -> list[grpc.GenericRpcHandler]:
        handler = self._handlers.handler
        of_health = {
            "Check": handler("Health/Check", self._check, streams=False),
            "Watch": handler("Health/Watch", self._watch, streams=True),
        }
        of_reflection = {"ServerReflectionInfo": handler("reflection", self._reflect, streams=True)}
        return [
            grpc.method_handlers_generic_handler(health.SERVICE_NAME, of_health),
            *(grpc.method_handlers_generic_handler(n, of_reflection) for n in _REFLECTION_NAMES),
        ]

    async def _check(self, context: Context) -> bytes:
        request = await self._handlers.only_request(HealthCheckRequest, context)
        await self.health.publish()
        refusing: Any = SimpleNamespace(abort=_refuse_unknown_service)
        response: Any = await self.health.Check(request, refusing)
        return bytes(response.SerializeToString())

    async def _watch(self, context: Context) -> None:
        request = await self._handlers.only_request(HealthCheckRequest, context)
        await self._stream(context, self.health.statuses(request))

    async def _reflect(self, context: Context) -> None:
        answers: Any = self._reflection.ServerReflectionInfo(self._questions(context), context)
        await self._stream(context, answers)

    async def _questions(self, context: Context) -> AsyncIterator[ServerReflectionRequest]:
        while (question := await self._handlers.read(ServerReflectionRequest, context)) is not None:
            async with self._reflection_turn:
                await asyncio.sleep(_REFLECTION_PAUSE_S)
            yield question

    async def _stream(self, context: Context, responses: AsyncGenerator[Any, None]) -> None:
        try:
            async with self._streams.timeout(STREAM_TIMEOUT_S):
                await write_all(context, responses)
        except Evicted:
            raise overloaded("Too many health and reflection streams are open.") from None
        except TimeoutError:
            message = f"This stream lasts at most {STREAM_TIMEOUT_S:,} s. Call again."
            raise Refused(Reason.REASON_UNAVAILABLE, message) from None


async def _refuse_unknown_service(_: grpc.StatusCode) -> None:
    raise Refused(Reason.REASON_NOT_FOUND, "This server has no such service.")
