"""Decides a table's next record, and adds it to the open batch with each viewer's update."""

from functools import partial

from cardhall.api.table.v1.events_pb2 import Closed, Resumed, Seal
from cardhall.api.table.v1.log_pb2 import Act, OpenHand, Record, Vacate, VoidHand
from cardhall.api.table.v1.play_pb2 import (
    HAND_PHASE_PLAYING,
    HAND_PHASE_SEALED,
    HAND_PHASE_SETTLED,
    Update,
)
from cardhall.eventlog.chain import AppliedRecord, append
from cardhall.eventlog.decisions import RESTORED
from cardhall.eventlog.fairness import commitment_statement, seal_statement, seed_commitment
from cardhall.eventlog.savepoint import Savepoint
from cardhall.eventlog.schedule import deadline_of
from cardhall.eventlog.state import Table
from cardhall.refusals import Refused
from cardhall.table.keyring import Keyring
from cardhall.table.metrics import Metrics
from cardhall.table.storage.encryption import HandCipher
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.tables import game_faults
from cardhall.table.tables.clock import TableClock
from cardhall.table.tables.game_faults import GameFault
from cardhall.table.tables.live_table import LiveTable, Resumption, Watcher
from cardhall.table.tables.loaded_tables import LoadedTables
from cardhall.table.viewers.viewer_updates import (
    Cursors,
    RecordUpdates,
    add_state,
    may_watch,
    not_invited,
)
from cardhall.table.wrapping_key import WrappingKey

#: A snapshot comes before each hand, and this often where players come and go without one.
SNAPSHOT_EVERY_RECORDS = 1_000


