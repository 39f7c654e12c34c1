"""Kills and freezes of any process of a stack."""

import asyncio
import shutil
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from cardhall.chaos.bot_load import STUCK_S, BotLoad, Stuck
from cardhall.stack.plan import LocalStack
from cardhall.stack.processes import NATS, is_ready

#: On both sides of the few seconds after which services give a silent peer up.
_FROZEN_S = (0.5, 6.0)
_POLL_S = 0.1


@dataclass
class FaultCounts:
    """How many faults a run injected, and how long each takeover took."""

    kills: int = 0
    freezes: int = 0
    partitions: int = 0
    #: Times that nats-server lost all its data.
    wipes: int = 0
    takeovers_s: list[float] = field(default_factory=list)


async def until_ready(stack: LocalStack, name: str) -> None:
    until_s = time.monotonic() + STUCK_S
    while name != NATS and not await is_ready(stack.endpoints[name]):
        if time.monotonic() > until_s:
            raise Stuck(f"{name} was not ready again within {STUCK_S} s")
        await asyncio.sleep(_POLL_S)


def _in_rounds(names: Sequence[str], random: Random) -> Iterator[str]:
    """Shuffled rounds, so that each name comes once before any comes again."""
    while True:
        yield from random.sample(names, len(names))


class ProcessFaults:
    """Kills and freezes a stack's processes in turn, and deletes the data of NATS."""

    def __init__(
        self,
        stack: LocalStack,
        load: BotLoad,
        fault_counts: FaultCounts,
        seed: int,
        say: Callable[[str], None],
    ) -> None:
        assert stack.supervisor
        self._stack = stack
        self._supervisor = stack.supervisor
        self._load = load
        self._counts = fault_counts
        self._say = say
        self._random = Random(seed)
        self._to_kill = _in_rounds(list(self._supervisor.children), self._random)
        self._to_freeze = _in_rounds(list(self._supervisor.children), self._random)
        self._wipe_next = True

    async def inject(self) -> None:
        """One kill. Every second time, another process is frozen across it."""
        await self._load.wait_for_commands()
        victim = next(self._to_kill)
        faults = [self._kill(victim, self._random.uniform(0, 0.3))]
        if self._counts.kills % 2:
            other = next(name for name in self._to_freeze if name != victim)
            faults.append(self._freeze(other, self._random.uniform(*_FROZEN_S)))
        await asyncio.gather(*faults)
        await until_ready(self._stack, victim)

    async def _kill(self, name: str, after_s: float) -> None:
        await asyncio.sleep(after_s)
        await self._supervisor.stop([name], signal.SIGKILL)
        self._counts.kills += 1
        self._say(f"killed {name}")
        if name == NATS:
            if self._wipe_next:
                shutil.rmtree(self._stack.data / "nats", ignore_errors=True)
                self._counts.wipes += 1
                self._say("deleted the data of nats")
            self._wipe_next = not self._wipe_next
        self._supervisor.start(name)

    async def _freeze(self, name: str, seconds: float) -> None:
        self._supervisor.send(name, signal.SIGSTOP)
        self._counts.freezes += 1
        self._say(f"froze {name} for {seconds:.1f} s")
        try:
            await asyncio.sleep(seconds)
        finally:
            self._supervisor.send(name, signal.SIGCONT)
