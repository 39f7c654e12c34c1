"""A soak test: samples each process's memory and open files while players come and go.

Every visit is a new account on a connection of its own. Some vanish in mid-hand, as people do.
Usage: python tools/benchmarks/soak.py [--minutes 20] [--players 100]     (Linux only)
"""

import argparse
import asyncio
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.bots.runner import HUMAN_PAUSE_S, Bot, Stay
from cardhall.client import connect
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.stack.local import LocalStack
from cardhall.stack.offline_source import open_offline_source
from cardhall.stack.scratch import scratch_stack

ROOMS = ("rummy-novice", "rummy-junior", "thirty-spades", "trail-arcade", "trail-timed")
STAY_S = (15, 60)
VANISHING_SHARE = 0.1
SAMPLES = 10


def stay_for(seconds: float) -> Stay:
    until_s = time.monotonic() + seconds
    return lambda view: time.monotonic() < until_s


async def run_sessions(stack: LocalStack, random: Random, counts: Counter[str]) -> None:
    while True:
        await asyncio.sleep(random.uniform(1, 10))
        async with connect(stack.gateway, receipts=False) as client:
            await client.sign_in("Visitor", bot_key=stack.bot_key)
            await client.statistics.get_statistics(GetStatisticsRequest())
            bot, stay_s = Bot(client, random, pause_s=HUMAN_PAUSE_S), random.uniform(*STAY_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(stay_s if random.random() < VANISHING_SHARE else None):
                    await bot.play_in_room(random.choice(ROOMS), stay_for(stay_s))
            counts.update(visits=1, moves=bot.moves)


def usage(pid: int) -> str:
    """Resident megabytes, and open files."""
    status = Path(f"/proc/{pid}/status").read_text()
    kilobytes = int(status.partition("VmRSS:")[2].split()[0])
    return f"{kilobytes / 1024:.1f}/{len(list(Path(f'/proc/{pid}/fd').iterdir()))}"


async def sample(stack: LocalStack, minutes: float, counts: Counter[str]) -> None:
    assert stack.supervisor
    pids = {name: stack.supervisor.pid(name) for name in stack.supervisor.children}
    print("MB resident / open files")
    print(*(f"{title:>12}" for title in ("minute", "visits", "moves", *pids)))
    for number in range(1, SAMPLES + 1):
        await asyncio.sleep(minutes * 60 / SAMPLES)
        progress = (f"{minutes * number / SAMPLES:g}", counts["visits"], counts["moves"])
        print(*(f"{cell:>12}" for cell in (*progress, *map(usage, pids.values()))), flush=True)


async def soak(data: Path, minutes: float, players: int) -> bool:
    counts: Counter[str] = Counter()
    async with (
        scratch_stack(data, settings={"gateway": LOAD_TEST_LIMITS}) as stack,
        asyncio.TaskGroup() as group,
    ):
        tasks = [
            group.create_task(run_sessions(stack, Random(seed), counts)) for seed in range(players)
        ]
        await sample(stack, minutes, counts)
        for task in tasks:
            task.cancel()
    async with open_offline_source(data) as source:
        report, reconciliation = await verify_all(source), await reconcile(source)
    print(
        f"{report.verified} of {report.hands} hands verified; balanced: {reconciliation.balanced}"
    )
    return reconciliation.balanced and not report.failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--players", type=int, default=100)
    options = parser.parse_args()
    with TemporaryDirectory(prefix="cardhall-soak-") as folder:
        sys.exit(not asyncio.run(soak(Path(folder), options.minutes, options.players)))