class RecordWriter:
    """The one writer of records. Its caller holds the table's lock, and nothing here awaits."""

    def __init__(
        self,
        tables: LoadedTables,
        commits: GroupCommit,
        clock: TableClock,
        keyring: Keyring,
        wrapping_key: WrappingKey,
        cursors: Cursors,
        metrics: Metrics,
    ) -> None:
        self._tables = tables
        self._commits = commits
        self._clock = clock
        self._keyring = keyring
        self._wrapping_key = wrapping_key
        self._cursors = cursors
        self._metrics = metrics

    def prepare(self, live: LiveTable) -> tuple[Table, int]:
        """The table and the time.

        After an outage the table first logs that it has resumed. After a restore it first voids
        its live hand, calls off its match and pays everybody out.
        """
        table = live.require()
        now_ms = self.time_at(live, table)
        if live.outages != self._clock.outages:
            live.outages = self._clock.outages
            if live.restored:
                live.restored = False
                if table.live_hand and not table.match:
                    self.act(live, now_ms, Act(void_hand=VoidHand(reason=RESTORED)))
                if table.seatings or table.live_match:
                    self.act(live, now_ms, Act(vacate=Vacate()))
            if table.seatings:
                self._metrics.resumes.inc()
                self.act(live, now_ms, Act(resume=Resumed()))
        return table, now_ms

    def time_at(self, live: LiveTable, table: Table) -> int:
        """The time for a table's next record. An outage or a clock step renews its offset."""
        live.touched_ms = self._clock.now_ms()
        if live.outages != self._clock.outages:
            live.clock_offset_ms = self._clock.offset_for(table.time_ms)
        return max(live.touched_ms + live.clock_offset_ms, table.time_ms)

    def write(self, live: LiveTable, record: Record, request: int | None = None) -> str:
        """Returns the actor's cursor, or raises Refused. Call `prepare` first.

        A fault in the game refuses a malformed move, and otherwise voids the hand.
        """
        try:
            return self._write(live, record, request)
        except GameFault as fault:
            is_move = game_faults.is_players_move(record)
            if is_move and game_faults.only_refuses(live, record):
                self.report_fault(live, fault)
                raise game_faults.move_not_taken() from None
            self.void_failed_hand(live, record.time_ms, fault)
        if record.act.WhichOneof("kind") in ("time_out", "close_entropy", "mark_time"):
            return ""
        if is_move or record.command.WhichOneof("kind") in ("commit_entropy", "reveal_entropy"):
            raise game_faults.hand_voided()
        table = live.require()
        if table.closed and not record.HasField("offer"):
            return self._cursors.of(table, record.actor)
        record.ClearField("events")  # what does not need the hand, such as a Leave, is still done
        return self._write(live, record, request)

    def report_fault(self, live: LiveTable, fault: Exception) -> None:
        game_faults.report(live, fault, self._metrics)

    def void_failed_hand(self, live: LiveTable, now_ms: int, fault: Exception) -> None:
        """Closes the table too if its hands keep failing, or if its match cannot go on.

        With neither a live hand nor a match to call off, raises the fault.
        """
        table = live.require()
        has_match = bool(table.match_rules and table.seatings)
        if not (table.live_hand or (has_match and table.between_hands)):
            raise fault
        self.report_fault(live, fault)
        if table.live_hand:
            try:
                self._void(live, now_ms)
                return
            except GameFault:
                if not (has_match and table.live_hand):
                    raise
        act = Act(close=Closed(reason=game_faults.MATCH_CLOSE_REASON))
        self._write(live, Record(time_ms=now_ms, act=act), None)

    def _void(self, live: LiveTable, now_ms: int) -> None:
        live.failed_hands += 1
        act = Act(void_hand=VoidHand(reason=game_faults.VOID_REASON))
        if live.failed_hands >= game_faults.FAILED_HANDS_MAX:
            act = Act(close=Closed(reason=game_faults.CLOSE_REASON))
        self._write(live, Record(time_ms=now_ms, act=act), None)

    def _write(self, live: LiveTable, record: Record, request: int | None) -> str:
        table = live.require()
        cursor = self._append(live, table, record, request)
        if table.hand and table.hand.phase == HAND_PHASE_SETTLED:
            self.seal_hand(live, table)
        self._tables.schedule(live)
        return cursor

    def act(self, live: LiveTable, now_ms: int, act: Act) -> None:
        """Writes a record whose cause is the table's own."""
        self.write(live, Record(time_ms=now_ms, act=act))

    def show_up(
        self, live: LiveTable, now_ms: int, player_id: str, *, begins_watch: bool = False
    ) -> None:
        """A player has done something, which ends their sitting out once they have a watch."""
        has_watch = begins_watch or live.presence.has_watch(player_id)
        if act := live.attendance.show_up(live.require(), player_id, has_watch):
            self.act(live, now_ms, act)

    def open_hand(self, live: LiveTable, now_ms: int, hand_id: str, seed: bytes) -> None:
        table = live.require()
        statement = commitment_statement(hand_id, seed_commitment(hand_id, seed))
        key_id, signature = self._keyring.sign(statement)
        opening = OpenHand(hand_id=hand_id, seed=seed, key_id=key_id, signature=signature)
        opening.keeps_chairs = table.private and table.game.keeps_private_chairs
        self.act(live, now_ms, Act(open_hand=opening))

    def seal_hand(self, live: LiveTable, table: Table) -> None:
        """No signature covers the seal's own record, so that holds nothing new, not even a time."""
        hand = table.hand
        assert hand is not None
        assert hand.settled is not None
        key_id, signature = self._keyring.sign(seal_statement(hand.id, table.head_hash))
        act = Act(seal_hand=Seal(key_id=key_id, signature=signature))
        self._append(live, table, Record(time_ms=table.time_ms, act=act), None)
        if not hand.settled.voided:
            live.failed_hands = 0
        ending = "voided" if hand.settled.voided else "played"
        self._metrics.hands.labels(table.game.name, ending).inc()
        for sit_out in live.attendance.after_hand(table, live.watching_players()):
            self._append(live, table, Record(time_ms=table.time_ms, act=sit_out), None)

    def _append(self, live: LiveTable, table: Table, record: Record, request: int | None) -> str:
        snapshot = None
        if table.hand is None or table.hand.phase == HAND_PHASE_SEALED:
            live.requests.forget_old()
            overdue = table.sequence - live.snapshot_sequence >= SNAPSHOT_EVERY_RECORDS
            snapshot = table.snapshot() if overdue or record.act.HasField("open_hand") else None
        steps_before = table.step, dict(table.private_steps)
        updates = self._apply(live, table, record)
        cursor = self._cursors.of(table, record.actor)
        if updates is None:
            return cursor
        applied = updates.applied
        live.attendance.note_record(table, record)
        resumes = record.act.HasField("resume")
        live.resumption = Resumption(applied, *steps_before) if resumes else None
        batch = self._commits.batch
        answer = None if request is None else cursor
        cipher = self._cipher_for_record(live, table)
        live.stretch = batch.add_record(
            table, live.shard, live.stretch, applied, request, answer, cipher
        )
        if request is not None:
            live.requests.add(request, table.sequence)
        if snapshot is not None:
            batch.add_snapshot(live.shard, snapshot)
            live.snapshot_sequence = snapshot.sequence
        live.note_departures(table, applied)
        if table.match:
            self._metrics.count_matches(table.game.name, applied.table_events)
        self._add_updates(live, table, updates)
        return cursor

    def _cipher_for_record(self, live: LiveTable, table: Table) -> HandCipher | None:
        """None from the seal on. Stores a key with its first record, and again with the seal."""
        hand = table.hand
        if hand and hand.phase != HAND_PHASE_SEALED:
            if live.cipher is None:
                live.cipher, wrapped = self._wrapping_key.new_cipher(table.id, hand)
                self._commits.batch.add_hand_key(
                    live.shard, table.id, hand.first_sequence, wrapped, published=False
                )
        elif cipher := live.cipher:
            live.cipher = None
            self._commits.batch.add_hand_key(
                live.shard, table.id, cipher.first_sequence, cipher.key, published=True
            )
        return live.cipher

    def _apply(self, live: LiveTable, table: Table, record: Record) -> RecordUpdates | None:
        """Makes every call into the game that a record needs, before any of it is in the batch.

        Raises Refused or GameFault, and then the table is as it was.
        """
        savepoint, applied = Savepoint(table), None
        play_before = table.live_hand.play if table.live_hand else None
        try:
            if (applied := append(table, record)) is None:
                return None
            if table.hand and table.hand.phase == HAND_PHASE_PLAYING:
                deadline_of(table)
                if game_faults.is_players_move(record):
                    game_faults.try_out_input(table, record, play_before)
            updates = self.updates_of(live, table, applied)
            for watcher in live.watchers.values():
                updates.for_watcher(watcher)  # it keeps what it builds
        except Exception as fault:
            savepoint.roll_back()
            if isinstance(fault, Refused) and applied is None:
                raise
            raise GameFault from fault
        return updates

    def present(self, live: LiveTable, watcher: Watcher) -> Update:
        """An update with no events, which shows the table as it stands."""
        table = live.require()
        update = Update(
            table_id=live.id,
            cursor=self._cursors.of(table, watcher.player_id),
            time_ms=self._tables.now_ms(live),
            hand_id=table.hand.id if table.hand else "",
        )
        add_state(update, table, watcher, partial(self.report_fault, live))
        live.add_disconnected(update)
        return update

    def updates_of(self, live: LiveTable, table: Table, applied: AppliedRecord) -> RecordUpdates:
        # Who is disconnected changes without a record, so while anyone is, views are whole.
        only_game_changed = not (applied.table_events or live.disconnected)
        on_fault = partial(self.report_fault, live)
        return RecordUpdates(table, applied, self._cursors, on_fault, only_game_changed)

    def _add_updates(self, live: LiveTable, table: Table, updates: RecordUpdates) -> None:
        batch = self._commits.batch
        for client, watcher in list(live.watchers.items()):
            if update := updates.for_watcher(watcher):
                live.add_disconnected(update)
                batch.add_update(client, update)
            if not may_watch(table, watcher.player_id):
                self._tables.end_watch(live, client, not_invited())
        if updates.applied.public and not table.private:
            batch.play[table.game.name].updates.add().CopyFrom(updates.public)
