"""Keeps bots' refresh tokens in a file, so that they take up their seats after a restart."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

import structlog

from cardhall.runtime.process.locks import InUse, hold_lock
from cardhall.runtime.secrets import create_private_file

log = structlog.get_logger()


class SavedSessions:
    """A list of refresh tokens, one a line. Without a path, it is only in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self.tokens = path.read_text(errors="replace").split() if path and path.exists() else []

    def add(self, token: str) -> None:
        self.tokens.append(token)
        self._save()

    def remove(self, token: str) -> None:
        self.tokens.remove(token)
        self._save()

    def _save(self) -> None:
        if not self._path:
            return
        draft = self._path.with_suffix(".new")
        try:
            draft.unlink(missing_ok=True)
            create_private_file(draft, "".join(f"{token}\n" for token in self.tokens).encode())
            draft.replace(self._path)
        except OSError as error:
            log.warning("cannot save the bots' sessions", cause=str(error))


@contextmanager
def open_sessions(folder: Path | None, bot_key: str) -> Iterator[SavedSessions]:
    """Locks the first file that no other process uses. Each bot key has files of its own."""
    if folder is None:
        yield SavedSessions()
        return
    prefix = sha256(bot_key.encode()).hexdigest()[:8]
    with ExitStack() as held:
        for number in count(1):
            name = f"sessions-{prefix}-{number}"
            with suppress(InUse):
                held.enter_context(hold_lock(folder, name))
                break
        yield SavedSessions(folder / name)
