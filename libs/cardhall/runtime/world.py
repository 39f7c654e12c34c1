"""The clock, randomness and threads, which the simulator replaces.

Waiting needs no stand-in: `asyncio.sleep` and `asyncio.timeout` follow the loop's own clock.
"""

import asyncio
import os
import threading
import time
from base64 import b32encode
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from typing import TypeVar

from cardhall.runtime.db.sqlite_connection import SqliteConnection, ThreadedConnection
from cardhall.runtime.wall_clock import WallClock

T = TypeVar("T")

#: Linux's plain monotonic clock stops while the machine sleeps, so waking would look like a step.
_MONOTONIC = getattr(time, "CLOCK_BOOTTIME", None)


class World:
    """The real clock, randomness and threads."""

    def now_ms(self) -> int:
        """The wall clock. It jumps, either way, only after a step has lasted."""
        return self._wall_clock.read(self.wall_ms(), self.monotonic_ms())

    def wall_ms(self) -> int:
        """The system's clock, unguarded."""
        return time.time_ns() // 1_000_000

    def monotonic_ms(self) -> int:
        now_ns = time.monotonic_ns() if _MONOTONIC is None else time.clock_gettime_ns(_MONOTONIC)
        return now_ns // 1_000_000

    async def watch_clock(self) -> None:
        """Reads the clock each second, so that an idle process knows how long a step has lasted."""
        while True:
            self.now_ms()
            await asyncio.sleep(1)

    @cached_property
    def _wall_clock(self) -> WallClock:
        return WallClock()

    def random_bytes(self, count: int) -> bytes:
        return os.urandom(count)

    def new_id(self, prefix: str) -> str:
        """An unguessable id such as `t_k3vq7d2mxa5bnw4e`, safe in subjects and file names."""
        return f"{prefix}_{b32encode(self.random_bytes(10)).decode().lower()}"

    async def offload(self, work: Callable[[], T]) -> T:
        """Runs blocking work in a thread of its own. Call it through a `ThreadPool`, for bounds.

        The thread is a daemon, so work that hangs cannot keep the process from ending.
        """
        future = Future[T]()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return await asyncio.wrap_future(future)

    def sqlite_connection(self, uri: str, *, read_only: bool) -> SqliteConnection:
        """A connection that is not open yet."""
        return ThreadedConnection(uri, read_only=read_only)
