"""When a table may move. Its two players share one Pacer."""

import asyncio
import math
from collections.abc import Callable
from time import perf_counter


class Pacer:
    """Schedules one table's moves. It allows none until `allow` is called."""

    def __init__(self) -> None:
        self._moves_left: float = 0
        self._pace_s = self._due_s = 0.0
        self._waiting: Callable[[float], None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        #: When the latest move was acknowledged.
        self.moved_at_s = 0.0

    @property
    def at_rest(self) -> bool:
        """All that it was allowed is acknowledged, and a player waits to make the next move."""
        return self._waiting is not None and not self._moves_left

    def allow(self, moves: float = math.inf, pace_s: float = 0, first_at_s: float = 0) -> None:
        """With a pace, the moves are due at fixed times, however late the ones before were."""
        self._moves_left, self._pace_s, self._due_s = moves, pace_s, first_at_s
        if self._waiting:
            self.ask(self._waiting)

    def ask(self, move: Callable[[float], None]) -> None:
        """Calls `move` when it may be made, with the time from which its latency counts."""
        self.forget()
        self._waiting = move
        if not self._moves_left:
            return
        if self._pace_s and (wait_s := self._due_s - perf_counter()) > 0:
            self._timer = asyncio.get_running_loop().call_later(wait_s, self._release)
        else:
            self._release()

    def forget(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._waiting = self._timer = None

    def overdue_s(self, now_s: float) -> list[float]:
        """How late the moves are that should have been sent by now."""
        if not self._pace_s or self._due_s > now_s:
            return []
        late_s = now_s - self._due_s
        return [late_s - n * self._pace_s for n in range(1 + int(late_s / self._pace_s))]

    def _release(self) -> None:
        move, self._waiting, self._timer = self._waiting, None, None
        assert move
        since_s = perf_counter()
        if self._pace_s:
            since_s = min(since_s, self._due_s)  # a timer may fire a little early
            self._due_s += self._pace_s
        self._moves_left -= 1
        move(since_s)
