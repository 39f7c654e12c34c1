"""Hashes passwords with Argon2id, off the event loop and only a few at a time."""

import asyncio
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from cardhall.refusals import Reason, Refused
from cardhall.runtime.world import World

T = TypeVar("T")

PASSWORD_MIN, PASSWORD_MAX = 8, 256
_HASHING_MAX, _WAITING_MAX = 2, 64


def check_length(password: str) -> None:
    if not PASSWORD_MIN <= len(password) <= PASSWORD_MAX:
        message = f"Choose a password of {PASSWORD_MIN} to {PASSWORD_MAX} characters."
        raise Refused(Reason.REASON_INVALID_PASSWORD, message)


class Passwords:
    """Hashes and checks passwords in threads. Its queue is bounded, so a flood is refused."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._hasher = PasswordHasher(time_cost=2, memory_cost=19 << 10, parallelism=1)
        self._slots = asyncio.Semaphore(_HASHING_MAX)
        self._waiting = 0

    async def hash(self, password: str) -> str:
        salt = self._world.random_bytes(self._hasher.salt_len)
        return await self._offload(lambda: self._hasher.hash(_normalized(password), salt=salt))

    async def matches(self, stored_hash: str | None, password: str) -> bool:
        if stored_hash is None:
            await self.hash(password)  # so that an unknown login name takes as long as a known one
            return False
        try:
            return await self._offload(
                lambda: self._hasher.verify(stored_hash, _normalized(password))
            )
        except VerifyMismatchError:
            return False

    async def _offload(self, work: Callable[[], T]) -> T:
        if self._waiting >= _WAITING_MAX:
            message = "Many players are signing in just now. Try again shortly."
            raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=1_000)
        self._waiting += 1
        try:
            async with self._slots:
                return await self._world.offload(work)
        finally:
            self._waiting -= 1


def _normalized(password: str) -> str:
    """NFKC, since keyboards differ in how they compose the same letters."""
    return unicodedata.normalize("NFKC", password)
