"""The measured seconds, and their figures."""

import asyncio
import gc
import os
from collections import Counter
from time import perf_counter, process_time
from typing import Any

from cardhall.bench import machine
from cardhall.bench.counts import Counts, percentiles_ms
from cardhall.bench.player import PlayerContext
from cardhall.bench.stores import Stores
from cardhall.bench.tables import BenchTables
from cardhall.stack.local import LocalStack

Report = dict[str, Any]

#: As long as the peers get in tools/benchmarks/peers/measure.js.
_WARM_UP_S = 5.0
#: Past this share of a core, the load generator holds the figures down.
_BUSY = 0.9
_POSTGRES = "postgres"


async def measure(
    context: PlayerContext,
    tables: BenchTables,
    stack: LocalStack | None,
    stores: Stores,
    seconds: float,
    pace_s: float,
) -> Report:
    """Sets held tables playing, and holds them again."""
    pids, errors = _pids(stack, stores), context.counts.errors
    # The load generator's own long collections would count as the server's latency.
    gc.collect()
    gc.freeze()
    tables.play(pace_s)
    await asyncio.sleep(min(_WARM_UP_S, seconds))

    stored_before = await stores.stored_bytes() if stack else {}
    cpu_before_s = _cpu_s(pids)
    own_before_s, began_s = process_time(), perf_counter()
    counts = context.counts = Counts(errors=errors)
    await asyncio.sleep(seconds)
    context.counts = Counts(errors=errors)
    own_s, seconds = process_time() - own_before_s, perf_counter() - began_s
    cpu_s = {name: used_s - cpu_before_s[name] for name, used_s in _cpu_s(pids).items()}
    # A stall that outlasts the run counts too, with the time that it has taken so far.
    stalled_s = [wait_s for wait_s in tables.unfinished_s() if wait_s > pace_s] if pace_s else []
    rss_mb = {name: machine.rss_mb(pid) for name, pid in pids.items()}
    moves = len(counts.latencies_s)

    def usage(used_s: float, mb: float) -> Report:
        return {
            "cpu_us_per_move": round(1e6 * used_s / moves, 1) if moves else None,
            "cores": round(used_s / seconds, 3),
            "rss_mb": round(mb, 1),
        }

    servers = usage(sum(cpu_s.values()), sum(rss_mb.values()))
    storage = await _storage(stores, stored_before, counts.hands) if stack else {}
    await tables.hold()
    errors += Counter(
        {
            "entropy came too late": counts.late_entropy,
            "a server process died": len(pids.items() - _pids(stack, stores).items()),
        }
    )
    report = {
        "seconds": round(seconds, 2),
        "moves": moves,
        "moves_seen_by_opponents": counts.moves_seen,
        "moves_per_s": round(moves / seconds, 1),
        "hands": counts.hands,
        **percentiles_ms([*counts.latencies_s, *stalled_s]),
        **(servers if servers["rss_mb"] else dict.fromkeys(servers)),
        "processes": {name: usage(cpu_s[name], rss_mb[name]) for name in pids if rss_mb[name]},
        "load_generator": usage(own_s, machine.rss_mb(os.getpid())),
        "load_generator_is_limit": own_s > _BUSY * seconds,
        **storage,
    }
    if hints := counts.hint_latencies_s:
        report["hints"] = {"per_s": round(len(hints) / seconds, 1), **percentiles_ms(hints)}
    return report


def _pids(stack: LocalStack | None, stores: Stores) -> dict[str, int]:
    supervisor = stack.supervisor if stack else None
    pids = {name: supervisor.pid(name) for name in supervisor.children} if supervisor else {}
    return pids | {_POSTGRES: stores.postgres_pid} if stores.postgres_pid else pids


def _cpu_s(pids: dict[str, int]) -> dict[str, float]:
    return {
        name: machine.children_cpu_s(pid) if name == _POSTGRES else machine.cpu_s(pid)
        for name, pid in pids.items()
    }


async def _storage(stores: Stores, stored_before: dict[str, int], hands: int) -> Report:
    stored = await stores.stored_bytes()
    return {
        "facts_behind": await stores.facts_behind(),
        "bytes_per_hand": {
            name: (size - stored_before[name]) // hands for name, size in stored.items() if hands
        },
    }
