"""Programs that share one virtual loop, and stall or die alone.

Within a program, callbacks run in order, as asyncio promises. Between programs the seed decides
the order, through the time that each message and commit takes and through stalls.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import Context, ContextVar
from typing import Any

from cardhall.runtime.rpc.local_network import Node
from cardhall.sim.virtual import VirtualLoop

#: Far more than any run takes. Past it, something is spinning.
_TURNS_MAX = 1_000_000

running_program: ContextVar["Program | None"] = ContextVar("running_program", default=None)


class Livelock(Exception):
    """The loop keeps turning, and the run does not end."""


class Program(Node):
    """A simulated process: one run of a service or a client, from its start to its death."""

    def __init__(self, name: str) -> None:
        context = Context()
        context.run(running_program.set, self)
        super().__init__(context)
        self.name = name
        #: A dead program's tasks still unwind, but nothing that they do gets out.
        self.alive = True
        self.died = asyncio.Event()
        #: While it is stalled, the callbacks that it would have run.
        self.held: list[asyncio.Handle] | None = None

    def stall(self, seconds: float) -> None:
        if self.alive and self.held is None:
            self.held = []
            after(seconds, self._resume)

    def kill(self) -> None:
        self.alive, self.server = False, None
        self._resume()
        self.died.set()

    def _resume(self) -> None:
        loop = asyncio.get_running_loop()
        assert isinstance(loop, SharedLoop)
        held, self.held = self.held, None
        loop.release(held or [])


def after(seconds: float, happen: Callable[..., object], *arguments: Any) -> None:
    """Has something happen outside all programs, so that no stall holds it up."""
    asyncio.get_running_loop().call_later(seconds, happen, *arguments, context=Context())


class _RunQueue(deque[asyncio.Handle]):
    def append(self, handle: Any) -> None:
        program = handle._context.get(running_program)
        if program is None or program.held is None:
            super().append(handle)
        else:
            program.held.append(handle)


class SharedLoop(VirtualLoop):
    """A virtual loop that holds back a stalled program's callbacks, and detects livelock."""

    def __init__(self) -> None:
        super().__init__()
        self._ready = _RunQueue()
        self._turns = 0

    def release(self, handles: list[asyncio.Handle]) -> None:
        self._ready.extend(handles)

    def select(self, timeout_s: float | None) -> list[object]:
        self._turns += 1
        if self._turns == _TURNS_MAX:
            raise Livelock(f"the run has not ended after {_TURNS_MAX:,} turns of the loop")
        return super().select(timeout_s)
