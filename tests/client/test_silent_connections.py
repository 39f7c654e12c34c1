"""The Python client over real gRPC, when a connection or a gateway goes silent."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from cardhall.chaos.proxies import CLIENTS, ProxyNetwork
from cardhall.client import connect
from cardhall.runtime.rpc.grpc_server import serve_grpc
from cardhall.runtime.world import World
from cardhall.sim.virtual import VirtualStack
from tests.client.helpers import INSTANT, lay, next_turn
from tests.client.test_partitions import SecondGateway
from tests.support.waiting import until

pytestmark = pytest.mark.slow

#: Without the means under test, a client takes 30 s or never moves.
PATIENCE_S = 20


@asynccontextmanager
async def gateways_behind_proxies(folder):
    async with AsyncExitStack() as held:
        good = await held.enter_async_context(VirtualStack(folder, World(), settings=INSTANT))
        bad = await held.enter_async_context(SecondGateway(good))
        network, addresses = await held.enter_async_context(ProxyNetwork()), []
        for name, stack in (("bad", bad), ("good", good)):
            server = stack.running["gateway"].server
            serving = serve_grpc(server, "127.0.0.1:0", request_bytes_max=1 << 20)
            port = await held.enter_async_context(serving)
            addresses.append(network.proxy(name, f"127.0.0.1:{port}"))
        yield network, bad, addresses


@asynccontextmanager
async def run_under_way(address):
    async with connect(address) as client:
        await client.sign_in("Asha")
        table = await client.sit(room="trail-arcade")
        await lay(table)
        await next_turn(table)
        await asyncio.sleep(1)  # a ping that gRPC has under way would give the silence away
        yield table


async def test_a_client_leaves_a_gateway_that_is_cut_off_from_the_tables(tmp_path):
    async with (
        gateways_behind_proxies(tmp_path) as (_, bad, addresses),
        run_under_way(",".join(addresses)) as table,
        asyncio.timeout(PATIENCE_S),
    ):
        for direction in bad.to_tables.values():
            direction.clear()
        await lay(table)


async def test_a_waiting_client_leaves_a_frozen_gateway(tmp_path):
    async with (
        gateways_behind_proxies(tmp_path) as (network, _, addresses),
        run_under_way(",".join(addresses)) as table,
    ):
        with network.black_hole([(CLIENTS, "bad"), ("bad", CLIENTS)]):
            await until(lambda: not table.turn, timeout_s=PATIENCE_S)
            await until(lambda: table.turn, timeout_s=PATIENCE_S)


async def test_a_client_with_one_address_gets_a_new_connection_on_a_new_network(tmp_path):
    async with (
        gateways_behind_proxies(tmp_path) as (network, _, addresses),
        run_under_way(addresses[0]) as table,
        asyncio.timeout(PATIENCE_S),
    ):
        network.strand(CLIENTS)
        await lay(table)
