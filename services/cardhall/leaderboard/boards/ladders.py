"""A ladder holds, in order, the scores of either the people or the bots on one board in one period.

Keeping the two apart makes a board without bots as quick to read as one with them.
"""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import RANKING_BEST_SCORE, Ranking
from cardhall.leaderboard.boards import rank_index
from cardhall.leaderboard.boards.catalogue import Board
from cardhall.leaderboard.boards.periods import ALL_TIME, Kind, Period
from cardhall.leaderboard.boards.scoring import Score, combined
from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.database import Reader, Row, Transaction

_SCORE_AND_TIME = struct.Struct(">QQ")
_PLAYER_AT = rank_index.PREFIX_BYTES + _SCORE_AND_TIME.size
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


#: For each player who had an entry, its stored key before and after.
_Moves = dict[str, tuple[bytes, bytes]]


class Ladder(NamedTuple):
    id: int
    bots: bool
    entries: int
    height: int

    @property
    def prefix(self) -> bytes:
        return self.id.to_bytes(rank_index.PREFIX_BYTES)

    async def lines_of(self, reader: Reader, player_ids: list[str]) -> list[Line]:
        rows = await rows_among(reader, f"{_LINES} {_OF_PLAYERS}", player_ids, self.id)
        return [self._line(row) for row in rows]

    async def lines_after(self, reader: Reader, key: bytes, count: int) -> list[Line]:
        return await self._between(reader, key, rank_index.PAST_EVERY_KEY, "ASC", count)

    async def lines_before(self, reader: Reader, key: bytes, count: int) -> list[Line]:
        """The nearest first."""
        return await self._between(reader, b"", key, "DESC", count)

    async def count_before(self, reader: Reader, key: bytes) -> int:
        return await rank_index.count_before(reader, self.prefix, self.height, self.prefix + key)

    async def add(
        self, tx: Transaction, ranking: Ranking.ValueType, gains: Mapping[str, Score]
    ) -> dict[str, int]:
        """Returns the scores that changed, by player. Call `spans.recut` before committing."""
        prefix = self.prefix
        moves = await (self._keep_best if ranking == RANKING_BEST_SCORE else self._add_up)(
            tx, gains
        )
        changed: dict[str, int] = {}
        keys: dict[bytes, int] = {}
        newcomers = []
        for player_id, gain in gains.items():
            if player_id in moves:
                old, key = moves[player_id]
                if old == key:
                    continue
                keys[old] = -1
            else:
                key = prefix + sort_key(player_id, gain)
                newcomers.append((self.id, player_id, key, gain.hand_id, int(gain.assisted)))
            keys[key] = 1
            changed[player_id] = _SCORE_MAX - _SCORE_AND_TIME.unpack_from(key, len(prefix))[0]
        await rank_index.count_in(tx, prefix, self.height, self.entries, keys)
        if newcomers:
            await tx.execute_many("INSERT INTO entries VALUES ($1, $2, $3, $4, $5)", newcomers)
            entries = self.entries + len(newcomers)
            height = await rank_index.grow(tx, prefix, self.height, entries)
            await tx.execute(
                "UPDATE ladders SET entries = $2, height = $3 WHERE id = $1",
                self.id,
                entries,
                height,
            )
        return changed

    async def _add_up(self, tx: Transaction, gains: Mapping[str, Score]) -> _Moves:
        """A total is all in its key, so the sum is done there: this is most of a hand's cost."""
        prefix, moves = self.prefix, {}
        select = f"SELECT sort_key FROM entries {_OF_PLAYERS}"
        for (old,) in await rows_among(tx, select, list(gains), self.id):
            player = old[_PLAYER_AT:]
            gain = gains[player_id := player.decode()]
            shortfall, reached_ms = _SCORE_AND_TIME.unpack_from(old, rank_index.PREFIX_BYTES)
            total = _SCORE_AND_TIME.pack(shortfall - gain.value, max(reached_ms, gain.reached_ms))
            moves[player_id] = old, prefix + total + player
        await tx.execute_many(
            f"UPDATE entries SET sort_key = $3 {_OF_PLAYERS} = $2",
            [(self.id, player_id, key) for player_id, (_, key) in moves.items()],
        )
        return moves

    async def _keep_best(self, tx: Transaction, runs: Mapping[str, Score]) -> _Moves:
        prefix, moves, rows = self.prefix, {}, []
        for old, player_id, _, score in await self.lines_of(tx, list(runs)):
            best = combined(RANKING_BEST_SCORE, score, runs[player_id])
            key = prefix + sort_key(player_id, best)
            moves[player_id] = prefix + old, key
            if best != score:
                rows.append((self.id, player_id, key, best.hand_id, int(best.assisted)))
        await tx.execute_many(
            f"UPDATE entries SET sort_key = $3, hand_id = $4, assisted = $5 {_OF_PLAYERS} = $2",
            rows,
        )
        return moves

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
        stored_key, hand_id, assisted = row
        key = stored_key[rank_index.PREFIX_BYTES :]
        shortfall, reached_ms = _SCORE_AND_TIME.unpack_from(key)
        score = Score(_SCORE_MAX - shortfall, reached_ms, hand_id, bool(assisted))
        return Line(key, stored_key[_PLAYER_AT:].decode(), self.bots, score)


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
