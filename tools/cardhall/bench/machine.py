"""Cores, the disk, and what processes use. Processes are read from Linux's /proc."""

import os
import resource
import statistics
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from time import perf_counter
from typing import Self

from cardhall.runtime.settings import SettingsError

_SPARE_FILES = 200


class Cores:
    """One core for the servers and another for the load, or else no pinning at all."""

    def __init__(self, pin: bool) -> None:
        self._cores = sorted(os.sched_getaffinity(0)) if pin and sys.platform == "linux" else []
        if pin and len(self._cores) < 2:
            raise SettingsError("--pin needs Linux and two cores")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._cores:
            os.sched_setaffinity(0, self._cores)

    @contextmanager
    def starting_servers(self) -> Iterator[None]:
        """Processes that start meanwhile inherit the servers' core."""
        if self._cores:
            os.sched_setaffinity(0, {self._cores[0]})
        try:
            yield
        finally:
            if self._cores:
                # The last, as the second may be the first one's other hardware thread.
                os.sched_setaffinity(0, {self._cores[-1]})


def allow_connections(count: int) -> None:
    """Raises the limit on open files, which the stack inherits."""
    needed = count * 4 // 3 + _SPARE_FILES  # the gRPC port takes three quarters at most
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < needed:
        raise SettingsError(f"{count:,} players need {needed:,} open files. Raise `ulimit -Hn`.")
    if 0 <= soft < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))


def cpu_s(pid: int) -> float:
    """User and system time of all its threads."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return 0


def children_cpu_s(pid: int) -> float:
    """The same of its children, live or ended. PostgreSQL does its work in those."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            if int(fields[1]) == pid:
                ticks += int(fields[11]) + int(fields[12])
            elif int(stat.parent.name) == pid:
                ticks += int(fields[13]) + int(fields[14])
    return ticks / os.sysconf("SC_CLK_TCK")


def rss_mb(pid: int) -> float:
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
    return 0


def sync_ms(folder: Path) -> float:
    """The median time to append a page and sync it. Near 0, the folder is not on a disk."""
    times_s = []
    with TemporaryFile(dir=folder, buffering=0) as file:
        for _ in range(21):
            began_s = perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times_s.append(perf_counter() - began_s)
    return round(1000 * statistics.median(times_s), 2)
