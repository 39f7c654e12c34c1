"""The handlers of StatisticsService."""

from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest, GetStatisticsResponse
from cardhall.api.leaderboard.v1.statistics_rpc import StatisticsHandlers
from cardhall.leaderboard import statistics
from cardhall.leaderboard.handlers.common import requested_player
from cardhall.runtime.db.database import Database
from cardhall.runtime.rpc import Caller


class StatisticsService(StatisticsHandlers):
    """Serves a player's totals in each game."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def get_statistics(
        self, request: GetStatisticsRequest, caller: Caller
    ) -> GetStatisticsResponse:
        player_id = requested_player(request.player_id, caller)
        async with self._db.snapshot() as snapshot:
            return GetStatisticsResponse(games=await statistics.of_player(snapshot, player_id))
