"""Measures the writers of three services on PostgreSQL, and prints how many players they serve.

    cd tools && python -m benchmarks.cluster [SERVICE...] [--seats N] [--hands N] [--board N]

It starts a PostgreSQL server of its own, and needs Linux. The tables are in Markdown, as
docs/performance.md has them. Exits with 1 if a writer cannot keep up with 500,000 players.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from benchmarks.cluster import loads
from benchmarks.cluster.meter import Cost
from cardhall.runtime.process.telemetry import configure_logging
from cardhall.stack.postgres_server import Postgres

SERVICES = ("wallet", "matchmaking", "leaderboard")
PLAYERS = 500_000
#: For each player online: two to a table, 20 moves of 5 s to a hand, and ten hands to a seat.
PER_PLAYER_S = {"hand": 1 / 2 / 100, "seat": 1 / 100 / 10}
#: The defaults are for a far smaller server.
_POSTGRES_OPTIONS = {"shared_buffers": "512MB", "max_wal_size": "4GB"}


async def measure(postgres: Postgres, service: str, sizes: argparse.Namespace) -> dict[str, Cost]:
    print(f"measuring {service}", file=sys.stderr)
    with TemporaryDirectory() as data:
        async with loads.OneService(Path(data), postgres, service) as stack:
            if service == "wallet":
                return await loads.wallet(stack, sizes.seats, sizes.hands)
            if service == "matchmaking":
                return await loads.matchmaking(stack, sizes.seats)
            return await loads.leaderboard(stack, sizes.board, sizes.hands)


def report(costs: dict[str, dict[str, Cost]]) -> bool:
    print("| Service | For a | Its CPU, ms | PostgreSQL's, ms | Writer held, ms", end=" ")
    print("| Other transactions, ms | Round trips | Commits |\n|---|---|" + "--:|" * 6)
    for service, by_unit in costs.items():
        for unit, cost in by_unit.items():
            figures = " | ".join(f"{figure:.2f}" for figure in cost[:5])
            print(f"| {service} | {unit} | {figures} | {cost.commits:.3f} |")
    rates = " and ".join(f"{PLAYERS * rate:,.0f} {unit}s" for unit, rate in PER_PLAYER_S.items())
    print(f"\n{PLAYERS:,} players make {rates} a second. Each column is rate times cost:\n")
    print("| Service | Its cores | PostgreSQL's cores | Writer busy | Others busy", end=" ")
    print("| Full at, players |\n|---|" + "--:|" * 5)
    met = True
    for service, by_unit in costs.items():
        cores, postgres_cores, busy, others = (
            sum(PLAYERS * PER_PLAYER_S[unit] * cost[at] / 1000 for unit, cost in by_unit.items())
            for at in range(4)
        )
        full_at = round(PLAYERS / max(busy, others), -3)
        print(f"| {service} | {cores:.2f} | {postgres_cores:.2f} | {busy:.0%}", end=" ")
        print(f"| {others:.0%} | {full_at:,.0f} |")
        met = met and full_at >= PLAYERS
    return met


def count(text: str) -> int:
    if int(text) < 100:
        raise argparse.ArgumentTypeError("give 100 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("services", nargs="*", metavar="SERVICE", default=SERVICES)
    parser.add_argument("--seats", type=count, default=3_000)
    parser.add_argument("--hands", type=count, default=10_000)
    parser.add_argument("--board", type=count, default=100_000, help="the players on each board")
    sizes = parser.parse_args()
    if not set(sizes.services) <= set(SERVICES):
        parser.error(f"the services are {', '.join(SERVICES)}")
    configure_logging("warning", False)
    with Postgres(_POSTGRES_OPTIONS) as postgres:
        costs = {each: uvloop.run(measure(postgres, each, sizes)) for each in sizes.services}
    sys.exit(0 if report(costs) else 1)


if __name__ == "__main__":
    main()
