"""One commit's rows, and the replies and updates that are sent once they are on disk."""

import asyncio
import zlib
from collections import defaultdict
from collections.abc import Iterator

from cardhall.api.table.v1.log_pb2 import Fact, PlayBatch, Record, Snapshot
from cardhall.api.table.v1.play_pb2 import HAND_PHASE_SEALED, Answer, Frame, Update
from cardhall.api.table.v1.table_pb2 import LinkResponse, TableSummary
from cardhall.eventlog.chain import AppliedRecord
from cardhall.eventlog.state import Table
from cardhall.refusals import Refused
from cardhall.runtime.db.database import Transaction
from cardhall.table.storage.encryption import HandCipher
from cardhall.table.storage.facts import fact_of
from cardhall.table.storage.snapshots import PRUNE_SNAPSHOTS
from cardhall.table.storage.stretches import Stretch, StretchIds, open_stretch
from cardhall.table.viewers.gateway_links import ClientRoute, GatewayLink

# In the order in which they run.
_STRETCH = "INSERT INTO stretches VALUES ($1, $2, $3)"
_RECORD = "INSERT INTO records VALUES ($1, $2, $3, $4, $5, $6, $7)"
_HAND_KEY = "INSERT INTO hand_keys VALUES ($1, $2, $3, $4)"
_FACT = "INSERT INTO facts VALUES ($1, $2, $3, $4)"
_OFFER = "INSERT INTO offers VALUES ($1, $2)"
SNAPSHOT = (
    "INSERT INTO snapshots VALUES ($1, $2, $3, $4)"
    " ON CONFLICT (table_id, step) DO UPDATE SET checksum = $3, body = $4"
)
SUMMARY = (
    "INSERT INTO tables (id, shard, seated, sequence, closed, summary)"
    " VALUES ($1, $2, $3, $4, $5, $6)"
    " ON CONFLICT (id) DO UPDATE SET seated = $3, sequence = $4, closed = $5, summary = $6"
)
_DAMAGE = "UPDATE tables SET damage = $2 WHERE id = $1"
HAND_OPENED = (
    "INSERT INTO hands (id, table_id, number, game, first_sequence, opened_ms)"
    " VALUES ($1, $2, $3, $4, $5, $6)"
)
HAND_SEALED = "UPDATE hands SET last_sequence = $2, ended_ms = $3 WHERE id = $1"
HAND_PLAYER = "INSERT INTO hand_players VALUES ($1, $2, $3)"
_MATCH = "INSERT INTO matches VALUES ($1, $2, $3, $4, $5)"
_MATCH_PLAYER = "INSERT INTO match_players VALUES ($1, $2, $3)"
_NEEDS_LEAF = "INSERT INTO public_log_queue VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"
_STATEMENTS = (
    *(_STRETCH, _RECORD, _HAND_KEY, _FACT, _OFFER, SNAPSHOT, PRUNE_SNAPSHOTS, SUMMARY, _DAMAGE),
    *(_NEEDS_LEAF, HAND_OPENED, HAND_SEALED, HAND_PLAYER, _MATCH, _MATCH_PLAYER),
)


