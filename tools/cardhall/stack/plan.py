"""What a local stack is asked to be, and what it then is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cardhall.runtime.process.host import METRICS_PORT_OFFSET
from cardhall.runtime.settings import DEFAULT_PORTS, SERVICES
from cardhall.stack.ports import Ports
from cardhall.stack.supervisor import Supervisor


class Place(NamedTuple):
    """Where one process of a service listens."""

    service: str
    address: str
    metrics: str
    #: Only gateways have one.
    http: str = ""
    #: If it listens with TLS, the file of certificates to check it by.
    authority: str = ""


@dataclass(frozen=True)
class Plan:
    data: Path
    #: By name: `table` for a service's first process, `table-2` for its second.
    places: Mapping[str, Place]
    ports: Ports
    #: Overrides by service.
    settings: Mapping[str, Mapping[str, Any]]
    settings_file: Path | None
    #: Whether logs go to standard error rather than DATA/stack.log.
    show_logs: bool


@dataclass(frozen=True)
class LocalStack:
    data: Path
    places: Mapping[str, Place]
    bus: Literal["nats", "embedded"]
    #: The address of the stack's own nats-server, if it has one.
    nats: str = ""
    #: None if all runs in this process. Its children are the places, and `nats`.
    supervisor: Supervisor | None = field(default=None, repr=False)

    @property
    def gateway(self) -> str:
        return self.places["gateway"].address

    @property
    def http(self) -> str:
        door = self.places["gateway"]
        return f"{'https' if door.authority else 'http'}://{door.http}"


def find_places(
    ports: Ports, port: int, http_port: int, copies: Mapping[str, int]
) -> dict[str, Place]:
    """On its usual port, a stack keeps to all its usual ports where they are free."""
    usual = port == DEFAULT_PORTS["gateway"]
    door, http = ports.exactly(port), ports.exactly(http_port)
    places = {}
    for service in SERVICES:
        is_gateway, preferred = service == "gateway", DEFAULT_PORTS[service] if usual else 0
        address = door if is_gateway else ports.free(preferred)
        metrics = ports.free(preferred and preferred + METRICS_PORT_OFFSET)
        places[service] = Place(service, address, metrics, http if is_gateway else "")
        for number in range(2, copies.get(service, 1) + 1):
            places[f"{service}-{number}"] = Place(
                service, ports.free(), ports.free(), ports.free() if is_gateway else ""
            )
    return places
