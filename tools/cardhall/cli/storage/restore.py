"""`cardhall restore`: fills a data folder or a database from a backup."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from cardhall.backup.restoring import restore_backup
from cardhall.backup.stores import find_stores
from cardhall.cli.common.options import (
    ConfigOption,
    DatabaseUrlOption,
    JsonOption,
    StoredDataOption,
)
from cardhall.cli.common.output import console, new_app, print_json

app = new_app()


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(help="A folder that `cardhall backup` made.")],
    keys: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The keys, unless they are in place already.")
    ] = None,
    new_keys: Annotated[
        bool, typer.Option("--new-keys", help="Go on without the old keys. All sessions end.")
    ] = False,
    data: StoredDataOption = None,
    database_url: DatabaseUrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a new data folder or fill an empty database from a backup."""
    stores = find_stores(config, data=data, database_url=database_url)
    done = asyncio.run(restore_backup(backup, stores, keys, new_keys=new_keys))
    where = "PostgreSQL" if stores["table"].database_url else stores["table"].data
    say = console(stderr=as_json).print
    say(f"Restored {backup} to {where}.")
    say(f"Hands that were in play, and are voided when the stack starts: {done.live_hands:,}")
    if as_json:
        taken_ms = done.manifest.taken_ms
        print_json({"taken_ms": taken_ms, "log_id": done.log_id, "live_hands": done.live_hands})
