"""Times top and around-me on boards of 100,000 and 1,000,000 entries, and the cost of a hand.

    python tools/benchmarks/leaderboard.py [--database-url postgresql://...]

Boards are filled by the service's own code and read by its own handlers, without a network.
Exits with 1 if a target is missed. A PostgreSQL database must be one that holds no leaderboard.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from pathlib import Path
from random import Random
from statistics import median, quantiles

from cardhall.api.common.v1.common_pb2 import Player, Ranking
from cardhall.api.leaderboard.v1 import board_pb2 as pb
from cardhall.api.leaderboard.v1.board_rpc import LeaderboardClient
from cardhall.api.table.v1.events_pb2 import SeatResult, Settled, TableEvent, TableInfo
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.api.table.v1.table_pb2 import ReadFactsRequest, ReadFactsResponse
from cardhall.leaderboard.boards import rank_index
from cardhall.leaderboard.boards.catalogue import Board
from cardhall.leaderboard.boards.periods import ALL_TIME, Period
from cardhall.leaderboard.boards.score_lists import open_score_list, played_boards
from cardhall.leaderboard.boards.scoring import Score
from cardhall.leaderboard.projection.progress import hands_counted
from cardhall.leaderboard.projection.projector import GATHER_S
from cardhall.runtime.app import Env
from cardhall.runtime.events.bus import Envelope
from cardhall.runtime.process.telemetry import configure_logging
from cardhall.runtime.rpc.local_network import Node
from cardhall.runtime.shards import SHARDS
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack

SMALL, LARGE = 100_000, 1_000_000
P99_MS_MAX = 10
SLOWDOWN_MAX = 2
SAMPLES = 1_000
FILL_BATCH = 10_000
HANDS_PER_S, PLAY_S, PLAYERS_AT_TABLES = 100, 10, 1_000

#: Milliseconds by call and size of board.
Times = dict[str, dict[int, list[float]]]


def player(number: int) -> Player:
    """One in ten is a bot."""
    return Player(id=f"p_{number * 0x9E3779B97F4A7C15 % 2**64:016x}", bot=number % 10 == 0)


async def fill(env: Env, entries: int, random: Random) -> None:
    """Scores cluster around zero, so that many are equal."""
    board, period = Board("rummy", str(entries)), Period(ALL_TIME, "")
    for start in range(0, entries, FILL_BATCH):
        gains: dict[bool, dict[str, Score]] = {False: {}, True: {}}
        for who in map(player, range(start, start + FILL_BATCH)):
            gains[who.bot][who.id] = Score(int(random.gauss(0, 100)), random.randrange(2**40))
        for bots, scores in gains.items():
            async with env.db.transaction() as tx:
                score_list = await open_score_list(tx, board, period, bots)
                await score_list.add(tx, Ranking.RANKING_NET_CHIPS, scores)
                await rank_index.rebalance(tx)


@contextmanager
def timed(name: str, entries: int, clocks: dict[str, Times]) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.thread_time()
    yield
    clocks["wall"][name][entries].append(1000 * (time.perf_counter() - wall))
    clocks["CPU"][name][entries].append(1000 * (time.thread_time() - cpu))


async def time_reads(env: Env, random: Random) -> dict[str, Times]:
    """By clock. The sizes take turns, so that noise hits both alike."""
    client = LeaderboardClient(env.peer("leaderboard"))
    clocks: dict[str, Times] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for _ in range(SAMPLES):
        for entries in (SMALL, LARGE):
            selection = pb.Selection(game="rummy", room_id=str(entries))
            player_id = player(random.randrange(entries)).id
            with timed("around me, any rank", entries, clocks):
                around = await client.get_around(
                    pb.GetAroundRequest(selection=selection, player_id=player_id)
                )
            assert around.total == entries
            assert around.rank
            for name, token in (("top 50", ""), ("50 from any rank", around.next_page_token)):
                with timed(name, entries, clocks):
                    await client.get_top(pb.GetTopRequest(selection=selection, page_token=token))
    return clocks


class FakeTableService:
    """Serves facts as the table service would, on one shard."""

    def __init__(self) -> None:
        self.stored: list[Fact] = []

    async def unary(
        self, method: object, request: ReadFactsRequest, metadata: object
    ) -> ReadFactsResponse:
        heads = [len(self.stored), *[0] * (SHARDS - 1)]
        return ReadFactsResponse(facts=self.stored[request.after[0] :][:1000], heads=heads)

    def add_hand(self, winner: Player, loser: Player, chips: int) -> Fact:
        number = len(self.stored) + 1
        seats = [
            SeatResult(player=winner, chips=chips, place=1, won=True),
            SeatResult(player=loser, chips=-chips, place=2, score=chips),
        ]
        fact = Fact(
            number=number,
            table=TableInfo(id="t_1", game="rummy", rules_version=1, room_id=str(LARGE)),
            time_ms=time.time_ns() // 1_000_000,
            events=[TableEvent(settled=Settled(hand_id=f"h_{number:016}", seats=seats))],
        )
        self.stored.append(fact)
        return fact


async def cpu_ms_per_hand(env: Env, facts: FakeTableService, random: Random) -> float:
    """Two-player hands arrive one by one, in the room with the large board."""
    started = time.process_time()
    for _ in range(HANDS_PER_S * PLAY_S):
        winner, loser = map(player, random.sample(range(PLAYERS_AT_TABLES), 2))
        fact = facts.add_hand(winner, loser, random.randint(2, 80))
        await env.bus.publish([Envelope("cardhall.facts.0", fact.SerializeToString())])
        await asyncio.sleep(1 / HANDS_PER_S)
    while await hands_counted(env.db) < len(facts.stored):  # noqa: ASYNC110
        await asyncio.sleep(GATHER_S)
    return 1000 * (time.process_time() - started) / len(facts.stored)


def report(title: str, times_ms: Times) -> bool:
    met = True
    print(f"{title:22}{f'{SMALL:,} entries':>20}{f'{LARGE:,} entries':>20}{'slowdown':>16}")
    print(f"{'':22}" + f"{'p50':>12}{'p99':>8}" * 2 + f"{'p50':>8}{'p99':>8}")
    for name, by_size in times_ms.items():
        small, large = ((median(ms), quantiles(ms, n=100)[98]) for ms in by_size.values())
        slowdown = (large[0] / small[0], large[1] / small[1])
        met = met and large[1] <= P99_MS_MAX and max(slowdown) <= SLOWDOWN_MAX
        print(
            f"{name:22}{small[0]:12.2f}{small[1]:8.2f}{large[0]:12.2f}{large[1]:8.2f}"
            f"{slowdown[0]:8.2f}{slowdown[1]:8.2f}"
        )
    return met


async def measure(data: Path, database_url: str) -> bool:
    random, facts = Random(1), FakeTableService()
    settings = {"leaderboard": {"database_url": database_url}}
    stack = InProcessStack(data, World(), services=["leaderboard"], settings=settings)
    tables = stack.nodes[stack.address_of("table")] = Node(Context())
    tables.server = facts  # type: ignore[assignment]
    async with stack:
        env = stack.running["leaderboard"].env
        if await played_boards(env.db):
            sys.exit("This database holds a leaderboard already. Give an empty one.")
        for entries in (SMALL, LARGE):
            print(f"filling a board of {entries:,}", file=sys.stderr)
            await fill(env, entries, random)
        clocks = await time_reads(env, random)
        met = report("wall ms", clocks["wall"])
        if not database_url:  # on a busy machine, this tells the service's time from the waiting
            report("CPU ms", clocks["CPU"])
        cost_ms = await cpu_ms_per_hand(env, facts, random)
        print(f"a hand costs the service {cost_ms:.2f} ms of CPU at {HANDS_PER_S} hands a second")
    print("targets met" if met else "TARGETS MISSED")
    return met


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--database-url", default="", help="SQLite if left out")
    database_url = parser.parse_args().database_url
    configure_logging("warning", False)
    with tempfile.TemporaryDirectory() as data:
        sys.exit(0 if asyncio.run(measure(Path(data), database_url)) else 1)


if __name__ == "__main__":
    main()
