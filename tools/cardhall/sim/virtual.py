"""An event loop whose clock jumps to the next timer, and a world that a seed decides."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Coroutine
from random import Random
from typing import Any, TypeVar

from cardhall.runtime.db.database import Database, DatabaseUnavailable
from cardhall.runtime.db.migrations import sqlite_path
from cardhall.runtime.db.sqlite import SqliteDatabase
from cardhall.runtime.db.sqlite_connection import SqliteConnection, connect, outages_reported
from cardhall.runtime.settings import ServiceSettings
from cardhall.runtime.wall_clock import WallClock
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack

T = TypeVar("T")

#: Monday 5 January 2026, 12:00 UTC.
START_MS = 1_767_614_400_000


class VirtualLoop(asyncio.BaseEventLoop):
    """An event loop on a virtual clock. It has no selector, so opening a socket fails at once."""

    def __init__(self) -> None:
        super().__init__()
        self._now_s = 0.0
        self._selector = self
        self._clock_resolution = 1e-6
        self._own_thread = threading.get_ident()
        self._woken_by_thread = False

    def time(self) -> float:
        return self._now_s

    def select(self, timeout_s: float | None) -> list[object]:
        if self._woken_by_thread:
            self._woken_by_thread = False
            raise RuntimeError("a thread woke the virtual loop: give the code a VirtualWorld")
        if timeout_s is None:
            raise RuntimeError("every task is waiting, and no timer is set")
        # Each turn of the loop takes a moment, so that a wait for "now" still moves time on.
        self._now_s += max(timeout_s, 1e-6)
        return []

    def _process_events(self, events: list[object]) -> None:
        """There are none."""

    def _write_to_self(self) -> None:
        """A thread's timing is not the seed's to decide, so its use stops the run."""
        if threading.get_ident() != self._own_thread:
            self._woken_by_thread = True

    def run_in_executor(self, *arguments: Any) -> Any:  # type: ignore[override]
        raise RuntimeError("the simulator has no threads: use World.offload")


def run_virtually(main: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(main)


class ThreadlessConnection(SqliteConnection):
    """A SQLite connection that runs on the loop, then yields where a thread hop would."""

    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._raw: sqlite3.Connection | None = None

    @property
    def raw(self) -> sqlite3.Connection:
        if self._raw is None:
            raise DatabaseUnavailable("the database is closed")
        return self._raw

    async def open(self) -> None:
        with outages_reported():
            self._raw = connect(self._uri)

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with outages_reported():
            result = work(self.raw)
        await asyncio.sleep(0)
        return result

    async def close(self) -> None:
        if self._raw:
            self._raw.close()
        self._raw = None


class VirtualWorld(World):
    """The virtual loop's clock, seeded randomness and no threads."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        #: Change it to make a jump that is followed at once, like one that has lasted.
        self.clock_offset_ms = START_MS
        #: Change it to step the wall clock alone.
        self.wall_error_ms = 0

    def wall_ms(self) -> int:
        return self.monotonic_ms() + self.wall_error_ms

    def monotonic_ms(self) -> int:
        return self.clock_offset_ms + round(asyncio.get_running_loop().time() * 1000)

    def restart_clock(self) -> None:
        """As a process that starts, takes the wall clock as it finds it."""
        self._wall_clock = WallClock()
        self.now_ms()

    def random_bytes(self, count: int) -> bytes:
        return self.random.randbytes(count)

    async def offload(self, work: Callable[[], T]) -> T:
        return work()

    def sqlite_connection(self, uri: str, *, read_only: bool) -> SqliteConnection:
        return ThreadlessConnection(uri)


class VirtualStack(InProcessStack):
    """An InProcessStack for the virtual loop, on real SQLite files that are never synced."""

    async def open_database(self, service: str, settings: ServiceSettings) -> Database:
        settings.data.mkdir(parents=True, exist_ok=True)
        path = sqlite_path(settings.data, service)
        return await SqliteDatabase(path, self.world).open(synced=False)
