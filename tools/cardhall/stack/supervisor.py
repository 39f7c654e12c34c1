"""Starts child processes, starts them again when they die, and leaves none behind."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

import structlog

log = structlog.get_logger()

STOP_S = 5
_POLL_S = 0.05
_PAUSE_FIRST_S, _PAUSE_MAX_S = 0.1, 2.0
# Has Linux signal the child when its parent dies, even by kill -9. It runs as a program of its own,
# because running Python between fork and exec is not safe beside gRPC's threads. A change of user
# would undo the tie, and so comes first.
_DIE_WITH_PARENT = """
import ctypes, os, sys
number, user = map(int, sys.argv[1:3])
if user != os.geteuid(): os.setgroups([]); os.setgid(user); os.setuid(user)
if sys.platform == "linux": ctypes.CDLL(None).prctl(1, number)
os.execv(sys.argv[3], sys.argv[3:])
"""


def dies_with_parent(
    command: Sequence[str], number: signal.Signals = signal.SIGKILL, user: int | None = None
) -> list[str]:
    """The command, made to get a signal when this process dies."""
    user = os.geteuid() if user is None else user
    return [sys.executable, "-ISc", _DIE_WITH_PARENT, str(int(number)), str(user), *command]


@dataclass
class ChildProcess:
    """A supervised command, and its restart backoff."""

    command: Sequence[str]
    environment: Mapping[str, str] | None
    process: subprocess.Popen[bytes] | None = None
    #: Whether it is started again when it dies.
    wanted: bool = False
    started_s: float = 0
    pause_s: float = _PAUSE_FIRST_S
    restart_at_s: float | None = None


class Supervisor:
    """A process supervisor, whose children die with it."""

    def __init__(self, output: IO[bytes] | None) -> None:
        """The children write to the given file, or else to this process's standard error."""
        self._output = output
        self.children: dict[str, ChildProcess] = {}

    def add(
        self, name: str, command: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> None:
        self.children[name] = ChildProcess(command, environment)
        self.start(name)

    def start(self, name: str) -> None:
        child = self.children[name]
        child.wanted = True
        if self.is_running(name):
            return
        child.started_s, child.restart_at_s = time.monotonic(), None
        # In a session of its own, Ctrl-C reaches only this process, which stops them in order.
        child.process = subprocess.Popen(
            dies_with_parent(child.command),
            env=child.environment,
            stdin=subprocess.DEVNULL,
            stdout=self._output or subprocess.DEVNULL,
            stderr=self._output,
            start_new_session=True,
        )

    def is_running(self, name: str) -> bool:
        process = self.children[name].process
        return process is not None and process.poll() is None

    def pid(self, name: str) -> int:
        process = self.children[name].process
        assert process is not None
        return process.pid

    def send(self, name: str, number: signal.Signals) -> None:
        if process := self.children[name].process:
            process.send_signal(number)

    async def stop(self, names: Iterable[str], number: signal.Signals = signal.SIGTERM) -> None:
        """They stay down until `start`. One that is slow to stop is killed."""
        names = list(names)
        for name in names:
            self.children[name].wanted = False
            self.send(name, number)
            self.send(name, signal.SIGCONT)
        until_s = time.monotonic() + STOP_S
        try:
            while any(map(self.is_running, names)) and time.monotonic() < until_s:  # noqa: ASYNC110
                await asyncio.sleep(_POLL_S)
        finally:
            self.kill(names)

    def kill(self, names: Iterable[str]) -> None:
        for name in names:
            if process := self.children[name].process:
                process.kill()
                process.wait()

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(_POLL_S)
            for name, child in self.children.items():
                if child.wanted and not self.is_running(name):
                    self._restart_when_due(name, child)

    def _restart_when_due(self, name: str, child: ChildProcess) -> None:
        now_s = time.monotonic()
        if child.restart_at_s is None:
            short_lived = now_s - child.started_s < 2 * _PAUSE_MAX_S
            child.pause_s = min(2 * child.pause_s, _PAUSE_MAX_S) if short_lived else _PAUSE_FIRST_S
            child.restart_at_s = now_s + child.pause_s
            code = child.process and child.process.returncode
            report = log.debug if self._output else log.warning
            report("a process died and will start again", process=name, code=code)
        elif now_s >= child.restart_at_s:
            self.start(name)
