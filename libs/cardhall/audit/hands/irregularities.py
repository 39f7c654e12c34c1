"""What the rules allow, but a house could abuse: voided hands, and seats without entropy."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cardhall.eventlog.chain import parse
from cardhall.eventlog.state import Hand


class Void(NamedTuple):
    """A hand that was called off."""

    hand_id: str
    player_ids: tuple[str, ...]
    dealt: bool
    reason: str

    def __str__(self) -> str:
        when = "after" if self.dealt else "before"
        return f"{self.hand_id} ({', '.join(self.player_ids)}), {when} the deal: {self.reason}"


class MissingEntropy(NamedTuple):
    """A seat that had no share in a shuffle. Only its receipt can confirm the reason."""

    hand_id: str
    seat: int
    player_id: str
    reason: str

    def __str__(self) -> str:
        return f"{self.hand_id}, {self.player_id}: recorded as {self.reason}"


def void_of(hand: Hand) -> Void | None:
    if hand.settled is None or not hand.settled.voided:
        return None
    return Void(hand.id, tuple(hand.seats), hand.play is not None, hand.settled.void_reason)


def seats_without_entropy(hand: Hand) -> list[int]:
    """Empty for a hand that was voided before its deal."""
    if hand.play is None:
        return []
    return [seat for seat in hand.seats.values() if not hand.answers.get(seat)]


def missing_entropy(hand: Hand, bodies: Sequence[bytes]) -> Iterator[MissingEntropy]:
    """The bodies are verified records, from the hand's first."""
    if not (seats := seats_without_entropy(hand)):
        return
    answered_commit: set[int] = set()
    for event in (event for body in bodies for event in parse(body).events):
        if event.HasField("commitments_shown"):
            break
        if event.HasField("entropy_committed"):
            answered_commit.add(event.entropy_committed.seat)
    for seat in seats:
        if hand.commitments[seat]:
            reason = "declined to reveal" if seat in hand.answers else "no reveal in time"
        else:
            reason = "declined to commit" if seat in answered_commit else "no commitment in time"
        yield MissingEntropy(hand.id, seat, hand.opened.seats[seat].player.id, reason)
