"""`cardhall move`: from SQLite to PostgreSQL."""

import asyncio

from cardhall.backup.restoring import move_to_postgres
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
def move(
    data: StoredDataOption = None,
    database_url: DatabaseUrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move a stopped stack's SQLite files into an empty PostgreSQL database."""
    stores = find_stores(config, data=data, database_url=database_url)
    folder = stores["table"].data
    old_files = asyncio.run(move_to_postgres(folder, stores))
    say = console(stderr=as_json).print
    say("The data is in PostgreSQL. Start the services with that database_url and the same keys.")
    say(f"The SQLite files are now in {old_files}.")
    if as_json:
        print_json({"old_files": str(old_files)})
