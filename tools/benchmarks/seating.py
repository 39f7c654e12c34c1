"""Seats many players at two-player tables, to show that the cost of a seat stays flat.

Matchmaking, the wallet and the tables run in this one process, on SQLite, without sockets.
Exits with 1 if the median of five rounds is 3 ms of CPU a seat, or more.
Usage: python tools/benchmarks/seating.py [PLAYERS...]
"""

import asyncio
import gc
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import structlog
import uvloop

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.matchmaking.v1 import match_pb2 as pb
from cardhall.api.matchmaking.v1.match_rpc import MatchClient
from cardhall.refusals import Refused
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.credentials import on_behalf_of
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack

AT_ONCE = 100
ROUNDS = 5
CPU_MS_MAX = 3
ROOMS = """
[rooms.duel]
name = "Duel"
game = "rummy"
buy_in_min = 5_000
buy_in_default = 5_000
buy_in_max = 5_000
settings = { players_max = 2 }
"""


async def sit(match: MatchClient, numbers: range) -> None:
    for number in numbers:
        as_player = on_behalf_of(Caller(f"p_{number}", Role.ROLE_PLAYER))
        asked = pb.CreateTicketRequest(request_id="seat", room_id="duel")
        ticket = None
        while ticket is None:
            try:
                ticket = (await match.create_ticket(asked, as_player)).ticket
            except Refused as refused:
                if not refused.uncertain:
                    raise
                await asyncio.sleep(0.2)
        while ticket.state == pb.TICKET_STATE_WAITING:
            poll = pb.GetTicketRequest(ticket_id=ticket.id, wait_ms=4_000)
            ticket = (await match.get_ticket(poll, as_player)).ticket
        assert ticket.state == pb.TICKET_STATE_SEATED, ticket


async def measure(data: Path, players: int) -> float:
    """Milliseconds of CPU for each."""
    (data / "rooms.toml").write_text(ROOMS)
    settings: dict[str, dict[str, object]] = {
        "matchmaking": {"rooms": data / "rooms.toml"},
        "table": {"overload_lag_ms": 60_000},
    }
    services = ["table", "wallet", "matchmaking"]
    async with InProcessStack(data, World(), services=services, settings=settings) as stack:
        match = MatchClient(stack.running["matchmaking"].env.peer("matchmaking"))
        gc.collect()
        gc.freeze()  # as `cardhall serve` does
        began_s = time.process_time()
        await asyncio.gather(*(sit(match, range(n, players, AT_ONCE)) for n in range(AT_ONCE)))
        return 1000 * (time.process_time() - began_s) / players


def main() -> bool:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    met = True
    for players in map(int, sys.argv[1:] or ["1000", "10000"]):
        rounds_ms = []
        for _ in range(ROUNDS):
            with TemporaryDirectory() as folder:
                rounds_ms.append(uvloop.run(measure(Path(folder), players)))
        spread = f"{min(rounds_ms):.2f} to {max(rounds_ms):.2f}"
        print(f"{players:,} players: {median(rounds_ms):.2f} ms of CPU for each ({spread})")
        met = met and median(rounds_ms) < CPU_MS_MAX
    return met


if __name__ == "__main__":
    sys.exit(not main())
