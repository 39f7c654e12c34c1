"""Wires the leaderboard service."""

from typing import NamedTuple

from cardhall.leaderboard.boards.catalogue import BoardCatalogue
from cardhall.leaderboard.boards.periods import Calendar
from cardhall.leaderboard.handlers.admin import LeaderboardAdminService
from cardhall.leaderboard.handlers.leaderboard import LeaderboardService
from cardhall.leaderboard.handlers.rating import RatingService
from cardhall.leaderboard.handlers.statistics import StatisticsService
from cardhall.leaderboard.metrics import Metrics
from cardhall.leaderboard.player_data import SECTIONS
from cardhall.leaderboard.projection.projector import Projector, ends_a_hand
from cardhall.leaderboard.projection.rebuilding import CountingRules, save_rules
from cardhall.leaderboard.schema import SCHEMAS
from cardhall.leaderboard.settings import Settings
from cardhall.runtime.app import App, Env
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.events.fact_follower import FactFollower
from cardhall.runtime.events.outbox import Outbox
from cardhall.runtime.player_data import PlayerDataService


class Writers(NamedTuple):
    """The parts that write to the database, which an offline rebuild uses too."""

    outbox: Outbox
    follower: FactFollower
    projector: Projector
    admin: LeaderboardAdminService


def build_writers(env: Env, rules: CountingRules, metrics: Metrics) -> Writers:
    outbox = Outbox(env)
    projector = Projector(env, rules, outbox, metrics)
    follower = FactFollower(env, projector.apply_facts, projector.wakeup.set, ends_a_hand)
    return Writers(outbox, follower, projector, LeaderboardAdminService(env, follower, projector))


async def build(env: Env, settings: Settings) -> App:
    await migrate(env.db, *SCHEMAS)
    rules = CountingRules(settings.time_zone, settings.boards_count_private_tables)
    async with env.db.transaction() as tx:
        await save_rules(tx, rules)
    metrics = Metrics(env)
    outbox, follower, projector, admin = build_writers(env, rules, metrics)
    catalogue, calendar = BoardCatalogue(settings.game_center_ids), Calendar(settings.time_zone)
    boards = LeaderboardService(env.db, env.world, catalogue, calendar)
    return App(
        server=env.inner_server(
            boards,
            StatisticsService(env.db),
            RatingService(env.db),
            admin,
            PlayerDataService(env.db, SECTIONS),
        ),
        jobs=[*follower.jobs, projector.run, projector.fill_periods, metrics.run, outbox.relay],
    )
