"""Buy-ins, top-ups, item uses and fees. An answer is stored for good, so a retry gets the same."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.api.table.v1.events_pb2 import TableInfo
from cardhall.api.table.v1.log_pb2 import Offer, Record
from cardhall.eventlog.state import Table
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.database import Reader
from cardhall.runtime.db.read_queue import ReadQueue
from cardhall.runtime.rpc.command_size import require_command_size
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.tables.live_table import LiveTable
from cardhall.table.tables.loaded_tables import LoadedTables
from cardhall.table.tables.record_writer import RecordWriter

OFFERS_PER_HAND_MAX = 50


class Offers:
    """Accepts or refuses matchmaking's offers, idempotently."""

    def __init__(
        self,
        db: Reader,
        tables: LoadedTables,
        writer: RecordWriter,
        commits: GroupCommit,
        overloaded: Callable[[], bool],
    ) -> None:
        self._tables = tables
        self._writer = writer
        self._commits = commits
        self._overloaded = overloaded
        self._answers = ReadQueue(partial(_stored_answers, db))
        self.jobs = [self._answers.run]

    async def answer(self, offer: Offer) -> Refusal | None:
        """None if the offer is accepted. It returns once the answer is on disk."""
        if not offer.id or not offer.player.id:
            raise Refused(Reason.REASON_INVALID_REQUEST, "An offer needs an id and a player.")
        async with self._tables.lock(offer.table_id) as live:
            await self._commits.flushed()  # an earlier try's answer may still be in the batch
            refusal = await self._answers.find(offer.id)
            live.require_current()
            if refusal is None:
                refusal = self._decide(live, offer)
                self._commits.batch.add_offer(live.shard, offer.id, refusal)
        await self._commits.flushed()
        return Refusal.FromString(refusal) if refusal else None

    def _decide(self, live: LiveTable, offer: Offer) -> bytes:
        """The encoded refusal, or empty if the offer is accepted."""
        is_new = live.state is None and not live.damage and offer.HasField("buy_in")
        try:
            offer.DiscardUnknownFields()
            offer.player.ClearField("nickname")
            if offer.HasField("use_item"):
                require_command_size(offer.use_item.move)
            if offer.HasField("pay_fee"):
                require_command_size(offer.pay_fee.move)
            if is_new:
                live.state = new_table(offer.table_id, offer.buy_in.table)
            table, now_ms = self._writer.prepare(live)
            if offer.HasField("buy_in") and not table.seatings and self._overloaded():
                message = "The server is too busy to start another table. Try again in a while."
                raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=5_000)
            if not offer.HasField("use_item"):
                _count(live, table, offer.player.id)
            self._writer.write(live, Record(time_ms=now_ms, offer=offer))
            self._writer.show_up(live, now_ms, offer.player.id)
            if offer.HasField("buy_in"):
                live.presence.note_contact(offer.player.id)
        except Refused as refused:
            if is_new:
                live.state = None
            return refused.to_proto().SerializeToString()
        return b""


async def _stored_answers(db: Reader, offer_ids: Sequence[str]) -> dict[str, bytes]:
    rows = await rows_among(db, "SELECT id, refusal FROM offers WHERE id", offer_ids)
    return {row["id"]: row["refusal"] for row in rows}


def _count(live: LiveTable, table: Table, player_id: str) -> None:
    """Nobody may swell a hand's record by topping up one chip at a time."""
    if live.offers[0] != table.hands:
        live.offers = (table.hands, Counter())
    counts = live.offers[1]
    counts[player_id] += 1
    if counts[player_id] > OFFERS_PER_HAND_MAX:
        message = f"You may buy in or top up {OFFERS_PER_HAND_MAX} times a hand. Wait for the next."
        raise Refused(Reason.REASON_LIMIT_REACHED, message)


def new_table(table_id: str, info: TableInfo) -> Table:
    try:
        if info.id != table_id:
            raise ValueError("the offer names two tables")
        return Table(info)
    except (LookupError, ValueError) as error:
        message = f"The table cannot be opened: {error}."
        raise Refused(Reason.REASON_INVALID_REQUEST, message) from error
    except Exception as fault:  # a retry would fail the same way, with the chips in escrow
        message = f"The table cannot be opened: the game failed ({type(fault).__name__})."
        raise Refused(Reason.REASON_INVALID_REQUEST, message) from fault
