"""`cardhall bots`: bots that fill empty seats at a running stack."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from cardhall.bots.fill_seats import BOTS_MAX, SESSIONS_FOLDER, WAIT_MS, fill_seats
from cardhall.bots.runner import HUMAN_PAUSE_S
from cardhall.cli.common.options import CaFileOption, TlsOption
from cardhall.cli.common.output import CommandError, new_app
from cardhall.cli.common.process import cancel_on_signal
from cardhall.cli.common.reachability import check_reachable
from cardhall.client import dial
from cardhall.runtime.settings import read_text
from cardhall.runtime.world import World
from cardhall.stack.discovery import find_local_stack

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
    bot_key_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            envvar="CARDHALL_BOT_KEY_FILE",
            help="A copy of the stack's secret bot-key. Not needed beside `cardhall up`.",
        ),
    ] = None,
    sessions: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the bots' accounts are kept between runs."),
    ] = None,
) -> None:
    """Fill empty seats: bots join players who allow it, until you stop them with Ctrl-C."""
    given_key = read_text(bot_key_file).strip() if bot_key_file else ""
    if bot_key_file and not given_key:
        raise CommandError(f"{bot_key_file} is empty. Copy bot-key from the stack's secrets.")

    async def run() -> None:
        cancel_on_signal()
        async with dial(gateway, tls=tls, ca_file=ca_file) as channel:
            await check_reachable(channel, gateway)
            local = find_local_stack(gateway.strip())
            bot_key = given_key or (local.bot_key if local else "")
            if not bot_key:
                print("Without --bot-key-file, these bots are not refilled.", file=sys.stderr)
            folder = sessions or (local.data / SESSIONS_FOLDER if local else _own_folder(gateway))
            print(f"ready: bots join players at {gateway}", flush=True)
            pause_s = HUMAN_PAUSE_S if pauses else None
            await fill_seats(
                channel,
                World(),
                bots_max=bots_max,
                wait_ms=wait_ms,
                pause_s=pause_s,
                bot_key=bot_key,
                sessions_folder=folder,
            )

    with suppress(asyncio.CancelledError):
        asyncio.run(run())


def _own_folder(gateway: str) -> Path | None:
    """A folder for this gateway in the user's state folder, if that can be written."""
    with suppress(OSError, RuntimeError):
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        folder = state / "cardhall" / SESSIONS_FOLDER / quote(gateway.strip(), safe="")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder
    print("Without --sessions, these bots lose their seats at a restart.", file=sys.stderr)
    return None
