"""Wires the gateway."""

from contextlib import AbstractAsyncContextManager, nullcontext

from cardhall.gateway import callbacks
from cardhall.gateway.actions import Actions
from cardhall.gateway.admin import AdminHandlers
from cardhall.gateway.directory import PlayerDirectoryHandlers
from cardhall.gateway.front import Front
from cardhall.gateway.gate import Gate
from cardhall.gateway.intake import Intake
from cardhall.gateway.limits import Rates
from cardhall.gateway.metrics import Metrics
from cardhall.gateway.monitor import Monitor
from cardhall.gateway.nicknames import Nicknames
from cardhall.gateway.play import PlayDesk
from cardhall.gateway.routes import Route
from cardhall.gateway.schema import SCHEMA
from cardhall.gateway.sessions import Sessions
from cardhall.gateway.settings import Settings
from cardhall.gateway.shard_map import ShardMap
from cardhall.gateway.share_page import SharePage
from cardhall.gateway.sharing import Sharing
from cardhall.gateway.sign_in import SignInHandlers
from cardhall.gateway.switchboard import Switchboard
from cardhall.gateway.tokens import Tokens
from cardhall.runtime import rpc
from cardhall.runtime.app import App, Env
from cardhall.runtime.migrations import migrate

__all__ = ["Settings", "build"]


async def build(env: Env, settings: Settings) -> App:
    await migrate(env.db, SCHEMA)
    metrics, rates = Metrics(env.metrics), Rates()
    tokens = Tokens(env.secrets, env.world)
    revision = await env.db.fetch_value("SELECT max(revision) FROM accounts") or 0
    gate = Gate(env.db, env.world, tokens, revision)
    nicknames, actions = Nicknames(env.db), Actions(env.db, env.world)
    sessions = Sessions(env, settings, gate, tokens, rates, metrics)

    shards = ShardMap(env, metrics)
    switchboard = Switchboard(shards, env.world, nicknames, metrics, settings.backlog_bytes_max)
    intake = Intake(settings, switchboard, rates)
    play = PlayDesk(env.world, settings, gate, switchboard, nicknames, intake, metrics)
    gate.listeners += [nicknames.forget, play.check_again]

    sharing = Sharing(env, settings, nicknames)
    handlers = [
        SignInHandlers(env, settings, gate, sessions, rates),
        PlayerDirectoryHandlers(env.db),
        play,
        sharing,
        AdminHandlers(gate, actions),
        Monitor(settings, env.world),
    ]
    front = Front(env, settings, handlers, gate, rates, nicknames, actions)
    routes: list[Route] = [*callbacks.routes(env), SharePage(sharing, settings, env.world).route]

    async def keep_links() -> None:
        await shards.keep_links(switchboard)

    def http_door(server: rpc.Server) -> AbstractAsyncContextManager[object]:
        if not settings.http_listen:
            return nullcontext()
        from cardhall.gateway.http_door import HttpDoor, serve_http  # slow, and not for simulators

        return serve_http(HttpDoor(server, settings, routes, front.admit_stranger), settings)

    return App(
        server=front,
        jobs=[
            keep_links,
            shards.beat,
            switchboard.retry_watches,
            play.tend_streams,
            gate.follow,
            sessions.purge_idle,
            rates.sweep,
        ],
        # Not by the links: sign-in and the lobby work while the tables are away.
        ready=lambda: not intake.draining,
        drain=play.drain,
        other_doors=http_door,
    )
