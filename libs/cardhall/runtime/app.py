"""The shape of a service. Each has an `app.py` with `Settings` and `build(env, settings)`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass

from prometheus_client import CollectorRegistry

from cardhall.runtime import rpc
from cardhall.runtime.db.database import Database
from cardhall.runtime.events.bus import Bus
from cardhall.runtime.jobs import Job
from cardhall.runtime.rpc.credentials import Credentialed, inner_server
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.settings import ServiceSettings
from cardhall.runtime.world import World


@dataclass(frozen=True)
class Env:
    """A service's dependencies. It keeps no global state and starts no threads of its own."""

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
    """A built service: its gRPC handlers, background jobs and lifecycle hooks."""

    server: rpc.Server
    #: Each runs until the service stops, and is started again if it raises.
    jobs: Sequence[Job] = ()
    #: Whether to send it traffic.
    ready: Callable[[], bool] = lambda: True
    #: Runs first at a clean stop: finish what is under way and end open streams, within 3 s.
    drain: Job = _nothing
    #: Opens ports besides the gRPC one, given the server. The simulator never calls it.
    extra_listeners: Callable[[rpc.Server], AbstractAsyncContextManager[object]] = nullcontext
