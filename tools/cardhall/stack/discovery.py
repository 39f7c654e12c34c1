"""Finds the folders of a stack that this user runs on this machine, from its gateway's address.

Each running stack leaves a note of two paths, and no secret, in a folder that only its user can
write. A stack's lock tells whether a note is current.
"""

import json
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cardhall.runtime.secrets import BOT_KEY
from cardhall.runtime.settings import is_loopback, split_address
from cardhall.stack.stack_file import running_stack


class StackFolders(NamedTuple):
    """Where a local stack keeps its data and its secrets."""

    data: Path
    secrets: Path

    @property
    def bot_key(self) -> str:
        """Empty if there is none."""
        with suppress(OSError):
            return (self.secrets / BOT_KEY).read_text(encoding="utf-8-sig").strip()
        return ""


@contextmanager
def discoverable(gateway: str, folders: StackFolders) -> Iterator[None]:
    note = None
    with suppress(OSError):  # commands can still be given the key
        note = _note_of(gateway)
        note.write_text(json.dumps([str(folder.resolve()) for folder in folders]))
    try:
        yield
    finally:
        if note:
            note.unlink(missing_ok=True)


def find_local_stack(gateway: str) -> StackFolders | None:
    with suppress(OSError, ValueError, TypeError):
        if is_loopback(gateway):
            folders = StackFolders(*map(Path, json.loads(_note_of(gateway).read_text())))
            running = running_stack(folders.data)
            if running and running["gateway"] == gateway.replace("localhost", "127.0.0.1"):
                return folders
    return None


def _note_of(gateway: str) -> Path:
    folder = Path(tempfile.gettempdir()) / f"cardhall-stacks-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(f"others can write to {folder}")
    return folder / str(split_address(gateway)[1])
