"""What players and matchmaking ask. All of it only reads."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import Player, Role
from cardhall.api.leaderboard.v1 import board_pb2 as pb
from cardhall.api.leaderboard.v1.board_rpc import LeaderboardHandlers
from cardhall.api.leaderboard.v1.rating_pb2 import GetRatingsRequest, GetRatingsResponse
from cardhall.api.leaderboard.v1.rating_rpc import RatingHandlers
from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest, GetStatisticsResponse
from cardhall.api.leaderboard.v1.statistics_rpc import StatisticsHandlers
from cardhall.leaderboard import statistics
from cardhall.leaderboard.boards.catalogue import Catalogue, checked_board, checked_game
from cardhall.leaderboard.boards.ladders import Line, played_boards, played_periods, sort_key
from cardhall.leaderboard.boards.periods import ALL_TIME, Calendar, period_of, read_day, read_kind
from cardhall.leaderboard.boards.scoring import Score
from cardhall.leaderboard.boards.standings import Standings, Stretch
from cardhall.leaderboard.ratings.rating_store import NEWCOMER, describe, ratings_of
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.paging import page_key, page_size, page_token
from cardhall.runtime.world import World

REACH_DEFAULT = 5
REACH_MAX = 100
RATINGS_PER_CALL_MAX = 1_000

_AFTER_EVERY_DAY = "9999-99-99"


class _Opened(NamedTuple):
    board: pb.Board
    period: pb.Period
    standings: Standings

    def token_after(self, stretch: Stretch) -> str:
        if stretch.first_rank + len(stretch.lines) > self.standings.total or not stretch.lines:
            return ""
        _, player_id, _, score = stretch.lines[-1]
        return page_token(self.period.first_day, score.value, score.reached_ms, player_id)


class Boards(LeaderboardHandlers):
    def __init__(
        self, db: Database, world: World, catalogue: Catalogue, calendar: Calendar
    ) -> None:
        self._db = db
        self._world = world
        self._catalogue = catalogue
        self._calendar = calendar

    async def list_boards(
        self, request: pb.ListBoardsRequest, caller: Caller
    ) -> pb.ListBoardsResponse:
        boards = self._catalogue.listed(await played_boards(self._db))
        if request.game:
            game = checked_game(request.game)
            boards = [board for board in boards if board.game == game.name]
        return pb.ListBoardsResponse(
            boards=map(self._catalogue.describe, boards), time_zone=self._calendar.time_zone
        )

    async def list_periods(
        self, request: pb.ListPeriodsRequest, caller: Caller
    ) -> pb.ListPeriodsResponse:
        board = checked_board(request.game, request.room_id)
        kind = read_kind(request.period)
        if kind == ALL_TIME:
            raise Refused(Reason.REASON_INVALID_REQUEST, "Set the period to days or to weeks.")
        size = page_size(request.page_size)
        (before_day,) = page_key(request.page_token, str) or (_AFTER_EVERY_DAY,)
        periods = await played_periods(self._db, board, kind, before_day, size + 1)
        return pb.ListPeriodsResponse(
            periods=map(self._calendar.describe, periods[:size]),
            next_page_token=page_token(periods[size - 1].first_day) if periods[size:] else "",
        )

    async def get_top(self, request: pb.GetTopRequest, caller: Caller) -> pb.GetTopResponse:
        size = page_size(request.page_size)
        day, after_key = request.selection.day, b""
        if resumed := page_key(request.page_token, str, int, int, str):
            day, value, reached_ms, player_id = resumed
            after_key = sort_key(player_id, Score(value, max(reached_ms, 0)))
        async with self._open(request.selection, day) as opened:
            page = await opened.standings.page(after_key, size)
        return pb.GetTopResponse(
            board=opened.board,
            period=opened.period,
            total=opened.standings.total,
            entries=_entries(page),
            next_page_token=opened.token_after(page),
        )

    async def get_rank(self, request: pb.GetRankRequest, caller: Caller) -> pb.GetRankResponse:
        player_id = _player_meant(request.player_id, caller)
        async with self._open(request.selection, request.selection.day) as opened:
            line = await opened.standings.line_of(player_id)
            entry = _entry(await opened.standings.rank_of(line), line) if line else None
        return pb.GetRankResponse(
            board=opened.board, period=opened.period, total=opened.standings.total, entry=entry
        )

    async def get_around(
        self, request: pb.GetAroundRequest, caller: Caller
    ) -> pb.GetAroundResponse:
        player_id = _player_meant(request.player_id, caller)
        if request.reach < 0:
            raise Refused(Reason.REASON_INVALID_REQUEST, "The reach cannot be negative.")
        reach = min(request.reach or REACH_DEFAULT, REACH_MAX)
        async with self._open(request.selection, request.selection.day) as opened:
            line = await opened.standings.line_of(player_id)
            stretch = await opened.standings.around(line, reach)
        return pb.GetAroundResponse(
            board=opened.board,
            period=opened.period,
            total=opened.standings.total,
            entries=_entries(stretch),
            rank=stretch.first_rank + stretch.lines.index(line) if line else 0,
            next_page_token=opened.token_after(stretch),
        )

    @asynccontextmanager
    async def _open(self, selection: pb.Selection, day: str) -> AsyncIterator[_Opened]:
        board = checked_board(selection.game, selection.room_id)
        within = read_day(day) if day else self._calendar.day_of(self._world.now_ms())
        period = period_of(read_kind(selection.period), within)
        async with self._db.snapshot() as snapshot:
            yield _Opened(
                self._catalogue.describe(board),
                self._calendar.describe(period),
                await Standings.read(snapshot, board, period, without_bots=selection.without_bots),
            )


class Statistics(StatisticsHandlers):
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get_statistics(
        self, request: GetStatisticsRequest, caller: Caller
    ) -> GetStatisticsResponse:
        player_id = _player_meant(request.player_id, caller)
        async with self._db.snapshot() as snapshot:
            return GetStatisticsResponse(games=await statistics.of_player(snapshot, player_id))


class Ratings(RatingHandlers):
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get_ratings(self, request: GetRatingsRequest, caller: Caller) -> GetRatingsResponse:
        game = checked_game(request.game)
        player_ids = list(request.player_ids)
        if len(player_ids) > RATINGS_PER_CALL_MAX:
            message = f"Ask for at most {RATINGS_PER_CALL_MAX:,} ratings at a time."
            raise Refused(Reason.REASON_LIMIT_REACHED, message)
        known = await ratings_of(self._db, game.name, player_ids)
        return GetRatingsResponse(
            ratings=[describe(known.get(player_id, NEWCOMER)) for player_id in player_ids]
        )


def _player_meant(player_id: str, caller: Caller) -> str:
    if not player_id and caller.role != Role.ROLE_PLAYER:
        raise Refused(Reason.REASON_INVALID_REQUEST, "You are not a player, so set player_id.")
    return player_id or caller.id


def _entries(stretch: Stretch) -> list[pb.Entry]:
    return [_entry(rank, line) for rank, line in enumerate(stretch.lines, stretch.first_rank)]


def _entry(rank: int, line: Line) -> pb.Entry:
    return pb.Entry(
        rank=rank,
        player=Player(id=line.player_id, bot=line.bot),
        score=line.score.value,
        reached_ms=line.score.reached_ms,
        hand_id=line.score.hand_id,
        assisted=line.score.assisted,
    )
