"""What all commands share: exit codes, `--json`, and consoles that keep users' text as text."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

EXIT_CHECK_FAILED = 1
EXIT_BAD_USAGE = 2

DEFAULT_DATA = Path("cardhall-data")

JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object; progress goes to standard error.")
]
DataOption = Annotated[
    Path, typer.Option("--data", metavar="DIR", help="The folder that holds all a stack stores.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="CARDHALL_CONFIG", help="Settings in TOML."),
]


class CommandError(Exception):
    """Bad usage or unreadable input: printed as one line, with exit code 2."""


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(help=summary, add_completion=False, pretty_exceptions_enable=False)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(report: Mapping[str, object]) -> None:
    print(json.dumps(report), flush=True)
