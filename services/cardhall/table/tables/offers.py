"""Buy-ins, top-ups and item uses. An answer is stored for good, so no retry can get another."""

from collections import Counter
from collections.abc import Callable

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.api.table.v1.log_pb2 import Offer, Record
from cardhall.eventlog.state import Table
from cardhall.refusals import Reason, Refused
from cardhall.table.tables.commands import COMMAND_BYTES_MAX
from cardhall.table.tables.live_table import LiveTable
from cardhall.table.tables.record_writer import RecordWriter

OFFERS_PER_HAND_MAX = 50


class Offers:
    def __init__(self, dealer: RecordWriter, overloaded: Callable[[], bool]) -> None:
        self._dealer = dealer
        self._overloaded = overloaded

    async def answer(self, offer: Offer) -> Refusal | None:
        """None if the offer is accepted."""
        if not offer.id or not offer.player.id:
            raise Refused(Reason.REASON_INVALID_REQUEST, "An offer needs an id and a player.")
        hall, refusal = self._dealer.hall, b""

        async def answer_once(live: LiveTable) -> None:
            nonlocal refusal
            stored = await hall.db.fetch_value("SELECT refusal FROM offers WHERE id = $1", offer.id)
            live.require_current()
            refusal = self._decide(live, offer) if stored is None else stored
            if stored is None:
                hall.journal.batch.add_offer(live.shard, offer.id, refusal)

        await hall.call(offer.table_id, answer_once)
        return Refusal.FromString(refusal) if refusal else None

    def _decide(self, live: LiveTable, offer: Offer) -> bytes:
        is_new = live.state is None and not live.damage and offer.HasField("buy_in")
        try:
            offer.DiscardUnknownFields()
            offer.player.ClearField("nickname")
            if offer.use_item.ByteSize() > COMMAND_BYTES_MAX:
                message = f"A move is at most {COMMAND_BYTES_MAX:,} bytes."
                raise Refused(Reason.REASON_LIMIT_REACHED, message)
            if is_new:
                live.state = _new_table(offer)
            table, now_ms = self._dealer.ready(live)
            if offer.HasField("buy_in") and not table.seatings and self._overloaded():
                message = "The server is too busy to start another table. Try again in a while."
                raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=5_000)
            if not offer.HasField("use_item"):
                _count(live, table, offer.player.id)
            self._dealer.write(live, Record(time_ms=now_ms, offer=offer))
        except Refused as refused:
            if is_new:
                live.state = None
            return refused.to_proto().SerializeToString()
        return b""


def _count(live: LiveTable, table: Table, player_id: str) -> None:
    """Nobody may swell a hand's record by topping up one chip at a time."""
    if live.offers[0] != table.hands:
        live.offers = (table.hands, Counter())
    counts = live.offers[1]
    counts[player_id] += 1
    if counts[player_id] > OFFERS_PER_HAND_MAX:
        message = f"You may buy in or top up {OFFERS_PER_HAND_MAX} times a hand. Wait for the next."
        raise Refused(Reason.REASON_LIMIT_REACHED, message)


def _new_table(offer: Offer) -> Table:
    try:
        if offer.buy_in.table.id != offer.table_id:
            raise ValueError("the offer names two tables")
        return Table(offer.buy_in.table)
    except (LookupError, ValueError) as error:
        message = f"The table cannot be opened: {error}."
        raise Refused(Reason.REASON_INVALID_REQUEST, message) from error
