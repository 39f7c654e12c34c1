"""A stack of real processes."""

import asyncio
import json
import os
import ssl
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.settings import SERVICES, SettingsError, split_address
from cardhall.runtime.world import World
from cardhall.stack.nats_server import configure_nats
from cardhall.stack.plan import Endpoint, LocalStack, StackPlan
from cardhall.stack.supervisor import Supervisor

NATS = "nats"
_START_S = 120
#: For all processes together. The rest are killed, which loses nothing that was acknowledged.
_STOP_S = 4
_POLL_S = 0.05


@asynccontextmanager
async def process_stack(
    plan: StackPlan, nats_server: str, nats_url: str
) -> AsyncIterator[LocalStack]:
    """Starts the nats-server program unless there is the URL of one."""
    log_file = plan.data / "stack.log"
    with nullcontext() if plan.show_logs else log_file.open("wb") as output:
        supervisor, nats = Supervisor(output), ""
        try:
            if not nats_url:
                nats = plan.ports.free()
                secrets = SecretStore(plan.data / "secrets", World())
                configuration, nats_url = configure_nats(plan.data, nats, secrets)
                nats_url = nats_url.replace(nats, plan.route(NATS, nats))
                supervisor.add(NATS, [nats_server, "--config", str(configuration)])
                await _await_start(plan, supervisor, NATS, lambda: _first_line(nats, b""))
            for name, endpoint in plan.endpoints.items():
                supervisor.add(name, _command(plan, endpoint), _environment(plan, name, nats_url))
            for name, endpoint in plan.endpoints.items():
                await _await_start(plan, supervisor, name, partial(is_ready, endpoint))
            keeping = asyncio.create_task(supervisor.keep_alive())
            try:
                yield LocalStack(plan.data, plan.endpoints, "nats", nats, supervisor)
            finally:
                keeping.cancel()
                gateways = [name for name, endpoint in plan.endpoints.items() if endpoint.http]
                with suppress(TimeoutError):
                    async with asyncio.timeout(_STOP_S):
                        await supervisor.stop(gateways)
                        await supervisor.stop(plan.endpoints)
                        await supervisor.stop(supervisor.children)
        finally:
            supervisor.kill(reversed(supervisor.children))  # NATS last, or the others complain


async def is_ready(endpoint: Endpoint) -> bool:
    tls = ssl.create_default_context(cafile=endpoint.authority) if endpoint.authority else None
    return b" 200 " in await _first_line(endpoint.metrics, b"GET /readyz HTTP/1.1\r\n\r\n", tls)


async def _first_line(address: str, request: bytes, tls: ssl.SSLContext | None = None) -> bytes:
    with suppress(OSError):
        async with asyncio.timeout(2):
            reader, writer = await asyncio.open_connection(*split_address(address), ssl=tls)
            try:
                writer.write(request)
                return await reader.readline()
            finally:
                writer.close()
    return b""


async def _await_start(
    plan: StackPlan, supervisor: Supervisor, name: str, answers: Callable[[], Awaitable[object]]
) -> None:
    until_s = asyncio.get_running_loop().time() + _START_S
    while not await answers():
        for other in supervisor.children:
            if not supervisor.is_running(other):
                raise SettingsError(f"{other} could not start{_cause(plan, other)}")
        if asyncio.get_running_loop().time() > until_s:
            raise SettingsError(f"{name} was not ready within {_START_S} s")
        await asyncio.sleep(_POLL_S)


def _cause(plan: StackPlan, name: str) -> str:
    if name == NATS:
        return f". See {plan.data / 'nats.log'}."
    if plan.show_logs:
        return ", for the reason above"
    lines = (plan.data / "stack.log").read_text(errors="replace").splitlines()
    said = [line.removeprefix("cardhall") for line in lines if line.startswith("cardhall: ")]
    return said[0] if said else f". See {plan.data / 'stack.log'}."


def _command(plan: StackPlan, endpoint: Endpoint) -> list[str]:
    configuration = ["--config", str(plan.settings_file)] if plan.settings_file else []
    return [sys.executable, "-Pm", "cardhall.cli", "serve", endpoint.service, *configuration]


def _environment(plan: StackPlan, name: str, nats_url: str) -> dict[str, str]:
    endpoint = plan.endpoints[name]
    peers = {
        f"{service}_address": ",".join(
            plan.route(peer, other.address)
            for peer, other in plan.endpoints.items()
            if other.service == service
        )
        for service in SERVICES
        if service != "gateway"
    }
    values = {
        "data": plan.data,
        "nats_url": nats_url,
        "listen": endpoint.address,
        "advertise": plan.route(name, endpoint.address),
        "metrics_listen": endpoint.metrics,
        "http_listen": endpoint.http,
        **peers,
        **plan.settings.get(endpoint.service, {}),
    }
    return os.environ | {f"CARDHALL_{key.upper()}": _text(value) for key, value in values.items()}


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str | Path) else json.dumps(value, default=str)
