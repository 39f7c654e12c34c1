"""The description of a local stack, before and after its start."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cardhall.runtime.process.host import METRICS_PORT_OFFSET
from cardhall.runtime.settings import DEFAULT_PORTS, SERVICES
from cardhall.stack.ports import Ports
from cardhall.stack.supervisor import Supervisor

#: Given a server's name and address, the address at which the other processes reach it.
Route = Callable[[str, str], str]


def directly(name: str, address: str) -> str:
    return address


class Endpoint(NamedTuple):
    """Where one process of a service listens."""

    service: str
    address: str
    metrics: str
    #: Only gateways have one.
    http: str = ""
    #: If it listens with TLS, the file of certificates to check it by.
    authority: str = ""


@dataclass(frozen=True)
class StackPlan:
    """What to start: the data folder, the processes and their settings."""

    data: Path
    #: By name: `table` for a service's first process, `table-2` for its second.
    endpoints: Mapping[str, Endpoint]
    ports: Ports
    #: Overrides by service.
    settings: Mapping[str, Mapping[str, Any]]
    settings_file: Path | None
    #: Whether logs go to standard error rather than DATA/stack.log.
    show_logs: bool
    route: Route = directly


@dataclass(frozen=True)
class LocalStack:
    """A running stack, and how to reach it."""

    data: Path
    endpoints: Mapping[str, Endpoint]
    bus: Literal["nats", "embedded"]
    #: The address of the stack's own nats-server, if it has one.
    nats: str = ""
    #: None if all runs in this process. Its children are the endpoints, and `nats`.
    supervisor: Supervisor | None = field(default=None, repr=False)
    #: The credential with which house bots sign up.
    bot_key: str = field(default="", repr=False)

    @property
    def gateway(self) -> str:
        return self.endpoints["gateway"].address

    @property
    def http(self) -> str:
        gateway = self.endpoints["gateway"]
        return f"{'https' if gateway.authority else 'http'}://{gateway.http}"


def choose_endpoints(
    ports: Ports, port: int, http_port: int, copies: Mapping[str, int]
) -> dict[str, Endpoint]:
    """On its usual port, a stack keeps to all its usual ports where they are free."""
    usual = port == DEFAULT_PORTS["gateway"]
    grpc, http = ports.exactly(port), ports.exactly(http_port)
    endpoints = {}
    for service in SERVICES:
        is_gateway, preferred = service == "gateway", DEFAULT_PORTS[service] if usual else 0
        address = grpc if is_gateway else ports.free(preferred)
        metrics = ports.free(preferred and preferred + METRICS_PORT_OFFSET)
        endpoints[service] = Endpoint(service, address, metrics, http if is_gateway else "")
        for number in range(2, copies.get(service, 1) + 1):
            endpoints[f"{service}-{number}"] = Endpoint(
                service, ports.free(), ports.free(), ports.free() if is_gateway else ""
            )
    return endpoints
