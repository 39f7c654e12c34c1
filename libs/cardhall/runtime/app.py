"""The shape of a service. Each has an `app.py` with `Settings` and `build(env, settings)`."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import structlog
from prometheus_client import CollectorRegistry

from cardhall.refusals import Refused
from cardhall.runtime import rpc
from cardhall.runtime.db.database import Database, DatabaseUnavailable
from cardhall.runtime.events.bus import Bus
from cardhall.runtime.rpc.credentials import Credentialed, inner_server
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.settings import ServiceSettings
from cardhall.runtime.world import World

log = structlog.get_logger()

T = TypeVar("T")
Job = Callable[[], Awaitable[None]]

_RETRY_FIRST_S, _RETRY_MAX_S = 0.05, 1.0
_ROUNDS_FROM_SOCKET_TO_HANDLER = 3


@dataclass(frozen=True)
class Env:
    """All that a service has of the outside. It keeps no global state and makes no threads."""

    settings: ServiceSettings
    world: World
    db: Database
    bus: Bus
    secrets: SecretStore
    metrics: CollectorRegistry
    #: Where other services reach this process.
    address: str
    #: The channel to an address. Asking again gives the same connection.
    dial: Callable[[str], rpc.Channel]

    def peer(self, service: str) -> rpc.Channel:
        channel = self.dial(self.settings.address_of(service))
        return Credentialed(channel, self.secrets.stack_credential, f"the {service} service")

    def peer_at(self, address: str) -> rpc.Channel:
        return Credentialed(self.dial(address), self.secrets.stack_credential)

    def inner_server(self, *handlers: rpc.Handlers) -> rpc.Server:
        return inner_server(handlers, self.secrets.stack_credential)


async def _nothing() -> None:
    """The default of a service with nothing to drain."""


@dataclass(frozen=True)
class App:
    server: rpc.Server
    #: Each runs until the service stops, and is started again if it raises.
    jobs: Sequence[Job] = ()
    #: Whether to send it traffic.
    ready: Callable[[], bool] = lambda: True
    #: Runs first at a clean stop: finish what is under way and end open streams, within 3 s.
    drain: Job = _nothing
    #: Opens further sockets, given the server. The simulator never calls it.
    other_doors: Callable[[rpc.Server], AbstractAsyncContextManager[object]] = nullcontext


async def keep_running(job: Job) -> None:
    name = getattr(job, "__qualname__", "job")
    clock = asyncio.get_running_loop().time
    pause_s = _RETRY_FIRST_S
    while True:
        started = clock()
        try:
            return await job()
        except Refused as refused:
            if clock() - started > _RETRY_MAX_S:
                pause_s = _RETRY_FIRST_S
            cause = refused.cause if isinstance(refused, DatabaseUnavailable) else refused.message
            # Peers come and go at every start and stop, so only an outage that lasts is news.
            lasting = _RETRY_MAX_S / 2 < pause_s < _RETRY_MAX_S
            (log.warning if lasting else log.debug)("waiting", job=name, cause=cause)
        except Exception:
            log.exception("a job failed and will start again", job=name)
        await asyncio.sleep(pause_s)
        pause_s = min(2 * pause_s, _RETRY_MAX_S)


async def give_way() -> None:
    """Lets processes that wait for this core run, and takes in what they send. It never idles."""
    os.sched_yield()
    for _ in range(_ROUNDS_FROM_SOCKET_TO_HANDLER):
        await asyncio.sleep(0)


async def work_on_each(
    queue: asyncio.Queue[T], work: Callable[[T], Coroutine[Any, Any, None]]
) -> None:
    """Each item gets a task, and none outlives this call."""
    async with asyncio.TaskGroup() as workers:
        while True:
            workers.create_task(work(await queue.get()))


class Wakeup:
    """Wakes a job that sleeps between rounds. Rings during a round count for the next."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def set(self) -> None:
        self._event.set()

    async def wait(self, timeout_s: float | None = None) -> None:
        if not self._event.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._event.wait()
        self._event.clear()
