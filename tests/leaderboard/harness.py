"""The real leaderboard service, fed with hands that a test writes itself."""

import zlib
from contextvars import Context
from datetime import datetime
from itertools import count

from cardhall.api.common.v1.common_pb2 import Player, Role
from cardhall.api.leaderboard.v1 import admin_pb2, board_pb2
from cardhall.api.leaderboard.v1.admin_rpc import LeaderboardAdminClient
from cardhall.api.leaderboard.v1.board_rpc import LeaderboardClient
from cardhall.api.leaderboard.v1.rating_pb2 import GetRatingsRequest
from cardhall.api.leaderboard.v1.rating_rpc import RatingClient
from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest
from cardhall.api.leaderboard.v1.statistics_rpc import StatisticsClient
from cardhall.api.table.v1.events_pb2 import SeatResult, Settled, TableEvent, TableInfo
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.api.table.v1.table_pb2 import ReadFactsResponse
from cardhall.games.registry import find_game
from cardhall.runtime import rpc
from cardhall.runtime.events.bus import Envelope
from cardhall.runtime.rpc.credentials import on_behalf_of
from cardhall.runtime.rpc.local_network import Node
from cardhall.runtime.shards import SHARDS
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack
from tests.support.waiting import until

DAY, WEEK = board_pb2.PERIOD_KIND_DAY, board_pb2.PERIOD_KIND_WEEK
LOG_ID = "log_test"


def at(moment):
    return int(datetime.fromisoformat(moment).timestamp() * 1000)


#: A Wednesday.
NOON_MS = at("2026-03-04T12:00Z")


class FixedClockWorld(World):
    time_ms = NOON_MS

    def now_ms(self):
        return self.time_ms


def seat(name, **result):
    """Names that begin with "bot" are bots."""
    return SeatResult(player=Player(id=name, bot=name.startswith("bot")), **result)


class FakeTableService:
    """Answers ReadFacts as the table service would."""

    def __init__(self):
        self.shards = [[] for _ in range(SHARDS)]

    async def unary(self, method, request, metadata):
        facts = [
            fact
            for shard, after in zip(self.shards, request.after, strict=True)
            for fact in shard[after:]
        ]
        return ReadFactsResponse(log_id=LOG_ID, facts=facts[:1000], heads=map(len, self.shards))


class LeaderboardHarness(InProcessStack):
    """The service in process, with ways to finish hands and to read what it serves."""

    def __init__(self, data, database_url="", **settings):
        self.own_settings = {"database_url": database_url, **settings}
        super().__init__(
            data,
            FixedClockWorld(),
            services=["leaderboard"],
            settings={"leaderboard": self.own_settings},
        )
        self.log = FakeTableService()
        self.tables = self.nodes[self.address_of("table")] = Node(Context())
        self.tables.server = self.log
        self._numbers = count(1)

    @property
    def env(self):
        return self.running["leaderboard"].env

    def client(self, kind=LeaderboardClient):
        return kind(self.env.peer("leaderboard"))

    @property
    def admin(self):
        return self.client(LeaderboardAdminClient)

    def hand(self, game, seats, *, room="main", time_ms=None, private=False, voided=False):
        """A fact that is not yet in the log. Each has a table of its own, and ends later."""
        number = next(self._numbers)
        table = TableInfo(
            id=f"t_{number}",
            game=game,
            rules_version=find_game(game).rules_version,
            room_id=room,
            private=private,
        )
        settled = Settled(hand_id=f"h_{number:06}", seats=seats, voided=voided)
        ended_ms = NOON_MS + number if time_ms is None else time_ms
        return Fact(table=table, time_ms=ended_ms, events=[TableEvent(settled=settled)])

    def store(self, fact):
        fact.log_id = LOG_ID
        fact.shard = zlib.crc32(fact.table.id.encode()) % SHARDS
        self.log.shards[fact.shard].append(fact)
        fact.number = len(self.log.shards[fact.shard])
        return fact

    def publish(self, fact):
        self.bus.deliver(Envelope(f"cardhall.facts.{fact.shard}", fact.SerializeToString()))

    def finish(self, game, seats, **details):
        fact = self.store(self.hand(game, seats, **details))
        self.publish(fact)
        return fact

    def rummy(self, winner, loser, chips, **details):
        seats = [
            seat(winner, chips=chips, place=1, won=True),
            seat(loser, chips=-chips, place=2, score=chips),
        ]
        return self.finish("rummy", seats, **details)

    def run(self, player, score, *, assisted=False, room="arcade", **details):
        seats = [seat(player, score=score, place=1, assisted=assisted)]
        return self.finish("trail", seats, room=room, **details)

    async def progress(self):
        return await self.admin.get_progress(admin_pb2.GetProgressRequest())

    async def counted(self):
        async def caught_up():
            progress = await self.progress()
            return not (progress.rebuilding or progress.facts_behind or progress.hands_waiting)

        await until(caught_up, every_s=0.01)

    async def top(self, game, room="", *, page_size=0, page_token="", **selection):
        selection = board_pb2.Selection(game=game, room_id=room, **selection)
        return await self.client().get_top(
            board_pb2.GetTopRequest(selection=selection, page_size=page_size, page_token=page_token)
        )

    async def scores(self, game, room="", **selection):
        top = await self.top(game, room, page_size=200, **selection)
        return [(entry.player.id, entry.score) for entry in top.entries]

    async def rank(self, player, game, room="", **selection):
        selection = board_pb2.Selection(game=game, room_id=room, **selection)
        request = board_pb2.GetRankRequest(selection=selection)
        return await self.client().get_rank(request, as_player(player))

    async def around(self, player, game, room="", *, reach=0, **selection):
        selection = board_pb2.Selection(game=game, room_id=room, **selection)
        request = board_pb2.GetAroundRequest(selection=selection, reach=reach)
        return await self.client().get_around(request, as_player(player))

    async def ratings(self, game, *players):
        request = GetRatingsRequest(game=game, player_ids=players)
        return list((await self.client(RatingClient).get_ratings(request)).ratings)

    async def statistics(self, player):
        client = self.client(StatisticsClient)
        response = await client.get_statistics(GetStatisticsRequest(), as_player(player))
        return {game.game: game for game in response.games}

    async def everything(self, players):
        """All that callers can read."""
        seen = [await self.statistics(player) for player in players]
        for board in (await self.client().list_boards(board_pb2.ListBoardsRequest())).boards:
            seen.append(await self.top(board.game, board.room_id, page_size=200))
            for kind in (DAY, WEEK):
                request = board_pb2.ListPeriodsRequest(
                    game=board.game, room_id=board.room_id, period=kind
                )
                for period in (await self.client().list_periods(request)).periods:
                    selection = {"period": kind, "day": period.first_day, "page_size": 200}
                    seen.append(await self.top(board.game, board.room_id, **selection))
        return seen


def as_player(player_id):
    return on_behalf_of(rpc.Caller(player_id, Role.ROLE_PLAYER))