class Batch:
    """All that one commit writes and then releases, for every table of the process."""

    def __init__(self, fact_heads: list[int], stretch_ids: StretchIds) -> None:
        self._stretch_ids = stretch_ids
        self._fact_heads = fact_heads
        self._rows: defaultdict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._frames: dict[ClientRoute, Frame] = {}
        self._outgoing: defaultdict[GatewayLink, LinkResponse] = defaultdict(LinkResponse)
        #: The shards written to, whose leases the commit checks.
        self.shards: set[int] = set()
        self.records = 0
        self.facts: list[Fact] = []
        self.commands_accepted = 0
        #: What spectators see, by game.
        self.play: defaultdict[str, PlayBatch] = defaultdict(PlayBatch)
        self.waiters: list[asyncio.Future[None]] = []

    @property
    def empty(self) -> bool:
        return not (self.shards or self._outgoing or self.waiters)

    def add_update(self, client: ClientRoute, update: Update) -> None:
        self._frame(client).updates.add().CopyFrom(update)

    def add_answer(self, client: ClientRoute, answer: Answer) -> None:
        self._frame(client).answers.append(answer)
        if not answer.HasField("refusal"):
            self.commands_accepted += 1

    def end_watch(self, client: ClientRoute, table_id: str, why: Refused) -> None:
        self._frame(client).ended.add(table_id=table_id, refusal=why.to_proto())
        del self._frames[client]  # a frame's endings are read last, so what follows needs its own

    def add_record(
        self,
        table: Table,
        shard: int,
        stretch: Stretch | None,
        applied: AppliedRecord,
        request: int | None,
        cursor: str | None,
        cipher: HandCipher | None = None,
    ) -> Stretch | None:
        """Takes the stretch that the table's record before left open, and returns the next's."""
        if stretch is None or not stretch.has_room_for(table.sequence):
            stretch = Stretch(self._stretch_ids.next(shard), table.sequence)
            self._add(shard, _STRETCH, table.id, stretch.first_sequence, stretch.id)
        self.records += 1
        self.shards.add(shard)
        body = cipher.encrypt(applied.body) if cipher else applied.body
        if cipher and request is not None:
            request = cipher.mask_request(request, body)
        # The checksum is of the stored bytes. One of the plain bytes would confirm a guessed card.
        row = (table.id, table.sequence, stretch.id, request, cursor, zlib.crc32(body), body)
        self._rows[_RECORD].append(row)
        if fact := fact_of(table, shard, applied):
            self.add_fact(fact)
            self.add_summary(summary_of(table, shard), table.sequence)
        self._index_hand(table, shard, applied.record)
        if table.hand is None or table.hand.phase == HAND_PHASE_SEALED:
            self._queue_leaf(table, shard, applied.record)
        return open_stretch(table, stretch)

    def add_hand_key(
        self, shard: int, table_id: str, first_sequence: int, key: bytes, *, published: bool
    ) -> None:
        self._add(shard, _HAND_KEY, table_id, first_sequence, int(published), key)

    def add_fact(self, fact: Fact) -> None:
        self._fact_heads[fact.shard] += 1
        fact.number = self._fact_heads[fact.shard]
        self.facts.append(fact)
        row = (fact.shard, fact.number, fact.table.id, fact.SerializeToString())
        self._add(fact.shard, _FACT, *row)
        for statement, index_row in match_index_rows(fact):
            self._add(fact.shard, statement, *index_row)

    def add_summary(self, summary: TableSummary, sequence: int) -> None:
        self._add(summary.shard, SUMMARY, *summary_row(summary, sequence))

    def add_snapshot(self, shard: int, snapshot: Snapshot) -> None:
        body = snapshot.SerializeToString()
        self._add(shard, SNAPSHOT, snapshot.info.id, snapshot.step, zlib.crc32(body), body)
        self._add(shard, PRUNE_SNAPSHOTS, snapshot.info.id)

    def add_offer(self, shard: int, offer_id: str, refusal: bytes) -> None:
        self._add(shard, _OFFER, offer_id, refusal)

    def set_damage(self, shard: int, table_id: str, damage: str) -> None:
        self._add(shard, _DAMAGE, table_id, damage)

    async def write(self, tx: Transaction) -> None:
        await tx.execute_batch((sql, self._rows[sql]) for sql in _STATEMENTS)

    def send_frames(self, now_ms: int) -> None:
        for link, response in self._outgoing.items():
            for delivery in response.deliveries:
                frame = delivery.frame
                # A table that is dated ahead counts its deadlines by its own time.
                table_ms = frame.updates[-1].time_ms if frame.updates else 0
                frame.server_time_ms = max(now_ms, table_ms)
            link.send(response)
        self._outgoing.clear()

    def _frame(self, client: ClientRoute) -> Frame:
        if client not in self._frames:
            delivery = self._outgoing[client.link].deliveries.add(session=client.number)
            self._frames[client] = delivery.frame
        return self._frames[client]

    def _add(self, shard: int, statement: str, *row: object) -> None:
        self.shards.add(shard)
        self._rows[statement].append(row)

    def _queue_leaf(self, table: Table, shard: int, record: Record) -> None:
        """For the public log: a seal, or a record between hands."""
        hand_id = table.hand.id if table.hand and record.act.HasField("seal_hand") else ""
        row = (table.time_ms, table.id, table.sequence, hand_id, table.head_hash)
        self._add(shard, _NEEDS_LEAF, *row)

    def _index_hand(self, table: Table, shard: int, record: Record) -> None:
        hand = table.hand
        if hand and record.act.HasField("open_hand"):
            row = (hand.id, table.id, table.hands, table.game.name, table.sequence, table.time_ms)
            self._add(shard, HAND_OPENED, *row)
        elif hand and record.act.HasField("seal_hand"):
            self._add(shard, HAND_SEALED, hand.id, table.sequence, table.time_ms)
            for player_id in hand.seats:
                self._add(shard, HAND_PLAYER, player_id, table.time_ms, hand.id)


def match_index_rows(fact: Fact) -> Iterator[tuple[str, tuple[object, ...]]]:
    """The statements and rows that index a match, if this fact ends one."""
    for event in fact.events:
        if event.HasField("match_ended"):
            table, ended_ms = fact.table, event.match_ended.ended_ms
            yield _MATCH, (table.id, table.game, ended_ms, fact.shard, fact.number)
            for entrant in event.match_ended.entrants:
                yield _MATCH_PLAYER, (entrant.player.id, ended_ms, table.id)


def summary_row(summary: TableSummary, sequence: int) -> tuple[object, ...]:
    row = (summary.info.id, summary.shard, len(summary.seatings), sequence, int(summary.closed))
    return (*row, summary.SerializeToString())


def summary_of(table: Table, shard: int) -> TableSummary:
    return TableSummary(
        info=table.info,
        seatings=table.by_chair(),
        shard=shard,
        hands=table.hands,
        closed=table.closed,
    )
