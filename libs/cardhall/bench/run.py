"""One measurement, from an empty stack to the report."""

import asyncio
import gc
import os
import signal
import ssl
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from cardhall.bench import machine
from cardhall.bench.crowd import ROOMS_FILE, Crowd
from cardhall.bench.player import Venue
from cardhall.bench.tally import Tally, percentiles_ms
from cardhall.client import dial
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.runtime.settings import SettingsError
from cardhall.stack.local import LocalStack, local_stack

Report = dict[str, Any]

_WARM_UP_S = 1.0
#: Past this share of a core, the load generator holds the figures down.
_BUSY = 0.9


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


async def run(load: Load, data: Path, say: Callable[[str], None]) -> Report:
    players = 2 * (load.tables + load.hint_tables)
    machine.allow_connections(players)
    report: Report = {"tables": load.tables, "players": players, "pace_ms": load.pace_ms}
    report |= {"views": load.views, "pinned": load.pin}
    async with AsyncExitStack() as held:
        cores, stack = held.enter_context(machine.Cores(load.pin)), None
        if not load.gateway:
            say("Starting a stack")
            settings = {"gateway": LOAD_TEST_LIMITS, "matchmaking": {"rooms": ROOMS_FILE}}
            with cores.starting_servers():
                stack = await held.enter_async_context(local_stack(data, settings=settings))
            if not stack.supervisor:
                raise SettingsError("the bench needs nats-server on PATH, or a --gateway to aim at")
            report["sync_ms"] = machine.sync_ms(data)
        address = stack.gateway if stack else load.gateway.strip()
        channel = await held.enter_async_context(dial(address, tls=load.tls, ca_file=load.ca_file))
        venue = Venue(address, _tls_context(load), load.views)
        crowd = Crowd(venue, await held.enter_async_context(asyncio.TaskGroup()))
        held.callback(crowd.disconnect)

        say(f"Seating {players:,} players")
        began_s = perf_counter()
        await crowd.seat(channel, load.tables, load.hint_tables)
        report["seating_s"] = round(perf_counter() - began_s, 2)
        if load.history_hands:
            say(f"Playing {load.history_hands:,} hands of history")
            await crowd.play_hands(load.history_hands)
        await crowd.spread_out()
        report["history_hands"] = venue.tally.hands

        say(f"Measuring for {load.seconds:g} s")
        report |= await _measure(load, venue, crowd, stack)
        if stack and load.restart:
            say(f"Killing and restarting: {load.restart}")
            report |= await _restart(load, venue, crowd, stack, cores)
        errors = venue.tally.errors
        report |= {"errors": errors.total(), "error_causes": dict(errors)}
        await crowd.leave()
    return report


async def _measure(load: Load, venue: Venue, crowd: Crowd, stack: LocalStack | None) -> Report:
    supervisor = stack and stack.supervisor
    pids = {name: supervisor.pid(name) for name in supervisor.children} if supervisor else {}
    errors = venue.tally.errors
    # The load generator's own pauses would count as the server's latency.
    gc.collect()
    gc.freeze()
    crowd.play(load.pace_ms / 1000)
    await asyncio.sleep(min(_WARM_UP_S, load.seconds))

    stored_before = machine.stored_bytes(stack.data) if stack else {}
    cpu_before_s = {name: machine.cpu_s(pid) for name, pid in pids.items()}
    own_before_s, began_s = process_time(), perf_counter()
    tally = venue.tally = Tally(errors=errors)
    await asyncio.sleep(load.seconds)
    venue.tally = Tally(errors=errors)
    own_s, seconds = process_time() - own_before_s, perf_counter() - began_s
    cpu_s = {name: machine.cpu_s(pid) - cpu_before_s[name] for name, pid in pids.items()}
    stored = machine.stored_bytes(stack.data) if stack else {}
    rss_mb = {name: machine.rss_mb(pid) for name, pid in pids.items()}
    unfinished_s = crowd.unfinished_s()
    await crowd.hold()
    if supervisor and (died := sum(supervisor.pid(name) != pid for name, pid in pids.items())):
        errors["a server process died"] += died

    moves = len(tally.latencies_s)

    def usage(used_s: float, mb: float) -> Report:
        return {
            "cpu_us_per_move": round(1e6 * used_s / moves, 1) if moves else None,
            "cores": round(used_s / seconds, 3),
            "rss_mb": round(mb, 1),
        }

    report: Report = {
        "seconds": round(seconds, 2),
        "moves": moves,
        "moves_seen_by_opponents": tally.moves_seen,
        "moves_per_s": round(moves / seconds, 1),
        "hands": tally.hands,
        # A stall that outlasts the run must count too, with at least the time that it has taken.
        **percentiles_ms(
            [*tally.latencies_s, *(s for s in unfinished_s if s > load.pace_ms / 1000 > 0)]
        ),
        "cpu_us_per_move": None,
        "cores": None,
        "rss_mb": None,
        "processes": {name: usage(cpu_s[name], rss_mb[name]) for name in pids},
        "load_generator": usage(own_s, machine.rss_mb(os.getpid())),
        "load_generator_is_limit": own_s > _BUSY * seconds,
    }
    if any(rss_mb.values()):
        report |= usage(sum(cpu_s.values()), sum(rss_mb.values()))
    if tally.hands and stored:
        grown = {name: size - stored_before[name] for name, size in stored.items()}
        report["bytes_per_hand"] = {name: size // tally.hands for name, size in grown.items()}
    if load.hint_tables:
        hints = tally.hint_latencies_s
        report["hints"] = {"per_s": round(len(hints) / seconds, 1), **percentiles_ms(hints)}
    return report


async def _restart(
    load: Load, venue: Venue, crowd: Crowd, stack: LocalStack, cores: machine.Cores
) -> Report:
    """From the start of the new processes until the first and the last table have made a move."""
    assert stack.supervisor
    names = list(stack.supervisor.children) if load.restart == "all" else [load.restart]
    venue.outage = True
    await stack.supervisor.stop(names, signal.SIGKILL)
    began_s = perf_counter()
    with cores.starting_servers():
        for name in names:
            stack.supervisor.start(name)
    moved_at_s = await crowd.move_once()
    return {
        "restarted": load.restart,
        "first_move_s": round(min(moved_at_s) - began_s, 2),
        "all_resumed_s": round(max(moved_at_s) - began_s, 2),
    }


def _tls_context(load: Load) -> ssl.SSLContext | None:
    if not (load.tls or load.ca_file):
        return None
    context = ssl.create_default_context(cafile=load.ca_file)
    context.set_alpn_protocols(["h2"])
    return context
