"""One run, from starting the stack to the findings."""

import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from cardhall.chaos.crowd import ROOMS, SETTINGS, Crowd, Stuck
from cardhall.chaos.faults import Faults, Tally
from cardhall.chaos.final_checks import Findings, hold_inquest
from cardhall.chaos.takeover import Takeovers
from cardhall.client import dial
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.settings import SERVICES, SettingsError
from cardhall.runtime.world import World
from cardhall.stack.local import LocalStack, local_stack
from cardhall.stack.offline_source import open_archive
from cardhall.stack.postgres_server import Postgres

CLUSTER = {"gateway": 2, "table": 2}


def settings_for(**shared: object) -> dict[str, dict[str, object]]:
    """A crowd's settings, with these for every service."""
    return {service: {**SETTINGS.get(service, {}), **shared} for service in SERVICES}


@asynccontextmanager
async def crowd_at(
    stack: LocalStack, rooms: Mapping[str, int] = ROOMS, ca_file: Path | None = None
) -> AsyncIterator[Crowd]:
    """The bots are spread over the gateways, and each knows of all."""
    gateways = [place.address for place in stack.places.values() if place.service == "gateway"]
    async with AsyncExitStack() as held:
        doors = [
            await held.enter_async_context(
                dial(",".join(gateways[first:] + gateways[:first]), ca_file=ca_file)
            )
            for first in range(len(gateways))
        ]
        yield await held.enter_async_context(Crowd(*doors, rooms=rooms))


async def run_chaos(
    data: Path, kills: int, *, cluster: bool, seed: int, say: Callable[[str], None]
) -> tuple[Tally, Findings]:
    if not shutil.which("nats-server"):
        raise SettingsError("chaos needs nats-server on PATH (apt-get install nats-server).")
    async with AsyncExitStack() as held:
        url = held.enter_context(Postgres()).new_database() if cluster else ""
        # Whatever the environment names, only the run's own data may come to harm.
        settings = settings_for(database_url=url, secrets=data / "secrets")
        stack = await held.enter_async_context(
            local_stack(data, settings=settings, copies=CLUSTER if cluster else {})
        )
        crowd = await held.enter_async_context(crowd_at(stack))
        say(f"{len(crowd.clients)} bots play three games on {len(stack.places)} processes.")
        tally, stuck = Tally(), []
        faults: Faults | Takeovers = Faults(stack, crowd, tally, seed, say)
        if cluster:
            table_db = await open_database("table", data, url, World(), read_only=True)
            held.push_async_callback(table_db.close)
            faults = Takeovers(stack, crowd, tally, table_db, say)
        try:
            while tally.kills < kills:
                await faults.strike()
            await crowd.plays_on()
            say("The bots play their hands out. Then come the logs and the ledger.")
            await crowd.go_home()
        except Stuck as error:
            stuck.append(str(error))
        archive = await held.enter_async_context(open_archive(data, url))
        clients = [] if stuck else crowd.clients
        findings = await hold_inquest(archive, list(crowd.acknowledged), clients)
        findings.failures[:0] = stuck
        return tally, findings
