"""One run, from starting the stack to the findings."""

import shutil
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from cardhall.chaos.bot_load import ROOMS, SETTINGS, BotLoad, Stuck
from cardhall.chaos.faults import FaultCounts, ProcessFaults
from cardhall.chaos.final_checks import ChaosFindings, run_final_checks
from cardhall.chaos.partitions import LONE_CLIENT, POSTGRES, PartitionFaults
from cardhall.chaos.proxies import ProxyNetwork
from cardhall.chaos.takeover import TakeoverFaults
from cardhall.client import dial
from cardhall.runtime import rpc
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.settings import SERVICES, SettingsError
from cardhall.runtime.world import World
from cardhall.stack.local import LocalStack
from cardhall.stack.offline_source import open_offline_source
from cardhall.stack.plan import Route, directly
from cardhall.stack.postgres_server import Postgres
from cardhall.stack.scratch import scratch_stack

CLUSTER = {"gateway": 2, "table": 2}


def settings_for(**shared: object) -> dict[str, dict[str, object]]:
    """The settings that the bots need, plus these for every service."""
    return {service: {**SETTINGS.get(service, {}), **shared} for service in SERVICES}


@asynccontextmanager
async def bot_load_on(
    stack: LocalStack,
    rooms: Mapping[str, int] = ROOMS,
    ca_file: Path | None = None,
    route: Route = directly,
    lone_route: Route | None = None,
) -> AsyncIterator[BotLoad]:
    """The bots are spread over the gateways, and each knows of all.

    With `lone_route`, the first bot takes that way, on connections of its own.
    """
    gateways = [pair for pair in stack.endpoints.items() if pair[1].service == "gateway"]
    async with AsyncExitStack() as held:

        async def channel(way: Route, first: int) -> rpc.Channel:
            in_order = gateways[first:] + gateways[:first]
            addresses = ",".join(way(name, endpoint.address) for name, endpoint in in_order)
            return await held.enter_async_context(dial(addresses, ca_file=ca_file))

        channels = [await channel(route, first) for first in range(len(gateways))]
        if lone_route:
            channels = [await channel(lone_route, 0), *channels * sum(rooms.values())]
        yield await held.enter_async_context(BotLoad(*channels, rooms=rooms, bot_key=stack.bot_key))


async def run_chaos(
    data: Path,
    kills: int,
    *,
    cluster: bool,
    seed: int,
    say: Callable[[str], None],
    partitions: int = 0,
) -> tuple[FaultCounts, ChaosFindings]:
    if not shutil.which("nats-server"):
        raise SettingsError("chaos needs nats-server on PATH (apt-get install nats-server).")
    if partitions and sys.platform != "linux":
        raise SettingsError("partitions need Linux, whose /proc tells whose a connection is.")
    async with AsyncExitStack() as held:
        network = await held.enter_async_context(ProxyNetwork())
        route: Route = network.proxy if partitions else directly
        url = routed_url = ""
        if cluster:
            postgres = held.enter_context(Postgres())
            url, address = postgres.new_database(), f"127.0.0.1:{postgres.port}"
            routed_url = url.replace(address, route(POSTGRES, address))
        settings = settings_for(database_url=routed_url)
        stack = await held.enter_async_context(
            scratch_stack(data, settings=settings, copies=CLUSTER if cluster else {}, route=route)
        )
        network.name_callers(partial(_process_ids, stack))
        lone_route = partial(network.proxy, caller=LONE_CLIENT) if partitions else None
        load = await held.enter_async_context(
            bot_load_on(stack, route=route, lone_route=lone_route)
        )
        say(f"{len(load.clients)} bots play three games on {len(stack.endpoints)} processes.")
        fault_counts, stuck = FaultCounts(), []
        faults: ProcessFaults | TakeoverFaults = ProcessFaults(stack, load, fault_counts, seed, say)
        if cluster:
            table_db = await open_database("table", data, url, World(), read_only=True)
            held.push_async_callback(table_db.close)
            faults = TakeoverFaults(stack, load, fault_counts, table_db, say, route)
        partitioning = PartitionFaults(stack, network, load, fault_counts, seed, say)
        try:
            while fault_counts.partitions < partitions:
                await partitioning.inject()
            while fault_counts.kills < kills:
                await faults.inject()
            await load.wait_for_commands()
            say("The bots play their hands out. Then come the logs and the ledger.")
            await load.finish()
        except Stuck as error:
            stuck.append(str(error))
        source = await held.enter_async_context(open_offline_source(data, url))
        clients = [] if stuck else load.clients
        findings = await run_final_checks(
            source, list(load.acknowledged), clients, partitioning.absences
        )
        findings.failures = stuck + findings.failures
        return fault_counts, findings


def _process_ids(stack: LocalStack) -> dict[str, int]:
    assert stack.supervisor
    return {name: stack.supervisor.pid(name) for name in stack.endpoints}
