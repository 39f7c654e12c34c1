"""Wires the table service."""

from contextlib import suppress

from pydantic import PositiveInt

from cardhall.refusals import Refused
from cardhall.runtime.app import App, Env
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.settings import ServiceSettings
from cardhall.table.cluster.forwarding import Forwarding
from cardhall.table.cluster.leases import Leases
from cardhall.table.handlers.admin import TableAdminService
from cardhall.table.handlers.history import history_handlers
from cardhall.table.handlers.table import TableService
from cardhall.table.keyring import Keyring
from cardhall.table.metrics import Metrics
from cardhall.table.publisher import Publisher
from cardhall.table.schema import SCHEMA, begin_log, log_id_of
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.tables.clock import Clock
from cardhall.table.tables.commands import Commands
from cardhall.table.tables.loaded_tables import LoadedTables
from cardhall.table.tables.offers import Offers
from cardhall.table.tables.record_writer import RecordWriter
from cardhall.table.tables.timers import Timers
from cardhall.table.viewers.gateway_links import GatewayLinks
from cardhall.table.viewers.instructions import Instructions
from cardhall.table.viewers.viewer_updates import Cursors
from cardhall.table.viewers.watches import Watches


class Settings(ServiceSettings):
    #: Past either of these, a process starts no more tables, so that running ones keep their speed.
    tables_max: PositiveInt = 20_000
    overload_lag_ms: PositiveInt = 400


async def build(env: Env, settings: Settings) -> App:
    await migrate(env.db, SCHEMA)
    async with env.db.transaction() as tx:
        if not (log_id := await log_id_of(tx)):
            await begin_log(tx, log_id := env.world.new_id("log"))
    keyring = await Keyring.open(env.db, env.secrets.folder, env.world)

    metrics, clock, links = Metrics(env.metrics), Clock(env.world), GatewayLinks()
    journal = GroupCommit(env.db, clock, metrics)
    hall = LoadedTables(env.db, journal, clock)
    dealer = RecordWriter(hall, keyring, Cursors(log_id), metrics)
    timers = Timers(dealer, links, env.world)
    leases = Leases(hall, env.address, metrics)
    relay = Publisher(env, hall, log_id, metrics)
    forwarding = Forwarding(env, hall)
    metrics.links.set_function(lambda: len(links.open))

    def start_over() -> None:
        links.end_all()
        leases.start_over()

    def overloaded() -> bool:
        return len(hall.tables) > settings.tables_max or timers.lag_ms > settings.overload_lag_ms

    async def drain() -> None:
        with suppress(Refused):  # the others take the shards all the same, a little later
            await leases.leave()
        links.end_all()

    journal.on_commit, journal.on_failure = relay.note, start_over
    await leases.start()
    commands = Commands(dealer, log_each=settings.log_level == "debug")
    instructions = Instructions(hall, links, commands, Watches(dealer))
    offers = Offers(dealer, overloaded)
    tables = TableService(log_id, hall, links, dealer, instructions, offers, forwarding)
    return App(
        env.inner_server(tables, TableAdminService(dealer, forwarding), *history_handlers(env.db)),
        jobs=[
            *(journal.run, hall.run_errands, timers.run, timers.tidy),
            *(leases.run, leases.wake_tables, keyring.follow_rotation),
            *(relay.publish_facts, relay.publish_play),
        ],
        ready=lambda: leases.in_touch,
        drain=drain,
    )
