"""Rebuilds the leaderboard's database with no stack around it."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from prometheus_client import CollectorRegistry

from cardhall.api.leaderboard.v1 import admin_pb2 as pb
from cardhall.api.table.v1.table_pb2 import ReadFactsResponse
from cardhall.leaderboard.app import SCHEMAS, Settings, writers
from cardhall.leaderboard.projection.rebuilding import last_rules, remember_rules
from cardhall.runtime import rpc
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Database
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.events.bus import LocalBus
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.world import World

FactsAfter = Callable[[Sequence[int]], Awaitable[ReadFactsResponse]]


@dataclass(frozen=True)
class _StoredLog:
    """Stands where the table service would. The leaderboard asks it for facts and nothing else."""

    facts_after: FactsAfter

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        return await self.facts_after(request.after)

    def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        raise rpc.unavailable("the table service")


class _OfflineEnv(Env):
    def peer_at(self, address: str) -> rpc.Channel:
        """Without a credential, so that no secret is read or made."""
        return self.dial(address)


async def rebuild_offline(
    db: Database, settings: Settings, world: World, facts_after: FactsAfter
) -> pb.GetProgressResponse:
    """Where the settings are silent, hands are counted as when the service last ran."""
    await migrate(db, *SCHEMAS)
    async with db.transaction() as tx:
        rules = await last_rules(tx)
        if "time_zone" in settings.model_fields_set:
            rules = rules._replace(time_zone=settings.time_zone)
        if "boards_count_private_tables" in settings.model_fields_set:
            rules = rules._replace(private_tables=settings.boards_count_private_tables)
        await remember_rules(tx, rules)
    env = _OfflineEnv(
        settings=settings,
        world=world,
        db=db,
        bus=LocalBus(),
        secrets=SecretStore(settings.secrets_folder, world),
        metrics=CollectorRegistry(),
        address="",
        dial=lambda address: _StoredLog(facts_after),
    )
    _, follower, projector, admin = writers(env, rules)
    await admin.rebuild(pb.RebuildRequest(), rpc.Caller())
    await follower.catch_up()
    await projector.count_all()
    return await admin.get_progress(pb.GetProgressRequest(), rpc.Caller())
