"""`cardhall audit checkpoint`: prints the public log's newest signed note, or its leaves."""

import asyncio
import sys
from base64 import b64encode
from pathlib import Path
from typing import Annotated

import typer

from cardhall.api.table.v1.public_log_pb2 import GetCheckpointRequest, GetCheckpointResponse
from cardhall.audit.checkpoints.history import stored_leaves
from cardhall.audit.checkpoints.period import checkpoint_json
from cardhall.audit.data_source import DataSource
from cardhall.characters import printable
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import CommandError, console, print_json
from cardhall.cli.common.source import SourceOptions, plain_errors
from cardhall.publiclog.checkpoints import BadCheckpoint, Checkpoint, parse_note
from cardhall.publiclog.tree import TreeHasher


def checkpoint(
    where: SourceOptions,
    leaves: Annotated[
        bool, typer.Option("--leaves", help="Print each leaf instead, in base64, one a line.")
    ] = False,
    secrets: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A stopped stack's keys, if not in its data folder."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Print the public log's newest signed checkpoint. Keep it, and verify against it later."""
    cover_stopped_stack(where, secrets)

    async def show(source: DataSource) -> None:
        answer, newest = await newest_checkpoint(source)
        fields = checkpoint_json(newest) | {
            "note": answer.checkpoint,
            "verifier_key": answer.verifier_key,
        }
        if leaves:
            await _print_leaves(source, newest, fields if as_json else None)
        elif as_json:
            print_json(fields)
        else:  # a note is UTF-8 in every locale
            sys.stdout.buffer.write(answer.checkpoint.encode())
            sys.stdout.buffer.flush()

    where.read(show)


def cover_stopped_stack(where: SourceOptions, secrets: Path | None = None) -> None:
    """Adds to the log what a stopped stack had not yet, or says on stderr why it cannot."""
    if where.gateway:
        return
    from cardhall.stack.offline_checkpoint import update_stopped_log  # slow to import

    data, url = where.databases()
    with plain_errors():
        uncovered = asyncio.run(update_stopped_log(data, secrets, url))
    if uncovered:
        console(stderr=True).print(printable(uncovered), style="yellow")


async def newest_checkpoint(source: DataSource) -> tuple[GetCheckpointResponse, Checkpoint]:
    answer = await source.public_log.get_checkpoint(GetCheckpointRequest())
    try:
        return answer, parse_note(answer.checkpoint)
    except BadCheckpoint as error:
        raise CommandError(f"the public log's checkpoint is malformed: {error}") from error


async def _print_leaves(
    source: DataSource, newest: Checkpoint, fields: dict[str, object] | None
) -> None:
    hasher, listed = TreeHasher(), list[str]()
    async for leaf in stored_leaves(source, newest.size):
        hasher.append(leaf)
        (listed.append if fields else print)(b64encode(leaf).decode())
    if hasher.root() != newest.root:
        raise CommandError("the public log is damaged: its leaves do not give its checkpoint")
    if fields:
        print_json(fields | {"leaves": listed})
