"""The handlers of LeaderboardAdminService."""

from collections.abc import Sequence

import structlog

from cardhall.api.leaderboard.v1 import admin_pb2 as pb
from cardhall.api.leaderboard.v1.admin_rpc import LeaderboardAdminHandlers
from cardhall.api.table.v1.table_pb2 import ReadFactsRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.leaderboard.boards import excluded_players
from cardhall.leaderboard.projection import rebuilding
from cardhall.leaderboard.projection.progress import hands_counted, hands_waiting
from cardhall.leaderboard.projection.projector import Projector
from cardhall.runtime.app import Env
from cardhall.runtime.events.fact_follower import FactFollower, positions_of
from cardhall.runtime.rpc import Caller

log = structlog.get_logger()


class LeaderboardAdminService(LeaderboardAdminHandlers):
    """Lets operators retry parked facts and rebuild, and the gateway report bans."""

    def __init__(self, env: Env, follower: FactFollower, projector: Projector) -> None:
        self._db = env.db
        self._tables = TableClient(env.peer("table"))
        self._follower = follower
        self._projector = projector

    async def retry_parked_facts(
        self, request: pb.RetryParkedFactsRequest, caller: Caller
    ) -> pb.RetryParkedFactsResponse:
        applied, remaining = await self._follower.retry_parked()
        return pb.RetryParkedFactsResponse(applied=applied, remaining=remaining)

    async def rebuild(self, request: pb.RebuildRequest, caller: Caller) -> pb.RebuildResponse:
        heads = (
            await self._heads()
        )  # first, so that nothing is emptied if the table service is down
        async with self._db.transaction() as tx:
            await rebuilding.begin(tx, self._db.engine, heads)
            await self._follower.rewind(tx)
        self._projector.wakeup.set()
        log.info("rebuilding from the logs", facts=sum(heads))
        return pb.RebuildResponse()

    async def get_progress(
        self, request: pb.GetProgressRequest, caller: Caller
    ) -> pb.GetProgressResponse:
        heads = await self._heads()
        async with self._db.snapshot() as snapshot:
            positions = await positions_of(snapshot)
            return pb.GetProgressResponse(
                rebuilding=await rebuilding.phase(snapshot) is not rebuilding.RebuildPhase.NONE,
                hands=await hands_counted(snapshot),
                facts_behind=sum(
                    max(head - at, 0) for head, at in zip(heads, positions, strict=True)
                ),
                hands_waiting=await hands_waiting(snapshot),
                facts_parked=await snapshot.fetch_value("SELECT count(*) FROM parked_facts"),
            )

    async def apply_exclusions(
        self, request: pb.ApplyExclusionsRequest, caller: Caller
    ) -> pb.ApplyExclusionsResponse:
        await excluded_players.apply_exclusions(self._db, request.exclusions)
        return pb.ApplyExclusionsResponse()

    async def _heads(self) -> Sequence[int]:
        request = ReadFactsRequest(after=await positions_of(self._db))
        return (await self._tables.read_facts(request)).heads
