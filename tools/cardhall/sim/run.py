"""One seed, from the first start of the services to the last check."""

import asyncio
import gc
from collections import Counter
from collections.abc import Iterator, MutableMapping
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, NoReturn

import structlog

from cardhall.runtime.db.migrations import sqlite_path
from cardhall.sim.clients.operator import Operator
from cardhall.sim.clients.players import Guest
from cardhall.sim.faults.bus import FaultyBus
from cardhall.sim.faults.fault_plan import Weather
from cardhall.sim.faults.network import Network
from cardhall.sim.faults.outages import Storm
from cardhall.sim.final_checks import Closing
from cardhall.sim.hosts import make_hosts
from cardhall.sim.model.observer import Witness
from cardhall.sim.refolding import check_sights
from cardhall.sim.scheduler import Livelock, SharedLoop, running_program
from cardhall.sim.trace import Story, Violation

STORM_S = 15


class Outcome(NamedTuple):
    seed: int
    violations: list[Violation]
    faults: Counter[str]
    work: Counter[str]
    #: The same for the same seed and code, on any machine.
    trace: str
    story: list[tuple[float, str]]


def simulate(seed: int) -> Outcome:
    with (
        _no_collections(),
        TemporaryDirectory(prefix="cardhall-sim-") as data,
        asyncio.Runner(loop_factory=SharedLoop) as runner,
    ):
        story = Story(seed, runner.get_loop().time)
        witness = Witness(sqlite_path(Path(data), "table"), story)
        runner.get_loop().set_exception_handler(
            lambda _, context: witness.failed(context["message"], context.get("exception"))
        )
        with closing(witness.logs), _logging_to(witness):
            try:
                runner.run(_evening(Path(data), witness))
            except Livelock as livelock:
                story.broke("progress", str(livelock))
            except Exception as fault:
                witness.failed("the run ended early", fault)
            witness.logs.check_unchanged()
        witness.check_telemetry()
        check_sights(witness)
    trace = story.trace.hexdigest()[:16]
    return Outcome(seed, story.violations, story.faults, +story.work, trace, story.lines)


async def _evening(data: Path, witness: Witness) -> None:
    weather = Weather(Random(witness.story.seed), witness.story)
    network, bus = Network(weather, witness), FaultyBus(weather, witness)
    hosts = make_hosts(data, network, bus)
    guests: list[Guest] = []
    for number, room in enumerate(_rooms(weather.random), 1):
        guests.append(Guest(f"Guest {number}", room, network, guests))
    operator = Operator(network, hosts["gateway"])
    async with asyncio.TaskGroup() as group:
        services = [group.create_task(host.run()) for host in hosts.values()]
        visits = [group.create_task(guest.run()) for guest in guests]
        await Storm(weather, witness, bus, hosts, guests, operator).blow(STORM_S)
        closing_time = Closing(network, operator, guests)
        await closing_time.check(visits)
        await closing_time.audit(data)
        for task in (*visits, *services):
            task.cancel()


def _rooms(random: Random) -> list[str]:
    """One for each guest. The last only watches."""
    rummy = [random.choice(("rummy-duel", "rummy-ring"))] * random.randint(2, 4)
    return [*rummy, *["thirty-short"] * 3, random.choice(("trail-timed", "trail-joker")), ""]


@contextmanager
def _no_collections() -> Iterator[None]:
    """A collection runs finalizers at a moment that the seed does not decide."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def _logging_to(witness: Witness) -> Iterator[None]:
    def hand_over(logger: object, level: str, line: MutableMapping[str, Any]) -> NoReturn:
        program = running_program.get()
        if program and program.alive:
            witness.logged(program.name, level, line)
        raise structlog.DropEvent

    before = structlog.get_config()
    structlog.configure(
        processors=[structlog.processors.format_exc_info, hand_over],
        wrapper_class=structlog.make_filtering_bound_logger("debug"),
        logger_factory=structlog.ReturnLoggerFactory(),
    )
    try:
        yield
    finally:
        structlog.configure(**before)
