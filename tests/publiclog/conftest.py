"""A gateway on real ports that serves a public log which has stopped growing."""

import asyncio

import pytest

from cardhall.runtime.world import World
from cardhall.sim.virtual import VirtualStack, VirtualWorld, run_virtually
from cardhall.stack.in_process import InProcessStack
from tests.gateway.ports import open_ports
from tests.support.players import Players


@pytest.fixture(scope="session")
def finished_play(tmp_path_factory):
    """The data of a stack on which nobody is seated, and whose log is complete."""
    data = tmp_path_factory.mktemp("finished")

    async def play():
        async with VirtualStack(data, VirtualWorld(1)) as stack, Players(stack) as players:
            await players.play("rummy-novice", bots=2)
            await players.play("trail-joker", bots=1)
            await asyncio.sleep(5)

    run_virtually(play())
    return data


@pytest.fixture
async def ports(finished_play):
    data = finished_play
    settings = {"gateway": {"http_listen": "127.0.0.1:0", "calls_per_second": 10_000}}
    async with (
        InProcessStack(data, World(), services=("table", "gateway"), settings=settings) as stack,
        open_ports(stack) as ports,
    ):
        yield ports
