"""`cardhall bench`"""

import asyncio
import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer
import uvloop
from rich.table import Table

from cardhall.bench.run import Load, run
from cardhall.bench.tables import Stalled
from cardhall.bench.window import Report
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

#: The players do not renew their tokens, which last an hour.
_SECONDS_MAX = 1_500


@app.command()
def bench(
    tables: Annotated[int, typer.Option(min=1, max=10_000, help="Tables of two players.")] = 100,
    seconds: Annotated[
        float, typer.Option(min=0.1, max=_SECONDS_MAX, help="How long to measure.")
    ] = 10,
    pace: Annotated[
        int,
        typer.Option(
            min=0, max=60_000, metavar="MS", help="Time between a table's moves. 0 is flat out."
        ),
    ] = 0,
    pin: Annotated[
        bool, typer.Option("--pin", help="All servers on one core, the load on another.")
    ] = False,
    views: Annotated[
        bool, typer.Option("--views", help="Watch as our clients do, with views and legal moves.")
    ] = False,
    transport: Annotated[
        Literal["grpc", "websocket"], typer.Option(help="What carries the players' streams.")
    ] = "grpc",
    hint_tables: Annotated[
        int,
        typer.Option(min=0, max=1_000, help="More tables, which ask for hints without a pause."),
    ] = 0,
    history: Annotated[
        int, typer.Option(min=0, max=50_000, metavar="HANDS", help="Play this many hands first.")
    ] = 0,
    restart: Annotated[
        Literal["table", "all"] | None,
        typer.Option(help="Afterwards kill this, and time how the tables resume."),
    ] = None,
    postgres: Annotated[
        bool, typer.Option("--postgres", help="Use a temporary PostgreSQL server, not SQLite.")
    ] = False,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the stack's data here.")
    ] = None,
    gateway: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Aim at your own stack instead.")
    ] = "",
    http_gateway: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="That gateway's HTTP port, for WebSockets.")
    ] = "",
    tls: Annotated[bool, typer.Option("--tls", help="That gateway speaks TLS.")] = False,
    ca_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same, trusting this authority.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure two-player Rummy through the gateway, with every move synced."""
    if math.isnan(seconds):
        raise CommandError("--seconds must be a number")
    if gateway and (pin or restart or data):
        raise CommandError("--pin, --restart and --data need the bench's own stack, not --gateway")
    if postgres and (gateway or data):
        raise CommandError("--postgres starts a temporary stack. Leave out --gateway and --data")
    if "," in gateway:
        raise CommandError("--gateway takes one address")
    if (tls or ca_file) and not gateway:
        raise CommandError("--tls and --ca-file go with --gateway")
    if bool(http_gateway) != bool(gateway and transport == "websocket"):
        raise CommandError(
            "for WebSockets to your own stack, give all of --transport websocket, --gateway"
            " and --http-gateway"
        )
    load = Load(
        *(tables, seconds, pace, pin, views, hint_tables, history, restart or ""),
        *(gateway, tls, ca_file, transport, http_gateway, postgres),
    )
    with TemporaryDirectory(prefix="cardhall-bench-") as scratch:
        try:
            report = uvloop.run(_run(load, data or Path(scratch)))
        except asyncio.CancelledError:
            sys.exit(EXIT_INTERRUPTED)
        except Stalled as error:
            print(f"cardhall: {error}", file=sys.stderr)
            sys.exit(EXIT_CHECK_FAILED)
    if as_json:
        print_json(report)
    else:
        _show(report)
    if report["errors"]:
        sys.exit(EXIT_CHECK_FAILED)


async def _run(load: Load, data: Path) -> Report:
    cancel_on_signal()
    try:
        return await run(load, data, console(stderr=True).print)
    except ExceptionGroup as group:
        first: Exception = group
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None


def _show(report: Report) -> None:
    say = console().print
    say(
        f"\n{report['moves_per_s']:,.0f} moves/s at {report['tables']:,} tables:"
        f" {report['moves']:,} moves and {report['hands']:,} hands in {report['seconds']:g} s"
    )
    say(f"Latency  {_latencies(report)}")
    causes = ", ".join(f"{count:,} × {cause}" for cause, count in report["error_causes"].items())
    say(f"Errors   {causes or 'none'}")
    if hints := report.get("hints"):
        say(f"Hints    {hints['per_s']:,.0f}/s, {_latencies(hints)}")
    if stored := report.get("bytes_per_hand"):
        shares = ", ".join(f"{name} {size:,}" for name, size in stored.items() if size)
        say(f"Stored   {sum(stored.values()):,} bytes a hand: {shares}")
    if behind := report.get("facts_behind"):
        lags = ", ".join(f"{name} {facts:,}" for name, facts in behind.items())
        say(f"Behind   facts not yet applied at the end: {lags}")
    if "sync_ms" in report:
        say(f"Disk     {report['sync_ms']} ms a sync")
    if "restarted" in report:
        say(
            f"Restart  first move after {report['first_move_s']} s,"
            f" a move at every table after {report['all_resumed_s']} s"
        )
    rows = {**report["processes"], "all servers": report} if report["rss_mb"] else {}
    say()
    table = Table("Process", box=None, pad_edge=False)
    for heading in ("CPU µs/move", "Cores", "MB"):
        table.add_column(heading, justify="right")
    for name, used in {**rows, "load generator": report["load_generator"]}.items():
        per_move = f"{used['cpu_us_per_move']:,.0f}" if report["moves"] else "-"
        table.add_row(name, per_move, f"{used['cores']:.2f}", f"{used['rss_mb']:,.0f}")
    say(table)
    if report["load_generator_is_limit"]:
        say("\nThe load generator's core was full: the stack may be faster than this.")


def _latencies(figures: Report) -> str:
    if figures["p50_ms"] is None:
        return "nothing to time"
    names = {"p50": "p50", "p90": "p90", "p99": "p99", "p99.9": "p999", "max": "max"}
    return ", ".join(f"{name} {figures[f'{key}_ms']:,.1f} ms" for name, key in names.items())
