"""Tells the leaderboard and matchmaking who is banned or erased.

They are sent state, not events: "of the ids in this range, exactly these are excluded". A changed
account is sent at once, and all accounts over and over, a page at a time. So a lost call, a deleted
database, a restore and an upgrade all end in agreement with the `accounts` table.
"""

import asyncio
from collections.abc import Awaitable, Callable

from cardhall.api.common.v1.common_pb2 import Exclusions
from cardhall.api.leaderboard.v1 import admin_pb2 as boards_pb2
from cardhall.api.leaderboard.v1.admin_rpc import LeaderboardAdminClient
from cardhall.api.matchmaking.v1 import admin_pb2 as lobby_pb2
from cardhall.api.matchmaking.v1.admin_rpc import MatchmakingAdminClient
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Reader
from cardhall.runtime.jobs import Wakeup
from cardhall.runtime.rpc import unavailable

PAGE_IDS = 500
_BETWEEN_PAGES_S, _BETWEEN_PASSES_S = 0.5, 5.0
_CALL_TIMEOUT_S = 10
#: Changes beyond these are left to the next pass.
_CHANGED_MAX = 1_000
_EXCLUDED = "SELECT id FROM accounts WHERE (ban_reason IS NOT NULL OR erased = 1)"


def exclusion_senders(env: Env) -> list["ExclusionSender"]:
    boards = LeaderboardAdminClient(env.peer("leaderboard"))
    lobby = MatchmakingAdminClient(env.peer("matchmaking"))

    async def to_boards(exclusions: Exclusions) -> None:
        await boards.apply_exclusions(boards_pb2.ApplyExclusionsRequest(exclusions=exclusions))

    async def to_lobby(exclusions: Exclusions) -> None:
        if exclusions.player_ids:
            await lobby.apply_exclusions(lobby_pb2.ApplyExclusionsRequest(exclusions=exclusions))

    return [ExclusionSender(env.db, to_boards), ExclusionSender(env.db, to_lobby)]


class ExclusionSender:
    """The job that keeps one service up to date. Each has its own, so none waits for another."""

    def __init__(self, db: Reader, send: Callable[[Exclusions], Awaitable[object]]) -> None:
        self._db = db
        self._send = send
        #: In order of arrival.
        self._changed: dict[str, None] = {}
        self._wakeup = Wakeup()
        self._next_id = ""

    async def note_change(self, player_id: str) -> None:
        if len(self._changed) < _CHANGED_MAX:
            self._changed[player_id] = None
            self._wakeup.set()

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        page_due_s = clock()
        while True:
            if self._changed:
                await self._send_one(next(iter(self._changed)))
            if clock() >= page_due_s:
                await self._send_page()
                page_due_s = clock() + (_BETWEEN_PAGES_S if self._next_id else _BETWEEN_PASSES_S)
            if not self._changed:
                await self._wakeup.wait(max(page_due_s - clock(), 0.001))

    async def _send_one(self, player_id: str) -> None:
        del self._changed[player_id]  # first, so that a change during the call is sent again
        try:
            ids = [row[0] for row in await self._db.fetch(f"{_EXCLUDED} AND id = $1", player_id)]
            await self._call(Exclusions(first_id=player_id, last_id=player_id, player_ids=ids))
        except Exception:
            self._changed[player_id] = None
            raise

    async def _send_page(self) -> None:
        sql = f"{_EXCLUDED} AND id >= $1 ORDER BY id LIMIT $2"
        ids = [row[0] for row in await self._db.fetch(sql, self._next_id, PAGE_IDS)]
        last_id = ids[-1] if len(ids) == PAGE_IDS else ""
        await self._call(Exclusions(first_id=self._next_id, last_id=last_id, player_ids=ids))
        self._next_id = last_id

    async def _call(self, exclusions: Exclusions) -> None:
        try:
            async with asyncio.timeout(_CALL_TIMEOUT_S):
                await self._send(exclusions)
        except TimeoutError:
            raise unavailable("a service that follows bans") from None
