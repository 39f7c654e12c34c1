"""Writes a table's next record, and tells everybody who may know."""

from google.protobuf.message import Message

from cardhall.api.table.v1.events_pb2 import Resumed, Seal
from cardhall.api.table.v1.log_pb2 import Act, Record, VoidHand
from cardhall.api.table.v1.play_pb2 import HAND_PHASE_SEALED, HAND_PHASE_SETTLED
from cardhall.eventlog.chain import append
from cardhall.eventlog.draft import Adviser
from cardhall.eventlog.fairness import seal_statement
from cardhall.eventlog.state import Table
from cardhall.table.keyring import Keyring
from cardhall.table.metrics import Metrics
from cardhall.table.storage.batch import Batch
from cardhall.table.tables.live_table import LiveTable, Resumption
from cardhall.table.tables.loaded_tables import LoadedTables
from cardhall.table.viewers.viewer_updates import Bulletin, Cursors, may_watch, not_invited

#: A snapshot comes before each hand, and this often where players come and go without one.
_SNAPSHOT_EVERY_RECORDS = 1_000
_RESTORED = "The server was restored from a backup."


def advise(table: Table, seat: int, command: Message, by_table: bool) -> Message | None:
    assert table.hand is not None
    return table.game.advise(table.hand.play, seat, command, by_table)


class RecordWriter:
    def __init__(
        self, hall: LoadedTables, keyring: Keyring, cursors: Cursors, metrics: Metrics
    ) -> None:
        self.hall = hall
        self.keyring = keyring
        self.cursors = cursors
        self.metrics = metrics

    def ready(self, live: LiveTable) -> tuple[Table, int]:
        """The table and the time. After an outage, the table first logs that it has resumed."""
        table, clock = live.require(), self.hall.clock
        now_ms = live.touched_ms = clock.now_ms()
        if live.outages != clock.outages:
            live.outages = clock.outages
            if live.must_void:
                live.must_void = False
                self.act(live, now_ms, Act(void_hand=VoidHand(reason=_RESTORED)))
            if table.seatings:
                self.metrics.resumes.inc()
                self.act(live, now_ms, Act(resume=Resumed()))
        return table, now_ms

    def act(self, live: LiveTable, now_ms: int, act: Act) -> None:
        self.write(live, Record(time_ms=now_ms, act=act))

    def write(
        self, live: LiveTable, record: Record, request: int | None = None, adviser: Adviser = advise
    ) -> str:
        """Returns the actor's cursor, or raises Refused. Call `ready` first."""
        table = live.require()
        cursor = self._append(live, table, record, request, adviser)
        if table.hand and table.hand.phase == HAND_PHASE_SETTLED:
            self.seal(live, table)
        self.hall.schedule(live)
        return cursor

    def seal(self, live: LiveTable, table: Table) -> None:
        """No signature covers the seal's own record, so that holds nothing new, not even a time."""
        hand = table.hand
        assert hand is not None
        assert hand.settled is not None
        key_id, signature = self.keyring.sign(seal_statement(hand.id, table.head_hash))
        act = Act(seal_hand=Seal(key_id=key_id, signature=signature))
        self._append(live, table, Record(time_ms=table.time_ms, act=act), None, advise)
        self.metrics.hands.labels(
            table.game.name, "voided" if hand.settled.voided else "played"
        ).inc()

    def _append(
        self, live: LiveTable, table: Table, record: Record, request: int | None, adviser: Adviser
    ) -> str:
        snapshot = before = None
        if table.hand is None or table.hand.phase == HAND_PHASE_SEALED:
            live.forget_old_requests()
            overdue = table.sequence - live.snapshot_sequence >= _SNAPSHOT_EVERY_RECORDS
            snapshot = table.snapshot() if overdue or record.act.HasField("open_hand") else None
        if request is None and record.act.HasField("resume"):
            before = (table.step, dict(table.private_steps))
        if (entry := append(table, record, adviser)) is None:
            return self.cursors.of(table, record.actor)
        bulletin = Bulletin(table, entry, self.cursors)
        cursor = bulletin.cursor or self.cursors.of(table, record.actor)
        live.resumption = Resumption(entry, *before) if before else None
        batch = self.hall.journal.batch
        answer = None if request is None else cursor
        live.stretch = batch.add_record(table, live.shard, live.stretch, entry, request, answer)
        if request is not None:
            live.requests.add(request)
        if snapshot is not None:
            batch.add_snapshot(live.shard, snapshot)
            live.snapshot_sequence = snapshot.sequence
        self._announce(batch, live, table, bulletin)
        return cursor

    def _announce(self, batch: Batch, live: LiveTable, table: Table, bulletin: Bulletin) -> None:
        plain_cursor = "" if bulletin.names_players else bulletin.cursor
        for session, watcher in live.watchers.items():
            if update := bulletin.update_for(watcher):
                cursor = plain_cursor if watcher.events_only else ""
                batch.frame(session).add_update(live.id, update, cursor)
        if table.private:
            for session, watcher in list(live.watchers.items()):
                if not may_watch(table, watcher.player_id):
                    self.hall.end_watch(live, session, not_invited())
        elif bulletin.public:
            batch.play[table.game.name].append(bulletin.public)
