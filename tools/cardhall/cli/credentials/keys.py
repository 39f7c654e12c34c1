"""`cardhall keys`: the public keys that seal hands, and their rotation."""

from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Literal

import typer

from cardhall.api.table.v1.events_pb2 import SealKey
from cardhall.audit.data_source import DataSource
from cardhall.audit.formats.plain_json import iso_time
from cardhall.cli.common import source
from cardhall.cli.common.options import DEFAULT_DATA, JsonOption
from cardhall.cli.common.output import CommandError, console, new_app, print_json
from cardhall.cli.common.source import SourceOptions
from cardhall.eventlog.fairness import key_id
from cardhall.runtime.db.migrations import sqlite_path
from cardhall.runtime.world import World
from cardhall.table.keyring import make_key, read_keys

app = new_app()


@app.command()
def keys(
    action: Annotated[
        Literal["list", "rotate"],
        typer.Argument(help="`rotate` first makes a new key. Older seals still verify."),
    ] = "list",
    secrets: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="CARDHALL_SECRETS",
            help="The table service's secrets, if they are not in the data folder.",
        ),
    ] = None,
    data: source.Data = None,
    database_url: source.DatabaseUrl = "",
    gateway: source.Gateway = "",
    tls: source.Tls = False,
    ca_file: source.CaFile = None,
    as_json: JsonOption = False,
) -> None:
    """Print the public keys with their dates. Save the output for `audit verify --key`."""
    folder, remote = secrets or (data or DEFAULT_DATA) / "secrets", bool(gateway or database_url)
    own = [] if remote else [key.public for key in read_keys(folder)]
    if action == "rotate":
        if not own:
            raise CommandError(
                "keys are rotated where they are kept: give --data or --secrets of a stack that "
                "has run, and neither --gateway nor --database-url"
            )
        own.append(make_key(folder, World()).public)
        console(stderr=True).print(f"Made key {own[-1].id}. Tables sign with it within seconds.")
    # The database also knows keys whose private halves are gone, and not yet one just made.
    published = []
    if not own or (sqlite_path(data or DEFAULT_DATA, "table").exists() and (data or not secrets)):
        published = SourceOptions(data, database_url, gateway, "", tls, ca_file).read(
            DataSource.keys
        )
    known = {key.public_key: key for key in [*published, *own]}
    _print(sorted(known.values(), key=lambda key: key.created_ms), as_json)


def _print(keys: list[SealKey], as_json: bool) -> None:
    untils = [iso_time(key.created_ms) for key in keys[1:]]
    rows = [
        {
            "id": key_id(key.public_key),
            "public_key": key.public_key.hex(),
            "since": iso_time(key.created_ms),
            "until": until,
        }
        for key, until in zip_longest(keys, untils)
    ]
    if as_json:
        print_json({"keys": rows})
        return
    print(f"{'Id':<18}{'Signs since':<22}{'Until':<22}Ed25519 public key")
    for row in rows:
        print(f"{row['id']:<18}{row['since']:<22}{row['until'] or 'now':<22}{row['public_key']}")
