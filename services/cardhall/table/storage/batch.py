"""What one commit holds: rows to write, and all that may be said once they are written."""

import asyncio
import zlib
from collections import defaultdict

from cardhall.api.table.v1.log_pb2 import Fact, Snapshot
from cardhall.api.table.v1.table_pb2 import TableSummary
from cardhall.eventlog.chain import Entry
from cardhall.eventlog.state import Table
from cardhall.runtime.db.database import Transaction
from cardhall.table.storage.stretches import Stretch, StretchIds
from cardhall.table.viewers.frames import OpenFrame, link_response
from cardhall.table.viewers.gateway_links import GatewayLink

#: One client's stream or call.
Session = tuple[GatewayLink, int]

_FACT_KINDS = frozenset(["seated", "topped_up", "item_used", "left", "settled", "closed"])

# In the order in which they run.
_STRETCH = "INSERT INTO stretches VALUES ($1, $2, $3)"
_RECORD = "INSERT INTO records VALUES ($1, $2, $3, $4, $5, $6, $7)"
_FACT = "INSERT INTO facts VALUES ($1, $2, $3, $4)"
_OFFER = "INSERT INTO offers VALUES ($1, $2)"
_SNAPSHOT = (
    "INSERT INTO snapshots VALUES ($1, $2, $3, $4)"
    " ON CONFLICT (table_id, step) DO UPDATE SET checksum = $3, body = $4"
)
_SUMMARY = (
    "INSERT INTO tables (id, shard, seated, sequence, closed, summary)"
    " VALUES ($1, $2, $3, $4, $5, $6)"
    " ON CONFLICT (id) DO UPDATE SET seated = $3, sequence = $4, closed = $5, summary = $6"
)
_DAMAGE = "UPDATE tables SET damage = $2 WHERE id = $1"
_HAND_OPENED = (
    "INSERT INTO hands (id, table_id, number, game, first_sequence, opened_ms)"
    " VALUES ($1, $2, $3, $4, $5, $6)"
)
_HAND_SEALED = "UPDATE hands SET last_sequence = $2, ended_ms = $3 WHERE id = $1"
_HAND_PLAYER = "INSERT INTO hand_players VALUES ($1, $2, $3)"
_STATEMENTS = (
    *(_STRETCH, _RECORD, _FACT, _OFFER, _SNAPSHOT, _SUMMARY, _DAMAGE),
    *(_HAND_OPENED, _HAND_SEALED, _HAND_PLAYER),
)


class Batch:
    def __init__(self, fact_heads: list[int], stretch_ids: StretchIds) -> None:
        self._stretch_ids = stretch_ids
        self._fact_heads = fact_heads
        self._rows: defaultdict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._frames: dict[Session, OpenFrame] = {}
        self._outgoing: defaultdict[GatewayLink, list[OpenFrame]] = defaultdict(list)
        #: The shards written to, whose leases the commit checks.
        self.shards: set[int] = set()
        self.records = 0
        self.facts: list[Fact] = []
        self.commands_accepted = 0
        #: The spectator's encoded updates, by game.
        self.play: defaultdict[str, list[bytes]] = defaultdict(list)
        self.waiters: list[asyncio.Future[None]] = []

    @property
    def empty(self) -> bool:
        return not (self.shards or self._outgoing or self.waiters)

    def frame(self, session: Session) -> OpenFrame:
        frame = self._frames.get(session)
        if frame is None or frame.ended:
            link, number = session
            frame = self._frames[session] = OpenFrame(number)
            self._outgoing[link].append(frame)
        return frame

    def add_record(
        self,
        table: Table,
        shard: int,
        stretch: Stretch | None,
        entry: Entry,
        request: int | None,
        cursor: str | None,
    ) -> Stretch:
        """Takes the stretch of the table's record before, and returns that of this one."""
        if stretch is None or not stretch.has_room_for(table.sequence):
            stretch = Stretch(self._stretch_ids.next(shard), table.sequence)
            self._add(shard, _STRETCH, table.id, stretch.first_sequence, stretch.id)
        self.records += 1
        self.shards.add(shard)
        body = entry.body
        row = (table.id, table.sequence, stretch.id, request, cursor, zlib.crc32(body), body)
        self._rows[_RECORD].append(row)
        if entry.own:
            self._index(table, shard, entry)
        return stretch

    def add_fact(self, fact: Fact) -> None:
        self._fact_heads[fact.shard] += 1
        fact.number = self._fact_heads[fact.shard]
        self.facts.append(fact)
        row = (fact.shard, fact.number, fact.table.id, fact.SerializeToString())
        self._add(fact.shard, _FACT, *row)

    def add_summary(self, summary: TableSummary, sequence: int) -> None:
        row = (summary.info.id, summary.shard, len(summary.seatings), sequence, int(summary.closed))
        self._add(summary.shard, _SUMMARY, *row, summary.SerializeToString())

    def add_snapshot(self, shard: int, snapshot: Snapshot) -> None:
        body = snapshot.SerializeToString()
        self._add(shard, _SNAPSHOT, snapshot.info.id, snapshot.step, zlib.crc32(body), body)

    def add_offer(self, shard: int, offer_id: str, refusal: bytes) -> None:
        self._add(shard, _OFFER, offer_id, refusal)

    def set_damage(self, shard: int, table_id: str, damage: str) -> None:
        self._add(shard, _DAMAGE, table_id, damage)

    async def write(self, tx: Transaction) -> None:
        for statement in _STATEMENTS:
            if rows := self._rows.get(statement):
                await tx.execute_many(statement, rows)

    def send_frames(self, now_ms: int) -> None:
        for link, frames in self._outgoing.items():
            link.send(link_response(frames, now_ms))
        self._outgoing.clear()

    def _add(self, shard: int, statement: str, *row: object) -> None:
        self.shards.add(shard)
        self._rows[statement].append(row)

    def _index(self, table: Table, shard: int, entry: Entry) -> None:
        record, events, hand = entry.record, entry.own, table.hand
        if facts := [event for event in events if event.WhichOneof("kind") in _FACT_KINDS]:
            self.add_fact(
                Fact(
                    shard=shard,
                    table=table.info,
                    sequence=table.sequence,
                    time_ms=table.time_ms,
                    events=facts,
                    request_id=record.command.request_id or record.offer.id,
                )
            )
            summary = TableSummary(
                info=table.info,
                seatings=table.by_chair(),
                shard=shard,
                hands=table.hands,
                closed=table.closed,
            )
            self.add_summary(summary, table.sequence)
        elif hand and events[0].HasField("hand_opened"):
            row = (hand.id, table.id, table.hands, table.game.name, table.sequence, table.time_ms)
            self._add(shard, _HAND_OPENED, *row)
        elif hand and events[0].HasField("sealed"):
            self._add(shard, _HAND_SEALED, hand.id, table.sequence, table.time_ms)
            for player_id in hand.seats:
                self._add(shard, _HAND_PLAYER, player_id, table.time_ms, hand.id)
