"""Wires the leaderboard service."""

from difflib import get_close_matches
from typing import Annotated, NamedTuple
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from cardhall.leaderboard.boards.catalogue import Board, Catalogue
from cardhall.leaderboard.boards.periods import Calendar
from cardhall.leaderboard.handlers.admin import LeaderboardAdminService
from cardhall.leaderboard.handlers.boards import Boards, Ratings, Statistics
from cardhall.leaderboard.projection.projector import Projector, ends_a_hand
from cardhall.leaderboard.projection.rebuilding import CountingRules, remember_rules
from cardhall.leaderboard.schema import SCHEMA
from cardhall.refusals import Refused, quoted
from cardhall.runtime.app import App, Env
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.events.fact_follower import FOLLOWER_SCHEMA, FactFollower
from cardhall.runtime.events.outbox import OUTBOX_SCHEMA, Outbox
from cardhall.runtime.settings import ServiceSettings

SCHEMAS = (SCHEMA, OUTBOX_SCHEMA, FOLLOWER_SCHEMA)


def _known_zone(name: str) -> str:
    zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    typed = name.strip().lower().replace(" ", "_")
    if typed in zones:
        return zones[typed]
    close = get_close_matches(typed, zones, n=1)
    advice = f"Did you mean {zones[close[0]]}?" if close else "Name one such as Asia/Kolkata."
    raise ValueError(f"there is no time zone {quoted(name)}. {advice}")


def _known_boards(game_center_ids: dict[str, str]) -> dict[str, str]:
    for name in game_center_ids:
        try:
            Board.named(name)
        except Refused as refused:
            raise ValueError(f'{quoted(name)} is no "game" or "game/room". {refused}') from None
    return game_center_ids


class Settings(ServiceSettings):
    # Not validated by default: listing the zones reads hundreds of files.
    time_zone: Annotated[str, AfterValidator(_known_zone)] = Field("UTC", validate_default=False)
    boards_count_private_tables: bool = True
    game_center_ids: Annotated[dict[str, str], AfterValidator(_known_boards)] = Field({})


class Writers(NamedTuple):
    outbox: Outbox
    follower: FactFollower
    projector: Projector
    admin: LeaderboardAdminService


def writers(env: Env, rules: CountingRules) -> Writers:
    """All that changes the database. A rebuild of a stopped stack drives these by itself."""
    outbox = Outbox(env)
    projector = Projector(env, rules, outbox)
    follower = FactFollower(env, projector.take_facts, projector.wakeup.set, ends_a_hand)
    return Writers(outbox, follower, projector, LeaderboardAdminService(env, follower, projector))


async def build(env: Env, settings: Settings) -> App:
    await migrate(env.db, *SCHEMAS)
    rules = CountingRules(settings.time_zone, settings.boards_count_private_tables)
    async with env.db.transaction() as tx:
        await remember_rules(tx, rules)
    outbox, follower, projector, admin = writers(env, rules)
    catalogue, calendar = Catalogue(settings.game_center_ids), Calendar(settings.time_zone)
    boards = Boards(env.db, env.world, catalogue, calendar)
    return App(
        server=env.inner_server(boards, Statistics(env.db), Ratings(env.db), admin),
        jobs=[*follower.jobs, projector.run, projector.watch_backlog, outbox.relay],
    )
