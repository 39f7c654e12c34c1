"""Retries with exponential backoff and jitter."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc import unavailable
from cardhall.runtime.world import World

T = TypeVar("T")

ATTEMPT_TIMEOUT_S = 10
_FIRST_WAIT_S = 0.05
_LONGEST_WAIT_S = 2.0


def is_transient(refused: Refused) -> bool:
    """Whether the same request may well succeed a little later."""
    return refused.uncertain or refused.reason in (
        Reason.REASON_RATE_LIMITED,
        Reason.REASON_OVERLOADED,
        Reason.REASON_TOO_SLOW,
    )


class Backoff:
    """Exponential backoff, with jitter so that clients do not all reconnect at once."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._ceiling_s = _FIRST_WAIT_S

    def reset(self) -> None:
        self._ceiling_s = _FIRST_WAIT_S

    def next_wait_s(self, refused: Refused) -> float:
        wait_s = self._ceiling_s * (0.5 + self._world.random_bytes(1)[0] / 512)
        self._ceiling_s = min(2 * self._ceiling_s, _LONGEST_WAIT_S)
        return wait_s + refused.retry_after_ms / 1000


class RetryPolicy:
    """Retries transient failures for up to `patience_s`, with a timeout on each attempt."""

    def __init__(self, world: World, patience_s: float) -> None:
        self._world = world
        self.seconds = patience_s

    async def retry(
        self,
        attempt: Callable[[], Awaitable[T]],
        pause: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> T:
        """Repeats an attempt that is safe to repeat. No new one starts after the time is up."""
        clock = asyncio.get_running_loop().time
        give_up_at, backoff = clock() + self.seconds, Backoff(self._world)
        uncertain: Refused | None = None
        while True:
            try:
                async with asyncio.timeout(ATTEMPT_TIMEOUT_S):
                    return await attempt()
            except TimeoutError:
                refused = unavailable("the server")
            except Refused as error:
                if not is_transient(error):
                    raise
                refused = error
            # A later "too many requests" does not say that an earlier attempt had no effect.
            uncertain = refused if refused.uncertain else uncertain
            wait_s = backoff.next_wait_s(refused)
            if clock() + wait_s >= give_up_at:
                raise uncertain or refused
            await pause(wait_s)
