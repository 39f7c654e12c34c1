"""File locks on a data folder. The system releases one when its holder dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cardhall.runtime.settings import SettingsError


class InUse(SettingsError):
    """Another process holds the lock."""


@contextmanager
def hold_lock(data: Path, name: str) -> Iterator[None]:
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (data / f"{name}.lock").open("a")
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise SettingsError(f"cannot use {data} as the data folder: {cause}") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message = f"the data folder {data} is in use by a running {name}."
            raise InUse(f"{message} Stop that, or choose another folder.") from None
        yield
