"""Reads the checkpoints and leaves that an auditor has saved, however an editor has saved them."""

import json
from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import NamedTuple

from cardhall.audit.failures import Unreadable
from cardhall.publiclog.checkpoints import (
    NOTE_CHARACTERS_MAX,
    BadCheckpoint,
    Checkpoint,
    parse_note,
)

_LINES_MAX = 1_000
_ADVICE = "Save what `cardhall audit checkpoint` prints."


class SavedCheckpoint(NamedTuple):
    """A signed note from a file. Its signature has not been checked."""

    path: Path
    note: str
    checkpoint: Checkpoint

    @classmethod
    def read(cls, path: Path) -> "SavedCheckpoint":
        lines = read_lines(path)
        try:
            if lines[0].startswith("{"):
                lines = str(json.loads("".join(lines))["note"]).replace("\n\n", "\n").splitlines()
            note = note_of(lines)
            return cls(path, note, parse_note(note))
        except BadCheckpoint as error:
            raise Unreadable(f"{path} is no checkpoint: {error}. {_ADVICE}") from None
        except (ValueError, KeyError, RecursionError):
            raise Unreadable(f"{path} is JSON, but no checkpoint. {_ADVICE}") from None


def note_of(lines: list[str]) -> str:
    """Puts back the blank line, and each signature's dash, which Windows' code pages garble.

    Neither is signed.
    """
    signatures = [f"— {' '.join(line.split()[-2:])}" for line in lines[3:]]
    return "\n".join([*lines[:3], "", *signatures, ""])


def read_lines(path: Path) -> list[str]:
    """The lines of a note or a proof that are not blank, trimmed."""
    lines = []
    for _, line in _numbered_lines(path):
        lines.append(line)
        if len(lines) > _LINES_MAX:
            raise Unreadable(f"{path} has over {_LINES_MAX:,} lines: no checkpoint or proof has")
    if not lines:
        raise Unreadable(f"{path} is empty")
    return lines


def read_leaves(path: Path) -> Iterator[bytes]:
    """What `audit checkpoint --leaves` printed, a line at a time."""
    for number, line in _numbered_lines(path):
        try:
            yield b64decode(line, validate=True)
        except ValueError:
            raise Unreadable(
                f"line {number:,} of {path} is no leaf in base64. "
                "Save what `cardhall audit checkpoint --leaves` prints."
            ) from None


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.peek(4)[:4])
            with TextIOWrapper(file, encoding, errors="replace") as text:
                lines = iter(partial(text.readline, NOTE_CHARACTERS_MAX), "")
                for number, line in enumerate(lines, 1):
                    if trimmed := line.lstrip("\ufeff").strip():
                        yield number, trimmed
    except OSError as error:
        raise Unreadable(f"cannot read {path}: {error.strerror}") from None
