"""A gateway on real ports that serves a public log which has stopped growing."""

import asyncio
from pathlib import Path
from typing import NamedTuple

import pytest

from cardhall.api.table.v1.public_log_pb2 import GetCheckpointRequest
from cardhall.api.table.v1.public_log_rpc import PublicLogClient
from cardhall.runtime.world import World
from cardhall.sim.virtual import VirtualStack, VirtualWorld, run_virtually
from cardhall.stack.in_process import InProcessStack
from tests.gateway.ports import open_ports
from tests.support.players import Players


class FinishedPlay(NamedTuple):
    """The data of a stack on which nobody is seated, and the checkpoints seen as it played."""

    data: Path
    notes: list[str]


@pytest.fixture(scope="session")
def finished_play(tmp_path_factory):
    data, notes = tmp_path_factory.mktemp("finished"), {}

    async def collect_notes(log):
        while True:
            await asyncio.sleep(0.5)
            notes[(await log.get_checkpoint(GetCheckpointRequest())).checkpoint] = None

    async def play():
        async with VirtualStack(data, VirtualWorld(1)) as stack, Players(stack) as players:
            players.background(collect_notes(PublicLogClient(stack.channel())))
            await players.play("rummy-novice", bots=2, hands=2)
            await players.play("trail-joker", bots=3)
            await asyncio.sleep(5)

    run_virtually(play())
    return FinishedPlay(data, list(notes))


@pytest.fixture
async def ports(finished_play):
    settings = {"gateway": {"http_listen": "127.0.0.1:0", "calls_per_second": 10_000}}
    stack = InProcessStack(
        finished_play.data, World(), services=("table", "gateway"), settings=settings
    )
    async with stack, open_ports(stack) as ports:
        yield ports
