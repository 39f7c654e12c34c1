"""What goes on, and what says that it cannot, while a part of a real stack is away."""

import asyncio
import resource
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest
import pytest_asyncio

from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.chaos.faults import until_ready
from cardhall.chaos.run import bot_load_on, settings_for
from cardhall.client import connect
from cardhall.runtime.settings import SERVICES
from cardhall.stack.local import local_stack
from tests.chaos.checks import FEW, metric, nothing_was_lost
from tests.support.refusals import refused
from tests.support.waiting import until

pytestmark = [
    pytest.mark.processes,
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.timeout(400),
]


class SmallDisk:
    """A small one of its own where that can be mounted. Otherwise a limit on the size of files."""

    def __init__(self, folder):
        self.folder = folder
        mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder]
        self.mounted = subprocess.run(mount, capture_output=True).returncode == 0

    @contextmanager
    def full(self, stack):
        if self.mounted:
            # The write-ahead log would go on for a while in the room that it has.
            with closing(sqlite3.connect(stack.data / "table.sqlite3")) as tables:
                tables.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            with suppress(OSError), (self.folder / "ballast").open("wb", buffering=0) as ballast:
                while True:
                    ballast.write(bytes(1 << 20))
        else:
            self._limit(stack, 1)
        try:
            yield
        finally:
            if self.mounted:
                (self.folder / "ballast").unlink()
            else:
                self._limit(stack, resource.RLIM_INFINITY)

    def _limit(self, stack, size):
        for name in filter(stack.supervisor.is_running, SERVICES):
            limits = (size, resource.RLIM_INFINITY)
            resource.prlimit(stack.supervisor.pid(name), resource.RLIMIT_FSIZE, limits)


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    disk = SmallDisk(tmp_path_factory.mktemp("disk"))
    yield disk
    if disk.mounted:
        subprocess.run(["umount", "--lazy", disk.folder], check=True)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def stack(disk):
    async with local_stack(disk.folder / "data", settings=settings_for()) as running:
        assert running.bus == "nats", "These tests need nats-server on PATH."
        yield running


async def test_hands_go_on_without_nats_the_wallet_and_the_leaderboard(stack):
    away = ["nats", "wallet", "leaderboard"]
    async with (
        bot_load_on(stack, {"rummy-novice": 2, "thirty-spades": 3}) as load,
        connect(stack.gateway, patience_s=0) as asha,
    ):
        await asha.sign_in("Asha")
        await load.until(lambda: len(load.in_play()) == 2, "not both games began")
        await stack.supervisor.stop(away, signal.SIGKILL)
        await load.wait_for_commands(40)
        # With no patience there is no retry, so each of these is the first answer.
        with refused("UNAVAILABLE", "wallet"):
            await asha.sit(room="rummy-junior")
        with refused("UNAVAILABLE", "wallet"):
            await asha.wallet.get_balance(GetBalanceRequest())
        with refused("UNAVAILABLE", "leaderboard"):
            await asha.statistics.get_statistics(GetStatisticsRequest())
        await (await asha.sit(room="thirty-clubs")).leave()

        for name in away:
            stack.supervisor.start(name)
        await nothing_was_lost(stack, load)


@pytest.mark.parametrize("crash", [False, True], ids=["running on", "killed meanwhile"])
async def test_a_full_disk_acknowledges_nothing_unwritten_and_play_resumes(stack, disk, crash):
    def failed_commits():
        return metric(stack.endpoints["table"], "cardhall_commit_failures_total")

    async with bot_load_on(stack, FEW) as load:
        await load.wait_for_commands()
        before, pids = await failed_commits(), list(map(stack.supervisor.pid, SERVICES))

        async def has_failed():
            return await failed_commits() > before

        await load.until(lambda: len(load.in_play()) > 1, "no hands began")
        with disk.full(stack):
            await until(has_failed, every_s=0.3)
            await asyncio.sleep(2)  # so that every service meets the full disk, and logs it there
            assert pids == list(map(stack.supervisor.pid, SERVICES))
            if crash:
                await stack.supervisor.stop(["table"], signal.SIGKILL)
        stack.supervisor.start("table")
        await nothing_was_lost(stack, load)


async def test_every_service_ends_by_itself_after_sigterm_with_players_at_the_tables(stack):
    async with bot_load_on(stack, FEW) as load:
        await load.wait_for_commands()
        # The supervisor kills whatever is still there after five seconds.
        await stack.supervisor.stop(SERVICES)
        codes = {name: stack.supervisor.children[name].process.returncode for name in SERVICES}
        for name in SERVICES:
            stack.supervisor.start(name)
        assert codes == dict.fromkeys(SERVICES, 0)
        for name in SERVICES:
            await until_ready(stack, name)
        await nothing_was_lost(stack, load)
