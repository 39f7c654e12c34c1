"""`cardhall chaos`: kills, freezes and partitions real processes under load."""

import asyncio
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from cardhall.chaos.faults import FaultCounts
from cardhall.chaos.final_checks import ChaosFindings
from cardhall.chaos.run import run_chaos
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import (
    EXIT_CHECK_FAILED,
    EXIT_INTERRUPTED,
    CommandError,
    console,
    new_app,
    print_json,
)
from cardhall.cli.common.process import cancel_on_signal

app = new_app()

_KILLS = 12


@app.command()
def chaos(
    kills: Annotated[
        int | None,
        typer.Option(
            min=1, max=10_000, help="How many times to kill: 12, or none with --partitions."
        ),
    ] = None,
    partitions: Annotated[
        int,
        typer.Option(
            min=0, max=10_000, help="How many times to black-hole connections. Implies --cluster."
        ),
    ] = 0,
    cluster: Annotated[
        bool,
        typer.Option(
            "--cluster",
            help="Start PostgreSQL, two gateways and two table processes, and strike the latter.",
        ),
    ] = False,
    seed: Annotated[int, typer.Option(help="Sets the order of the victims.")] = 0,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder in which to keep the logs and the data."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Kill, freeze and partition a stack of its own under load, then look for losses."""
    if data and data.is_dir() and any(data.iterdir()):
        raise CommandError(f"{data} is not empty. Chaos runs only in a new folder.")
    cluster = cluster or partitions > 0
    kills_wanted = kills or (0 if partitions else _KILLS)
    say = console(stderr=as_json).print

    async def run(folder: Path) -> tuple[FaultCounts, ChaosFindings]:
        cancel_on_signal()
        return await run_chaos(
            folder, kills_wanted, cluster=cluster, partitions=partitions, seed=seed, say=say
        )

    with TemporaryDirectory(prefix="cardhall-chaos-") as scratch:
        try:
            counts, found = asyncio.run(run(data or Path(scratch)))
        except asyncio.CancelledError:
            sys.exit(EXIT_INTERRUPTED)

    report: dict[str, object] = {"kills": counts.kills, "freezes": counts.freezes}
    report["partitions"] = counts.partitions
    say(f"\n{counts.kills:,} kills, {counts.freezes:,} freezes, {counts.partitions:,} partitions.")
    say(f"{found.acked:,} commands acknowledged, {found.lost:,} lost.")
    say(f"{found.timed_out:,} moves made for a present player.")
    say(f"{found.verified:,} of {found.hands:,} hands verified.")
    say(f"The ledger {'balances' if found.balanced else 'does not balance'}.")
    if cluster:
        report["takeover_s"] = slowest_s = round(max(counts.takeovers_s, default=0), 2)
        report["takeovers_s"] = [round(each, 2) for each in counts.takeovers_s]
        if counts.takeovers_s:
            say(f"The slowest takeover took {slowest_s} s.")
    else:
        report["wipes"] = counts.wipes
    for failure in found.failures:
        say(f"FAILED: {failure}", style="red")
    if as_json:
        print_json(report | asdict(found))
    if found.failures:
        sys.exit(EXIT_CHECK_FAILED)
