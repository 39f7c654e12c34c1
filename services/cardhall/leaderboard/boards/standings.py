"""One board in one period, read from its ladders as if they were one."""

from typing import NamedTuple

from cardhall.leaderboard.boards.catalogue import Board
from cardhall.leaderboard.boards.ladders import Ladder, Line, ladders_of
from cardhall.leaderboard.boards.periods import Period
from cardhall.leaderboard.boards.rank_index import PAST_EVERY_KEY
from cardhall.runtime.db.database import Reader


class Stretch(NamedTuple):
    """Lines of consecutive ranks."""

    first_rank: int
    lines: list[Line]


class Standings:
    def __init__(self, snapshot: Reader, ladders: list[Ladder]) -> None:
        self.total = sum(ladder.entries for ladder in ladders)
        self._snapshot = snapshot
        self._ladders = ladders

    @classmethod
    async def read(
        cls, snapshot: Reader, board: Board, period: Period, *, without_bots: bool
    ) -> "Standings":
        ladders = await ladders_of(snapshot, board, period)
        return cls(snapshot, [ladder for ladder in ladders if not (ladder.bots and without_bots)])

    async def line_of(self, player_id: str) -> Line | None:
        for ladder in self._ladders:
            if lines := await ladder.lines_of(self._snapshot, [player_id]):
                return lines[0]
        return None

    async def rank_of(self, line: Line) -> int:
        ahead = [await ladder.count_before(self._snapshot, line.key) for ladder in self._ladders]
        return 1 + sum(ahead)

    async def page(self, after_key: bytes, size: int) -> Stretch:
        """From the top if the key is empty."""
        lines = await self._after(after_key, size)
        return Stretch(await self.rank_of(lines[0]) if lines and after_key else 1, lines)

    async def around(self, line: Line | None, reach: int) -> Stretch:
        """2 * reach + 1 lines if there are as many, with this one as near the middle as can be."""
        size = 2 * reach + 1
        if line is None:
            last = await self._before(PAST_EVERY_KEY, size)
            return Stretch(self.total - len(last) + 1, last)
        rank = await self.rank_of(line)
        first_rank = max(1, min(rank - reach, self.total - size + 1))
        above = await self._before(line.key, rank - first_rank)
        below = await self._after(line.key, size - 1 - len(above))
        return Stretch(first_rank, [*above, line, *below])

    async def _after(self, key: bytes, count: int) -> list[Line]:
        lines: list[Line] = []
        for ladder in self._ladders:
            lines += await ladder.lines_after(self._snapshot, key, count)
        return sorted(lines)[:count]

    async def _before(self, key: bytes, count: int) -> list[Line]:
        lines: list[Line] = []
        for ladder in self._ladders:
            lines += await ladder.lines_before(self._snapshot, key, count)
        return sorted(lines)[max(len(lines) - count, 0) :]
