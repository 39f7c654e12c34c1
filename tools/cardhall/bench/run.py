"""The whole test, from an empty stack to the report."""

import asyncio
import signal
import ssl
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Literal

from cardhall.bench import machine
from cardhall.bench.play_stream import GrpcStream, PlayStream, WebSocketStream, require_websocket
from cardhall.bench.player import PlayerContext
from cardhall.bench.stores import Stores
from cardhall.bench.tables import ROOMS_FILE, BenchTables
from cardhall.bench.window import Report, measure
from cardhall.client import dial
from cardhall.client.dialling import certificates_in, channel_credentials
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.runtime.settings import SERVICES, SettingsError
from cardhall.stack.discovery import find_local_stack
from cardhall.stack.local import LocalStack
from cardhall.stack.postgres_server import Postgres
from cardhall.stack.scratch import scratch_stack


@dataclass(frozen=True)
class Load:
    """The options of `cardhall bench`."""

    tables: int
    seconds: float
    pace_ms: int = 0
    pin: bool = False
    views: bool = False
    hint_tables: int = 0
    history_hands: int = 0
    restart: str = ""
    gateway: str = ""
    tls: bool = False
    ca_file: Path | None = None
    transport: Literal["grpc", "websocket"] = "grpc"
    http_gateway: str = ""
    postgres: bool = False


async def run(load: Load, data: Path, say: Callable[[str], None]) -> Report:
    players = 2 * (load.tables + load.hint_tables)
    machine.allow_connections(players)
    report: Report = {"tables": load.tables, "players": players, "pace_ms": load.pace_ms}
    report |= {"views": load.views, "pinned": load.pin, "transport": load.transport}
    async with AsyncExitStack() as held:
        cores, stack = held.enter_context(machine.Cores(load.pin)), None
        stores = Stores(data)
        if not load.gateway:
            say("Starting a stack")
            with cores.starting_servers():
                if load.postgres:
                    server = held.enter_context(Postgres())
                    stores = Stores(data, server.new_database(), server.pid)
                settings = _settings(stores)
                stack = await held.enter_async_context(scratch_stack(data, settings=settings))
            if not stack.supervisor:
                raise SettingsError("the bench needs nats-server on PATH, or a --gateway to aim at")
            report["sync_ms"] = machine.sync_ms(data)
            report["compiled"] = False  # a documented key
        address = stack.gateway if stack else load.gateway.strip()
        channel = await held.enter_async_context(dial(address, tls=load.tls, ca_file=load.ca_file))
        context = PlayerContext(await _stream_factory(load, address, stack), load.views)
        local = stack or find_local_stack(address)
        tasks = await held.enter_async_context(asyncio.TaskGroup())
        tables = BenchTables(context, tasks, local.bot_key if local else "")
        held.callback(tables.disconnect)

        say(f"Seating {players:,} players")
        began_s = perf_counter()
        await tables.seat(channel, load.tables, load.hint_tables)
        report["seating_s"] = round(perf_counter() - began_s, 2)
        if load.history_hands:
            say(f"Playing {load.history_hands:,} hands of history")
            await tables.play_hands(load.history_hands)
        await tables.spread_out()
        report["history_hands"] = context.counts.hands

        say(f"Measuring for {load.seconds:g} s")
        report |= await measure(context, tables, stack, stores, load.seconds, load.pace_ms / 1000)
        if stack and load.restart:
            say(f"Killing and restarting: {load.restart}")
            report |= await _restart(load, context, tables, stack, cores)
        errors = context.counts.errors
        report |= {"errors": errors.total(), "error_causes": dict(errors)}
        await tables.leave()
    return report


def _settings(stores: Stores) -> dict[str, dict[str, object]]:
    settings: dict[str, dict[str, object]] = {
        service: {"database_url": stores.database_url} if stores.database_url else {}
        for service in SERVICES
    }
    settings["gateway"] |= LOAD_TEST_LIMITS
    settings["matchmaking"]["rooms"] = ROOMS_FILE
    return settings


async def _stream_factory(
    load: Load, address: str, stack: LocalStack | None
) -> Callable[[str], PlayStream]:
    if load.transport == "grpc":
        return partial(GrpcStream, address, channel_credentials(load.tls, load.ca_file))
    address = stack.endpoints["gateway"].http if stack else load.http_gateway.strip()
    roots = certificates_in(load.ca_file).decode() if load.ca_file else None
    tls = ssl.create_default_context(cadata=roots) if load.tls or roots else None
    await require_websocket(address, tls)
    return partial(WebSocketStream, address, tls)


async def _restart(
    load: Load, context: PlayerContext, tables: BenchTables, stack: LocalStack, cores: machine.Cores
) -> Report:
    """From the start of the new processes until the first and the last table have made a move."""
    assert stack.supervisor
    names = list(stack.supervisor.children) if load.restart == "all" else [load.restart]
    context.outage = True
    await stack.supervisor.stop(names, signal.SIGKILL)
    began_s = perf_counter()
    with cores.starting_servers():
        for name in names:
            stack.supervisor.start(name)
    moved_at_s = await tables.move_once()
    return {
        "restarted": load.restart,
        "restart_cpu_s": round(sum(machine.cpu_s(stack.supervisor.pid(name)) for name in names), 2),
        "first_move_s": round(min(moved_at_s) - began_s, 2),
        "all_resumed_s": round(max(moved_at_s) - began_s, 2),
    }
