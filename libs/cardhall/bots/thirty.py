"""Bots for Thirty Point."""

from collections.abc import Sequence
from random import Random
from statistics import fmean

from cardhall.api.thirty.v1 import thirty_pb2 as pb
from cardhall.bots.strategy import Strategy
from cardhall.games.cards import NUMBER, suit_of
from cardhall.games.thirty.state import CARDS, SUITS, after
from cardhall.games.thirty.turns import scores_when_drawn

# A suit's worth grows this many times with each point, so points belong in the longest suit.
_GROWTH_PER_POINT = 1.12
# What reaching the target is worth, against 1 for coming as close as can be.
_WIN = 3.0
# An opponent's gain hurts less than one's own helps: there are two of them.
_OPPONENT_WEIGHT = 0.4
# How often a played card is thought to be answered.
_ANSWER_CHANCE = 0.6


def play_at_random(view: pb.View, moves: Sequence[pb.Command], random: Random) -> pb.Command:
    """Chooses evenly among actions, and answers half the time."""
    if view.phase != pb.PHASE_ANSWER:
        return random.choice(moves)
    answers = random.random() < 0.5
    return random.choice([move for move in moves if move.HasField("answer") == answers])


def count_cards(view: pb.View, moves: Sequence[pb.Command], random: Random) -> pb.Command:
    """Makes the move that is expected to gain most, given the cards that are still unseen."""
    odds = _Odds(view)
    return max(moves, key=lambda move: (odds.worth(move), random.random()))


class _Odds:
    """What moves are worth to the viewer, who takes each unseen card to be equally likely."""

    def __init__(self, view: pb.View) -> None:
        self._view = view
        self._me = view.seat
        seen = {view.played_card, *view.discard_pile, *view.removed}
        for seat in view.seats:
            seen.update(held.card for held in seat.hand)
            seen.update(card for suit in seat.suits for card in (suit.hidden_card, *suit.scored))
        self._unseen = [card for card in CARDS if card not in seen]
        self._gains: dict[tuple[int, str], float] = {}

    def worth(self, move: pb.Command) -> float:
        match move.WhichOneof("kind"):
            case "draw":
                return self._worth_of_draw()
            case "take":
                return self._gain(self._me, self._view.discard_pile[-1])
            case "play":
                return self._worth_of_play(move.play.card)
            case "force":
                return self._gain(self._me, move.force.target_card)
            case "answer":
                attacker, answer = self._view.turn_seat, move.answer.card
                return fmean(self._duel(attacker, card, answer) for card in self._played())
        return fmean(self._gain(self._view.turn_seat, card) for card in self._played())

    def _worth_of_draw(self) -> float:
        hand = [held.card for held in self._view.seats[self._me].hand]
        return fmean(
            self._gain(self._me, card) if scores_when_drawn(card, hand) else 0
            for card in self._unseen
        )

    def _worth_of_play(self, card: str) -> float:
        unanswered = self._gain(self._me, card)
        opponent = self._view.seats[after(self._me)]
        answers = [held.card for held in opponent.hand if not held.waiting]
        if opponent.hand_size > len(opponent.hand):
            answers += self._unseen
        if not answers:
            return unanswered
        answered = fmean(self._duel(self._me, card, answer) for answer in answers)
        return _ANSWER_CHANCE * answered + (1 - _ANSWER_CHANCE) * unanswered

    def _played(self) -> list[str]:
        """What the card that lies face down may be."""
        return [self._view.played_card] if self._view.played_card else self._unseen

    def _duel(self, attacker: int, card: str, answer: str) -> float:
        if NUMBER[card] >= NUMBER[answer]:
            return self._gain(attacker, answer)
        return self._gain(after(attacker), card)

    def _gain(self, seat: int, card: str) -> float:
        """What it is worth to the viewer that this seat scores this card."""
        if (seat, card) not in self._gains:
            suit = self._view.seats[seat].suits[SUITS.index(suit_of(card))]
            hidden = [NUMBER[other] for other in self._unseen if suit_of(other) == suit.suit]
            totals = [suit.known_points + extra for extra in ([0] if suit.hidden_card else hidden)]
            gain = fmean(
                self._worth_of_total(at + NUMBER[card]) - self._worth_of_total(at) for at in totals
            )
            self._gains[seat, card] = gain if seat == self._me else -_OPPONENT_WEIGHT * gain
        return self._gains[seat, card]

    def _worth_of_total(self, points: int) -> float:
        short = self._view.target_points - points
        return _WIN if short <= 0 else _GROWTH_PER_POINT**-short


STRATEGIES: dict[str, Strategy] = {"random": play_at_random, "counter": count_cards}
BEST = "counter"
