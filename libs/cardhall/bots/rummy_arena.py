"""Two Rummy bots head to head, with no services between them and the rules."""

from collections.abc import Iterator, Sequence
from math import sqrt
from random import Random
from statistics import NormalDist, fmean
from typing import NamedTuple

from cardhall.bots.strategy import Strategy
from cardhall.games.chance import Chance
from cardhall.games.interface import Context, Outcome, Viewer
from cardhall.games.rummy.game import Rummy
from cardhall.games.rummy.state import State, after

_RUMMY = Rummy()
_Z_95 = NormalDist().inv_cdf(0.975)


class DuelResult(NamedTuple):
    """How the first of two bots did over many hands."""

    hands: int
    wins: int
    win_rate: float
    ci95: tuple[float, float]
    chips_per_hand: float
    drops: int


def play_hand(bots: Sequence[Strategy], chance: Chance, random: Random) -> State:
    """One whole hand under the default settings, with a bot in each seat."""
    state = _RUMMY.initial(_RUMMY.default_settings(), len(bots))
    state = after(state, _RUMMY.deal(state, Context(0, chance)))
    while due := _RUMMY.deadline(state):
        view = _RUMMY.view(state, Viewer(due.seat))
        move = bots[due.seat](view, _RUMMY.legal_moves(state, due.seat), random)
        context = Context(0, chance, advice=_RUMMY.advise(state, due.seat, move, by_table=False))
        state = after(state, _RUMMY.decide(state, due.seat, move, context))
    return state


def duel(first: Strategy, second: Strategy, hands: int, seed: int) -> Iterator[Outcome]:
    """The first bot's outcomes. Each deal is played twice, with the seats swapped."""
    for hand in range(hands):
        deal, seat = divmod(hand, 2)
        name = f"arena/{seed}/{deal}"
        bots = (second, first) if seat else (first, second)
        result = _RUMMY.result(play_hand(bots, Chance(name.encode()), Random(name)))
        assert result is not None, "a hand without a deadline is over"
        yield result.outcomes[seat]


def summarise(outcomes: Sequence[Outcome]) -> DuelResult:
    hands, wins = len(outcomes), sum(outcome.won for outcome in outcomes)
    return DuelResult(
        hands,
        wins,
        wins / hands,
        _wilson_interval(wins, hands),
        fmean(outcome.chips for outcome in outcomes),
        sum(not outcome.stays for outcome in outcomes),
    )


def _wilson_interval(wins: int, hands: int) -> tuple[float, float]:
    """It takes the hands as independent. Swapping seats cancels luck, so it errs on the wide."""
    centre = wins + _Z_95**2 / 2
    spread = _Z_95 * sqrt(wins * (hands - wins) / hands + _Z_95**2 / 4)
    scale = hands + _Z_95**2
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)
