"""The handlers of RatingService."""

from cardhall.api.leaderboard.v1.rating_pb2 import GetRatingsRequest, GetRatingsResponse
from cardhall.api.leaderboard.v1.rating_rpc import RatingHandlers
from cardhall.leaderboard.boards.catalogue import checked_game
from cardhall.leaderboard.ratings.rating_store import INITIAL_RATING, describe, ratings_of
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database
from cardhall.runtime.rpc import Caller

RATINGS_PER_CALL_MAX = 1_000


class RatingService(RatingHandlers):
    """Serves ratings, which matchmaking uses for quick matches."""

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
            ratings=[describe(known.get(player_id, INITIAL_RATING)) for player_id in player_ids]
        )
