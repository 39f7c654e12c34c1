"""The matchmaking service's settings and wiring."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from cardhall.matchmaking.commits import Commits
from cardhall.matchmaking.handlers.admin import MatchmakingAdminService
from cardhall.matchmaking.handlers.lobby import LobbyService
from cardhall.matchmaking.handlers.match import MatchService
from cardhall.matchmaking.metrics import Metrics
from cardhall.matchmaking.offers.offer_worker import OfferWorker
from cardhall.matchmaking.offers.top_ups import Cashier
from cardhall.matchmaking.peers import Peers
from cardhall.matchmaking.rooms.rooms_file import DEFAULT_ROOMS, load_rooms
from cardhall.matchmaking.schema import SCHEMA
from cardhall.matchmaking.seats.player_location import Whereabouts
from cardhall.matchmaking.seats.regrouping import Regrouping
from cardhall.matchmaking.tickets.matcher import Matcher
from cardhall.matchmaking.tickets.ticket_service import BoxOffice, Limits
from cardhall.matchmaking.transitions import Transitions, concerns_seats
from cardhall.runtime.app import App, Env
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.events.fact_follower import FOLLOWER_SCHEMA, FactFollower
from cardhall.runtime.events.outbox import OUTBOX_SCHEMA, Outbox
from cardhall.runtime.settings import ServiceSettings

Pace = Annotated[Literal["normal", "instant"], BeforeValidator(lambda pace: str(pace).lower())]


class Settings(ServiceSettings):
    """docs/lobby.md explains each."""

    rooms: Path = DEFAULT_ROOMS
    pace: Pace = "normal"
    quick_match_wait_ms: int = Field(5_000, ge=0, le=60_000)
    ticket_lifetime_ms: int = Field(120_000, ge=1_000, le=3_600_000)
    tickets_waiting_max: int = Field(20_000, ge=1)


async def build(env: Env, settings: Settings) -> App:
    instant = settings.pace == "instant"
    rooms = load_rooms(settings.rooms, instant=instant)
    await migrate(env.db, SCHEMA, OUTBOX_SCHEMA, FOLLOWER_SCHEMA)

    commits, outbox, peers, metrics = Commits(env.db), Outbox(env), Peers(env), Metrics(env, rooms)
    steps = Transitions(env.world, commits, outbox, metrics)
    follower = FactFollower(env, steps.apply_facts, commits.committed, concerns_seats)
    whereabouts = Whereabouts(env.db, follower)
    # However long the wait for near ratings is set, it ends well before the ticket does.
    patience_ms = min(settings.quick_match_wait_ms, settings.ticket_lifetime_ms // 2)
    usher = Matcher(env, rooms, commits, steps, 0 if instant else patience_ms)
    courier = OfferWorker(env.db, commits, steps, peers)
    limits = Limits(settings.ticket_lifetime_ms, settings.tickets_waiting_max)
    box_office = BoxOffice(env, rooms, commits, steps, peers, whereabouts, limits)
    return App(
        server=env.inner_server(
            LobbyService(env, rooms, peers, whereabouts),
            MatchService(box_office, Cashier(env, commits, steps, peers)),
            MatchmakingAdminService(env, follower, whereabouts),
        ),
        jobs=[
            commits.run,
            usher.run,
            courier.run,
            Regrouping(env.db, rooms, peers).run,
            outbox.relay,
            metrics.refresh,
            *follower.jobs,
        ],
    )
