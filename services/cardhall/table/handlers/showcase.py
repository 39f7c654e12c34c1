"""ShowcaseService: replays for the gateway, which has checked the share link that opens them."""

from cardhall.api.table.v1 import history_pb2 as pb
from cardhall.api.table.v1.history_rpc import ShowcaseHandlers
from cardhall.runtime.db.database import Database
from cardhall.runtime.rpc import Caller
from cardhall.table.handlers.history import HistoryService, require_sealed
from cardhall.table.history import hand_queries


class ShowcaseService(ShowcaseHandlers):
    """Replays a sealed hand without asking who the caller is."""

    def __init__(self, db: Database, history: HistoryService) -> None:
        self._db = db
        self._history = history

    async def show_hand(self, request: pb.ShowHandRequest, caller: Caller) -> pb.ShowHandResponse:
        row = require_sealed(await hand_queries.find(self._db, request.hand_id))
        replay = await self._history.replay(row, request.viewpoint, request.first_step, "")
        return pb.ShowHandResponse(replay=replay)
