"""The transfers that a table's facts imply, computed independently of the wallet's code."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cardhall.api.table.v1.events_pb2 import Settled, TableEvent
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.api.wallet.v1 import ledger_pb2 as pb
from cardhall.audit.ledger.ledger_checks import (
    ESCROW,
    HOUSE,
    ISSUER,
    PLAYER,
    STAKE,
    BalanceKey,
    kind_name,
)


class TransferKey(NamedTuple):
    """Identifies a transfer by the fact that caused it."""

    table_id: str
    fact_number: int
    kind: pb.TransferKind.ValueType
    #: The hand settled, or else the offer or seating.
    subject: str

    @classmethod
    def of(cls, transfer: pb.Transfer) -> "TransferKey":
        subject = transfer.hand_id or transfer.offer_id
        return cls(transfer.table_id, transfer.fact_number, transfer.kind, subject)

    def __str__(self) -> str:
        kind = kind_name(pb.TransferKind, self.kind)
        return f"the {kind} of {self.subject} at table {self.table_id} (fact {self.fact_number})"


#: The net change of each balance. Unchanged ones are left out.
Amounts = dict[BalanceKey, int]


def amounts(moves: Iterable[tuple[BalanceKey, int]]) -> Amounts:
    sums = Counter[BalanceKey]()
    for key, amount in moves:
        sums[key] += amount
    return {key: amount for key, amount in sums.items() if amount}


def stake(seating_id: str, player_id: str) -> BalanceKey:
    return BalanceKey(STAKE, seating_id, player_id, "chips")


def expected_transfers(fact: Fact) -> Iterator[tuple[TransferKey, Amounts]]:
    for event in fact.events:
        if transfer := _transfer_for(event, staked=fact.table.stack_max > 0):
            kind, subject, moves = transfer
            yield TransferKey(fact.table.id, fact.number, kind, subject), amounts(moves)


_Moves = list[tuple[BalanceKey, int]]


def _transfer_for(
    event: TableEvent, *, staked: bool
) -> tuple[pb.TransferKind.ValueType, str, _Moves] | None:
    match event.WhichOneof("kind"):
        case "seated" if event.seated.stack:
            seating = event.seated
            moves = _from_escrow(seating.id, seating.stack, stake(seating.id, seating.player.id))
            return pb.TRANSFER_KIND_BUY_IN, seating.id, moves
        case "topped_up":
            top = event.topped_up
            moves = _from_escrow(top.offer_id, top.chips, stake(top.seating_id, top.player_id))
            return pb.TRANSFER_KIND_TOP_UP, top.offer_id, moves
        case "item_used":
            used, asset = event.item_used, f"item:{event.item_used.item}"
            escrow = BalanceKey(ESCROW, used.offer_id, used.player_id, asset)
            moves = [(escrow, -1), (BalanceKey(ISSUER, "", "", asset), 1)]
            return pb.TRANSFER_KIND_ITEM_USE, used.offer_id, moves
        case "settled" if staked or amounts(_settlement(event.settled)):
            return pb.TRANSFER_KIND_SETTLEMENT, event.settled.hand_id, _settlement(event.settled)
        case "left" if event.left.paid_out:
            left = event.left
            moves = _to_wallet(stake(left.seating_id, left.player_id), left.paid_out)
            return pb.TRANSFER_KIND_PAYOUT, left.seating_id, moves
    return None


def _from_escrow(offer_id: str, chips: int, target: BalanceKey) -> _Moves:
    return [(BalanceKey(ESCROW, offer_id, target.player_id, "chips"), -chips), (target, chips)]


def _to_wallet(source: BalanceKey, chips: int) -> _Moves:
    return [
        (source, -chips),
        (BalanceKey(PLAYER, source.player_id, source.player_id, "chips"), chips),
    ]


def _settlement(settled: Settled) -> _Moves:
    moves = [(BalanceKey(HOUSE, "", "", "chips"), settled.rake)]
    for seat in settled.seats:
        own = stake(seat.seating_id, seat.player.id)
        moves += [(own, seat.chips), *_to_wallet(own, seat.returned)]
    return moves


class TableStacks:
    """The stacks at the tables by their facts, and the chips held for hands not yet settled."""

    def __init__(self) -> None:
        self.stacks: dict[BalanceKey, int] = {}
        self._gone: set[BalanceKey] = set()

    def apply(self, fact: Fact) -> None:
        for event in fact.events:
            match event.WhichOneof("kind"):
                case "seated":
                    self.stacks[stake(event.seated.id, event.seated.player.id)] = event.seated.stack
                case "topped_up":
                    top = event.topped_up
                    self._add(stake(top.seating_id, top.player_id), top.chips)
                case "left":
                    key = stake(event.left.seating_id, event.left.player_id)
                    self.stacks.pop(key, None)
                    if event.left.held:
                        self.stacks[key] = event.left.held
                        self._gone.add(key)
                case "settled":
                    for seat in event.settled.seats:
                        self._add(key := stake(seat.seating_id, seat.player.id), seat.chips)
                        if key in self._gone:
                            self._gone.remove(key)
                            self.stacks.pop(key, None)

    def _add(self, key: BalanceKey, chips: int) -> None:
        if key in self.stacks:
            self.stacks[key] += chips
