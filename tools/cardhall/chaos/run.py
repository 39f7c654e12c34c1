"""One run, from starting the stack to the findings."""

import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from cardhall.chaos.bot_load import ROOMS, SETTINGS, BotLoad, Stuck
from cardhall.chaos.faults import FaultCounts, ProcessFaults
from cardhall.chaos.final_checks import ChaosFindings, run_final_checks
from cardhall.chaos.takeover import TakeoverFaults
from cardhall.client import dial
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.settings import SERVICES, SettingsError
from cardhall.runtime.world import World
from cardhall.stack.local import LocalStack
from cardhall.stack.offline_source import open_offline_source
from cardhall.stack.postgres_server import Postgres
from cardhall.stack.scratch import scratch_stack

CLUSTER = {"gateway": 2, "table": 2}


def settings_for(**shared: object) -> dict[str, dict[str, object]]:
    """The settings that the bots need, plus these for every service."""
    return {service: {**SETTINGS.get(service, {}), **shared} for service in SERVICES}


@asynccontextmanager
async def bot_load_on(
    stack: LocalStack, rooms: Mapping[str, int] = ROOMS, ca_file: Path | None = None
) -> AsyncIterator[BotLoad]:
    """The bots are spread over the gateways, and each knows of all."""
    gateways = [
        endpoint.address for endpoint in stack.endpoints.values() if endpoint.service == "gateway"
    ]
    async with AsyncExitStack() as held:
        channels = [
            await held.enter_async_context(
                dial(",".join(gateways[first:] + gateways[:first]), ca_file=ca_file)
            )
            for first in range(len(gateways))
        ]
        yield await held.enter_async_context(BotLoad(*channels, rooms=rooms, bot_key=stack.bot_key))


async def run_chaos(
    data: Path, kills: int, *, cluster: bool, seed: int, say: Callable[[str], None]
) -> tuple[FaultCounts, ChaosFindings]:
    if not shutil.which("nats-server"):
        raise SettingsError("chaos needs nats-server on PATH (apt-get install nats-server).")
    async with AsyncExitStack() as held:
        url = held.enter_context(Postgres()).new_database() if cluster else ""
        settings = settings_for(database_url=url)
        stack = await held.enter_async_context(
            scratch_stack(data, settings=settings, copies=CLUSTER if cluster else {})
        )
        load = await held.enter_async_context(bot_load_on(stack))
        say(f"{len(load.clients)} bots play three games on {len(stack.endpoints)} processes.")
        fault_counts, stuck = FaultCounts(), []
        faults: ProcessFaults | TakeoverFaults = ProcessFaults(stack, load, fault_counts, seed, say)
        if cluster:
            table_db = await open_database("table", data, url, World(), read_only=True)
            held.push_async_callback(table_db.close)
            faults = TakeoverFaults(stack, load, fault_counts, table_db, say)
        try:
            while fault_counts.kills < kills:
                await faults.inject()
            await load.wait_for_commands()
            say("The bots play their hands out. Then come the logs and the ledger.")
            await load.finish()
        except Stuck as error:
            stuck.append(str(error))
        source = await held.enter_async_context(open_offline_source(data, url))
        clients = [] if stuck else load.clients
        findings = await run_final_checks(source, list(load.acknowledged), clients)
        findings.failures = stuck + findings.failures
        return fault_counts, findings
