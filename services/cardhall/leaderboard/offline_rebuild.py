"""Rebuilds the leaderboard's database while the stack is stopped."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from prometheus_client import CollectorRegistry

from cardhall.api.leaderboard.v1 import admin_pb2 as pb
from cardhall.api.table.v1.table_pb2 import ReadFactsResponse
from cardhall.leaderboard.app import build_writers
from cardhall.leaderboard.metrics import Metrics
from cardhall.leaderboard.projection.rebuilding import last_rules, save_rules
from cardhall.leaderboard.schema import SCHEMAS
from cardhall.leaderboard.settings import Settings
from cardhall.runtime import rpc
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Database
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.events.bus import LocalBus
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.world import World

FactsAfter = Callable[[Sequence[int]], Awaitable[ReadFactsResponse]]


@dataclass(frozen=True)
class _StoredFactsChannel:
    """Replaces the channel to the table service, of which only ReadFacts is called."""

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
    """Counting rules that `settings` leaves unset are those of the service's last run."""
    await migrate(db, *SCHEMAS)
    async with db.transaction() as tx:
        rules = await last_rules(tx)
        if "time_zone" in settings.model_fields_set:
            rules = rules._replace(time_zone=settings.time_zone)
        if "boards_count_private_tables" in settings.model_fields_set:
            rules = rules._replace(private_tables=settings.boards_count_private_tables)
        await save_rules(tx, rules)
    env = _OfflineEnv(
        settings=settings,
        world=world,
        db=db,
        bus=LocalBus(),
        secrets=SecretStore(settings.secrets_folder, world),
        metrics=CollectorRegistry(),
        address="",
        dial=lambda address: _StoredFactsChannel(facts_after),
    )
    _, follower, projector, admin = build_writers(env, rules, Metrics(env))
    await admin.rebuild(pb.RebuildRequest(), rpc.Caller())
    await follower.catch_up()
    await projector.count_all()
    return await admin.get_progress(pb.GetProgressRequest(), rpc.Caller())
