"""`cardhall bots`: bots that fill empty seats at a running stack."""

import asyncio
from contextlib import suppress
from typing import Annotated

import typer

from cardhall.bots.fill_seats import BOTS_MAX, WAIT_MS, fill_seats
from cardhall.bots.runner import HUMAN_PAUSE_S
from cardhall.cli.common.options import CaFileOption, TlsOption
from cardhall.cli.common.output import new_app
from cardhall.cli.common.process import cancel_on_signal
from cardhall.cli.common.reachability import check_reachable
from cardhall.client import dial
from cardhall.runtime.world import World

app = new_app()


@app.command()
def bots(
    gateway: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where.")] = "127.0.0.1:7350",
    tls: TlsOption = False,
    ca_file: CaFileOption = None,
    bots_max: Annotated[
        int, typer.Option("--max", min=1, max=1000, help="The most bots at tables at once.")
    ] = BOTS_MAX,
    wait_ms: Annotated[
        int, typer.Option(min=0, help="How long people get to fill a table first.")
    ] = WAIT_MS,
    pauses: Annotated[bool, typer.Option(help="Take a moment over each move.")] = True,
) -> None:
    """Fill empty seats: bots join players who allow it, until you stop them with Ctrl-C."""

    async def run() -> None:
        cancel_on_signal()
        async with dial(gateway, tls=tls, ca_file=ca_file) as channel:
            await check_reachable(channel, gateway)
            print(f"ready: bots join players at {gateway}", flush=True)
            pause_s = HUMAN_PAUSE_S if pauses else None
            await fill_seats(channel, World(), bots_max=bots_max, wait_ms=wait_ms, pause_s=pause_s)

    with suppress(asyncio.CancelledError):
        asyncio.run(run())
