"""Wires the table service."""

from contextlib import suppress

from cardhall.api.wallet.v1.ledger_rpc import TransferChainClient
from cardhall.refusals import Refused
from cardhall.runtime.allowance import Allowance
from cardhall.runtime.app import App, Env
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.player_data import PlayerDataService
from cardhall.table.archive.archiver import Archiver
from cardhall.table.archive.reader import Archive
from cardhall.table.archive.schedule import ArchiveSchedule
from cardhall.table.cluster.forwarding import Forwarding
from cardhall.table.cluster.leases import Leases
from cardhall.table.handlers.admin import TableAdminService
from cardhall.table.handlers.history import HistoryService
from cardhall.table.handlers.public_log import PublicLogService
from cardhall.table.handlers.showcase import ShowcaseService
from cardhall.table.handlers.table import TableService
from cardhall.table.keyring import Keyring, read_keys
from cardhall.table.metrics import Metrics
from cardhall.table.player_data import sections
from cardhall.table.public_log.sequencer import Sequencer, SequencerJobs
from cardhall.table.publisher import Publisher
from cardhall.table.schema import SCHEMA
from cardhall.table.settings import Settings
from cardhall.table.storage.fact_reader import FactReader
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.storage.log_identity import begin_log, log_id_of
from cardhall.table.tables.clock import TableClock
from cardhall.table.tables.commands import Commands
from cardhall.table.tables.loaded_tables import LoadedTables
from cardhall.table.tables.offers import Offers
from cardhall.table.tables.record_writer import RecordWriter
from cardhall.table.tables.timers import Timers
from cardhall.table.viewers.disconnections import Disconnections
from cardhall.table.viewers.gateway_links import GatewayLinks
from cardhall.table.viewers.link_reader import LinkReader
from cardhall.table.viewers.viewer_updates import Cursors
from cardhall.table.viewers.watches import Watches
from cardhall.table.wrapping_key import WrappingKey

__all__ = ["Settings", "build"]


async def build(env: Env, settings: Settings) -> App:
    db = env.db
    await migrate(db, SCHEMA)
    async with db.transaction() as tx:
        if not (log_id := await log_id_of(tx)):
            await begin_log(tx, log_id := env.world.new_id("log"))
    # A cluster's processes may each have a copy of the folder, and must not each make a key.
    may_create = db.engine == "sqlite" or not read_keys(env.secrets.folder)
    keyring = await Keyring.open(db, env.secrets.folder, env.world)
    wrapping_key = WrappingKey(env.secrets)
    wrapping_key.prepare(may_create=may_create)

    metrics, clock, links = Metrics(env.metrics), TableClock(env.world), GatewayLinks()
    cursors = Cursors(log_id)
    commits = GroupCommit(db, clock, metrics)
    archive = Archive(env.world, public=True)
    facts = FactReader(db, archive)
    tables = LoadedTables(db, archive, wrapping_key, commits, clock, metrics)
    writer = RecordWriter(tables, commits, clock, keyring, wrapping_key, cursors, metrics)
    timers = Timers(tables, writer, commits, clock, links, env.world, metrics)
    leases = Leases(db, tables, commits, env.address, metrics)
    publisher = Publisher(env, facts, tables.shards, commits.fact_heads, log_id, metrics)
    forwarding = Forwarding(env, tables.shards)
    sequencer = Sequencer(db, archive, keyring, TransferChainClient(env.peer("wallet")))
    public_log = SequencerJobs(sequencer, tables.shards, metrics.public_log_lag)
    metrics.links.set_function(lambda: len(links.open))

    def start_over() -> None:
        links.end_all()
        leases.start_over()

    def overloaded() -> bool:
        return len(tables.by_id) > settings.tables_max or timers.lag_ms > settings.overload_lag_ms

    async def drain() -> None:
        with suppress(Refused):  # the others take the shards all the same, a little later
            await leases.leave()
        links.end_all()
        await public_log.drain()

    commits.on_commit, commits.on_failure = publisher.note, start_over
    await leases.start()
    runs = Allowance(settings.runs_per_10_minutes, "runs")
    commands = Commands(tables, writer, commits, metrics, runs)
    watches = Watches(db, tables, writer, commits, cursors)
    link_reader = LinkReader(links, commands, watches, commits, tables.deadlines.wakeup)
    offers = Offers(db, tables, writer, commits, overloaded)
    disconnections = Disconnections(tables, writer, commits)
    history = HistoryService(db, archive)
    archiver = Archiver(db, archive, env.world, settings.archive_to)
    return App(
        env.inner_server(
            TableService(
                db, facts, log_id, tables, writer, commits, link_reader, offers, forwarding
            ),
            TableAdminService(db, tables, writer, commits, forwarding),
            history,
            ShowcaseService(db, history),
            PublicLogService(db),
            PlayerDataService(db, sections(archive)),
        ),
        jobs=[
            *(commits.run, timers.run, *tables.jobs, disconnections.run, *offers.jobs),
            *(leases.run, leases.load_tables, keyring.follow_rotation),
            *(publisher.publish_facts, publisher.publish_play),
            *(public_log.follow_tables, public_log.follow_ledger),
            ArchiveSchedule(archiver, settings, tables.shards, metrics).run,
        ],
        ready=lambda: leases.reaches_database,
        drain=drain,
    )
