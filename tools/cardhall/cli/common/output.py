"""Commands' output: exit codes, errors, JSON, progress, and consoles that interpret no markup."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.console import Console

EXIT_CHECK_FAILED = 1
EXIT_BAD_USAGE = 2
EXIT_INTERRUPTED = 130

_PLAIN_PROGRESS_EVERY_S = 5


class CommandError(Exception):
    """Bad usage or unreadable input: printed as one line, with exit code 2."""


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(help=summary, add_completion=False, pretty_exceptions_enable=False)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console  # slow to import, and a service has no need of it

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(report: Mapping[str, object]) -> None:
    print(json.dumps(report), flush=True)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """On standard error: one live line in a terminal, and otherwise a line every few seconds."""
    errors = console(stderr=True)
    if errors.is_terminal:
        with errors.status("Reading") as status:
            yield status.update
        return
    due = time.monotonic() + _PLAIN_PROGRESS_EVERY_S

    def show(line: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PLAIN_PROGRESS_EVERY_S
            errors.print(line)

    yield show


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {re.sub('(?<!e)y$', 'ie', noun)}s"
