"""A soak test: samples memory, open files and the table database while players come and go.

    cd tools && python -m benchmarks.soak [--minutes 20] [--players 100] [--data DIR]

Every visit is a new account on a connection of its own. Some vanish in mid-hand, as people do.
Hands are archived on a schedule. It needs Linux, and exits with 1 if an audit fails or the table
database grows by 1 kB a hand.
"""

import argparse
import asyncio
import sys
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.archive import DATABASE_BYTES_MAX, used_bytes
from benchmarks.storage import query
from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest
from cardhall.api.table.v1.table_pb2 import CloseTableRequest, FindTablesRequest
from cardhall.api.table.v1.table_rpc import TableAdminClient
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.bots.runner import HUMAN_PAUSE_S, Bot, Stay
from cardhall.client import connect
from cardhall.gateway.auth.tokens import TokenSigner
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.world import World
from cardhall.stack.local import LocalStack
from cardhall.stack.offline_source import open_offline_source
from cardhall.stack.scratch import scratch_stack

ROOMS = ("rummy-novice", "rummy-junior", "thirty-spades", "trail-arcade", "trail-timed")
STAY_S = (15, 60)
VANISHING_SHARE = 0.1
SAMPLES = 10
ARCHIVE = {"archive_older_than": "30s", "archive_every": "30s"}
_TO_ARCHIVE = "SELECT count(*) FROM hands WHERE archived = 0"


def stay_for(seconds: float) -> Stay:
    until_s = time.monotonic() + seconds
    return lambda view: time.monotonic() < until_s


async def run_sessions(
    stack: LocalStack, random: Random, counts: Counter[str], until_s: float
) -> None:
    while time.monotonic() < until_s:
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
    print(*(f"{title:>12}" for title in ("minute", "visits", "moves", "table DB", *pids)))
    for number in range(1, SAMPLES + 1):
        await asyncio.sleep(minutes * 60 / SAMPLES)
        progress = (f"{minutes * number / SAMPLES:g}", counts["visits"], counts["moves"])
        cells = (*progress, f"{used_bytes(stack.data) / 1e6:.1f}", *map(usage, pids.values()))
        print(*(f"{cell:>12}" for cell in cells), flush=True)


async def close_tables(stack: LocalStack) -> None:
    """Those still in use. A solo run that was left open would last for a day."""
    signer = TokenSigner(SecretStore(stack.data / "secrets", World()), World())
    token = signer.for_staff("soak", Role.ROLE_OPERATOR, 600_000, by_command=True)
    async with connect(stack.gateway, token=token) as client:
        admin = TableAdminClient(client.channel)
        while tables := (await admin.find_tables(FindTablesRequest())).tables:
            for table in tables:
                await admin.close_table(CloseTableRequest(table_id=table.info.id, reason="The end"))


async def soak(data: Path, minutes: float, players: int) -> bool:
    counts: Counter[str] = Counter()
    settings: dict[str, Mapping[str, object]] = {
        "gateway": LOAD_TEST_LIMITS,
        "table": {**ARCHIVE, "archive_to": str(data / "archive")},
    }
    async with scratch_stack(data, settings=settings) as stack, asyncio.TaskGroup() as group:
        empty_bytes, until_s = used_bytes(data), time.monotonic() + 60 * minutes
        visits = [
            group.create_task(run_sessions(stack, Random(seed), counts, until_s))
            for seed in range(players)
        ]
        await sample(stack, minutes, counts)
        await asyncio.wait(visits, timeout=STAY_S[1])
        for visit in visits:
            visit.cancel()
        await close_tables(stack)
        while query(data, "table", _TO_ARCHIVE):  # noqa: ASYNC110
            await asyncio.sleep(1)
    async with open_offline_source(data) as source:
        report, reconciliation = await verify_all(source), await reconcile(source)
    print(
        f"{report.verified} of {report.hands} hands verified; balanced: {reconciliation.balanced}"
    )
    growth = (used_bytes(data) - empty_bytes) / report.hands
    tables = query(data, "table", "SELECT count(*) FROM tables")
    print(f"The table database grew by {growth / 1000:.2f} kB a hand, at {tables:,} tables.")
    return reconciliation.balanced and not report.failures and growth < DATABASE_BYTES_MAX


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--players", type=int, default=100)
    parser.add_argument("--data", type=Path, help="an empty folder that keeps the data")
    options = parser.parse_args()
    with TemporaryDirectory(prefix="cardhall-soak-") as folder:
        data = options.data or Path(folder)
        sys.exit(not asyncio.run(soak(data, options.minutes, options.players)))
