"""The services that tools expect of any gRPC server: health checks and reflection."""

import asyncio
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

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

    async def Check(self, request: HealthCheckRequest, context: Any) -> Any:  # noqa: N802
        await self.publish()
        return await super().Check(request, context)

    async def Watch(self, request: HealthCheckRequest, context: Any) -> None:  # noqa: N802
        """The base class writes while it holds a lock that all watchers share. It writes to a
        queue here, so that a client that does not read holds up nobody else."""
        statuses: asyncio.Queue[HealthCheckResponse] = asyncio.Queue()
        queued: Any = SimpleNamespace(write=statuses.put)
        watching = asyncio.create_task(super().Watch(request, queued))
        try:
            while True:
                await context.write(await statuses.get())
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


def add_health(
    server: grpc.aio.Server, names: Sequence[str], ready: Callable[[], bool]
) -> HealthService:
    service = HealthService(names, ready)
    health_pb2_grpc.add_HealthServicer_to_server(service, server)
    return service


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


def add_reflection(server: grpc.aio.Server, names: Sequence[str]) -> None:
    pool: Any = _PoolWithMethods()
    listed = [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
    handler = grpc.stream_stream_rpc_method_handler(
        reflection.aio.ReflectionServicer(listed, pool).ServerReflectionInfo,
        ServerReflectionRequest.FromString,
        ServerReflectionResponse.SerializeToString,
    )
    server.add_generic_rpc_handlers(
        [
            grpc.method_handlers_generic_handler(name, {"ServerReflectionInfo": handler})
            for name in _REFLECTION_NAMES
        ]
    )
