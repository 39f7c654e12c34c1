"""Checks the stack against its targets under load. Exits with 1 if one is missed.

python tools/benchmarks/targets.py [latency] [crowd] [history] [resume] [hints]

Each check is made of runs of `cardhall bench --views --pin`, printed as they start.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, NamedTuple

P99_TARGET_MS = 25
HISTORY_HANDS = 1_000
# Two like runs can differ by half, so medians are compared.
ROUNDS = 5


class Figure(NamedTuple):
    """One measured value and its target."""

    name: str
    value: float
    #: The target. None for a figure that is only reported.
    below: float | None = None


def bench(options: str) -> dict[str, Any]:
    print(f"cardhall bench --views --pin {options}", file=sys.stderr)
    command = [sys.executable, "-m", "cardhall.cli", "bench", "--views", "--pin", "--json"]
    command += options.split()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    report: dict[str, Any] = json.loads(output or sys.exit("cardhall bench failed."))
    if report["errors"]:
        print(f"Errors: {report['error_causes']}", file=sys.stderr)
    return report


def latency() -> Iterator[Figure]:
    runs: dict[str, list[dict[str, Any]]] = {"websocket": [], "grpc": []}
    for _ in range(ROUNDS):
        for transport, own in runs.items():
            own.append(bench(f"--tables 500 --pace 1000 --seconds 10 --transport {transport}"))
    for transport, own in runs.items():
        p50_ms, p99_ms = ([run[key] for run in own] for key in ("p50_ms", "p99_ms"))
        print(f"p99 over {transport}: {p99_ms}", file=sys.stderr)
        yield Figure(f"500 tables at a move a second, {transport}: p50, ms", median(p50_ms))
        yield Figure("p99, ms", median(p99_ms), P99_TARGET_MS)
        yield Figure("Errors", sum(run["errors"] for run in own), 1)


def crowd() -> Iterator[Figure]:
    run = bench("--tables 2500 --pace 5000 --seconds 30")
    yield Figure("5,000 players, a move each 5 s at a table: memory, MB", run["rss_mb"], 1_000)
    yield Figure("p99, ms", run["p99_ms"])
    yield Figure("Errors", run["errors"], 1)


def history() -> Iterator[Figure]:
    options = "--tables 100 --pace 200 --seconds 20 --restart all --history"
    measures = {
        "p50_ms": "p50, ms",
        "p99_ms": "p99, ms",
        "first_move_s": "restart to first move, s",
    }
    short, long = [], []
    for _ in range(ROUNDS):
        short.append(bench(f"{options} {HISTORY_HANDS}"))
        long.append(bench(f"{options} {10 * HISTORY_HANDS}"))
    for key, name in measures.items():
        before, after = ([run[key] for run in runs] for runs in (short, long))
        print(f"{name}: {before} then {after}", file=sys.stderr)
        yield Figure(f"After {HISTORY_HANDS:,} hands: {name}", median(before))
        yield Figure(f"After {10 * HISTORY_HANDS:,}", median(after), 1.5 * median(before))
    yield Figure("Errors", sum(run["errors"] for run in short + long), 1)


def resume() -> Iterator[Figure]:
    run = bench("--tables 1000 --pace 5000 --seconds 2 --restart table")
    yield Figure("1,000 live tables, their service killed: first move, s", run["first_move_s"])
    yield Figure("A move at every table, s", run["all_resumed_s"], 5)
    yield Figure("Errors", run["errors"], 1)


def hints() -> Iterator[Figure]:
    options = "--tables 100 --pace 1000 --seconds 20"
    calm, flooded = bench(options), bench(f"{options} --hint-tables 50")
    yield Figure("100 tables at a move a second: p99, ms", calm["p99_ms"])
    yield Figure("Beside 50 tables that ask for hints flat out", flooded["p99_ms"], P99_TARGET_MS)
    yield Figure("Hints a second", flooded["hints"]["per_s"])
    yield Figure("Errors", calm["errors"] + flooded["errors"], 1)


CHECKS: dict[str, Callable[[], Iterator[Figure]]] = {
    check.__name__: check for check in (latency, crowd, history, resume, hints)
}


def main(names: list[str]) -> int:
    if not set(names) <= CHECKS.keys():
        print(__doc__, file=sys.stderr)
        return 2
    rows = [(name, figure) for name in names or CHECKS for figure in CHECKS[name]()]
    print("\n| Check | Figure | Measured | Target |\n|---|---|--:|---|")
    missed = False
    for check, (name, value, below) in rows:
        target = "" if below is None else "0" if name == "Errors" else f"under {below:,.4g}"
        if below is not None and value >= below:
            missed, target = True, f"{target}: MISSED"
        print(f"| `{check}` | {name} | {value:,g} | {target} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
