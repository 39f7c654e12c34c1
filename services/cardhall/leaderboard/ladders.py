"""A ladder holds, in order, the scores of either the people or the bots on one board in one period.

Keeping the two apart makes a board without bots as quick to read as one with them.
"""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import Ranking
from cardhall.leaderboard import spans
from cardhall.leaderboard.boards import Board
from cardhall.leaderboard.periods import ALL_TIME, Kind, Period
from cardhall.leaderboard.scoring import Score, combined
from cardhall.runtime.database import Reader, Row, Transaction
from cardhall.runtime.lookup import rows_among

_SCORE_AND_TIME = struct.Struct(">QQ")
_SCORE_MAX = 2**63 - 1
_LINES = "SELECT sort_key, hand_id, assisted FROM entries"
_OF_PLAYERS = "WHERE ladder = $1 AND player_id"


def sort_key(player_id: str, score: Score) -> bytes:
    """Sorts by bytes as a board does: the higher score, then the earlier, then by player."""
    return _SCORE_AND_TIME.pack(_SCORE_MAX - score.value, score.reached_ms) + player_id.encode()


class Line(NamedTuple):
    """A player's entry. Lines sort in the order of their ranks."""

    key: bytes
    player_id: str
    bot: bool
    score: Score


class Ladder(NamedTuple):
    id: int
    bots: bool
    entries: int
    height: int

    @property
    def prefix(self) -> bytes:
        return self.id.to_bytes(spans.PREFIX_BYTES)

    async def lines_of(self, reader: Reader, player_ids: list[str]) -> list[Line]:
        rows = await rows_among(reader, f"{_LINES} {_OF_PLAYERS}", player_ids, self.id)
        return [self._line(row) for row in rows]

    async def lines_after(self, reader: Reader, key: bytes, count: int) -> list[Line]:
        return await self._between(reader, key, spans.PAST_EVERY_KEY, "ASC", count)

    async def lines_before(self, reader: Reader, key: bytes, count: int) -> list[Line]:
        """The nearest first."""
        return await self._between(reader, b"", key, "DESC", count)

    async def count_before(self, reader: Reader, key: bytes) -> int:
        return await spans.count_before(reader, self.prefix, self.height, self.prefix + key)

    async def add(
        self, tx: Transaction, ranking: Ranking.ValueType, gains: Mapping[str, Score]
    ) -> dict[str, Score]:
        """Returns the scores that changed, by player. Call `spans.recut` before committing."""
        prefix = self.prefix
        select = f"SELECT player_id, sort_key, hand_id, assisted FROM entries {_OF_PLAYERS}"
        stored = await rows_among(tx, select, list(gains), self.id)
        changed = dict(gains)
        keys: dict[bytes, int] = {}
        for player_id, key, hand_id, assisted in stored:
            old = _score(key, hand_id, assisted)
            changed[player_id] = score = combined(ranking, old, gains[player_id])
            if score == old:
                del changed[player_id]
            else:
                keys[key] = -1
        rows = []
        for player_id, score in changed.items():
            key = prefix + sort_key(player_id, score)
            keys[key] = keys.get(key, 0) + 1
            rows.append((self.id, player_id, key, score.hand_id, int(score.assisted)))
        await tx.execute_many(
            "INSERT INTO entries VALUES ($1, $2, $3, $4, $5) ON CONFLICT (player_id, ladder)"
            " DO UPDATE SET sort_key = $3, hand_id = $4, assisted = $5",
            rows,
        )
        await spans.count_in(tx, prefix, self.height, self.entries, keys)
        if newcomers := len(gains) - len(stored):
            entries = self.entries + newcomers
            height = await spans.grow(tx, prefix, self.height, entries)
            await tx.execute(
                "UPDATE ladders SET entries = $2, height = $3 WHERE id = $1",
                self.id,
                entries,
                height,
            )
        return changed

    async def _between(
        self, reader: Reader, low: bytes, high: bytes, direction: str, count: int
    ) -> list[Line]:
        rows = await reader.fetch(
            f"{_LINES} WHERE sort_key > $1 AND sort_key < $2"
            f" ORDER BY sort_key {direction} LIMIT $3",
            self.prefix + low,
            self.prefix + high,
            count,
        )
        return [self._line(row) for row in rows]

    def _line(self, row: Row) -> Line:
        key = row[0][spans.PREFIX_BYTES :]
        return Line(key, key[_SCORE_AND_TIME.size :].decode(), self.bots, _score(*row))


def _score(stored_key: bytes, hand_id: str, assisted: int) -> Score:
    shortfall, reached_ms = _SCORE_AND_TIME.unpack_from(stored_key, spans.PREFIX_BYTES)
    return Score(_SCORE_MAX - shortfall, reached_ms, hand_id, bool(assisted))


async def ladders_of(reader: Reader, board: Board, period: Period) -> list[Ladder]:
    rows = await reader.fetch(
        "SELECT id, bots, entries, height FROM ladders"
        " WHERE kind = $1 AND first_day = $2 AND game = $3 AND room_id = $4 ORDER BY bots",
        *period,
        *board,
    )
    return [Ladder(number, bool(bots), entries, height) for number, bots, entries, height in rows]


async def open_ladder(tx: Transaction, board: Board, period: Period, bots: bool) -> Ladder:
    for ladder in await ladders_of(tx, board, period):
        if ladder.bots == bots:
            return ladder
    number = 1 + (await tx.fetch_value("SELECT max(id) FROM ladders") or 0)
    await tx.execute(
        "INSERT INTO ladders (id, kind, first_day, game, room_id, bots, entries, height)"
        " VALUES ($1, $2, $3, $4, $5, $6, 0, 0)",
        number,
        *period,
        *board,
        int(bots),
    )
    return Ladder(number, bots, entries=0, height=0)


async def played_boards(reader: Reader) -> list[Board]:
    rows = await reader.fetch("SELECT game, room_id FROM ladders WHERE kind = $1", ALL_TIME)
    return [Board(*row) for row in rows]


async def played_periods(
    reader: Reader, board: Board, kind: Kind, before_day: str, count: int
) -> list[Period]:
    """The latest first."""
    rows = await reader.fetch(
        "SELECT DISTINCT first_day FROM ladders WHERE kind = $1 AND game = $2 AND room_id = $3"
        " AND first_day < $4 ORDER BY first_day DESC LIMIT $5",
        kind,
        *board,
        before_day,
        count,
    )
    return [Period(kind, first_day) for (first_day,) in rows]
