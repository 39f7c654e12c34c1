"""Serial and runs tests, which find bias in the order of outcomes whose totals are even.

Each keeps a few counters, and gives a chi-square statistic, or None while samples are too few.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cardhall.games.interface import Sample

#: A serial test sorts outcomes into so many classes, so that a few hundred deals fill its cells.
_CLASSES = 3
_CELL_EXPECTED_MIN = 10
#: With fewer in either half, the number of runs is not near enough to normal.
_HALF_MIN = 20
_DECK_SAMPLE = "card at position"


class Statistic(NamedTuple):
    """What a test measured, before it is turned into a probability."""

    samples: int
    chi_square: float
    degrees_of_freedom: int


def deck_of(samples: Sequence[Sample]) -> list[Sample]:
    """The samples that are the cards of one shuffled deck, in order."""
    return [sample for sample in samples if sample.name.startswith(_DECK_SAMPLE)]


def _classes(odds: Mapping[str, int], count: int) -> dict[str, int]:
    """Splits outcomes, in their order, into classes of nearly equal weight."""
    classes, before, total = {}, 0, sum(odds.values())
    for outcome, weight in odds.items():
        classes[outcome] = min(count * (2 * before + weight) // (2 * total), count - 1)
        before += weight
    return classes


class SerialTest:
    """Counts pairs of outcomes: the second must not depend on the first.

    Pairs do not overlap, or the statistic would not be chi-square. With `one_deck`, the odds are
    the copies of each card, and the first card of a pair is not put back.
    """

    def __init__(self, odds: Mapping[str, int], *, one_deck: bool = False) -> None:
        self._class_of = _classes(odds, _CLASSES)
        weights: Counter[int] = Counter()
        for outcome, weight in odds.items():
            weights[self._class_of[outcome]] += weight
        self._ways = {
            (first, second): ways
            for first in weights
            for second in weights
            if (ways := weights[first] * (weights[second] - (one_deck and first == second))) > 0
        }
        self._pairs: Counter[tuple[int, int]] = Counter()
        self._first: int | None = None

    def add(self, outcome: str) -> None:
        found = self._class_of.get(outcome, 0)
        if self._first is None:
            self._first = found
        else:
            self._pairs[self._first, found] += 1
            self._first = None

    def statistic(self) -> Statistic | None:
        pairs, all_ways = self._pairs.total(), sum(self._ways.values())
        expected = {pair: pairs * ways / all_ways for pair, ways in self._ways.items()}
        if min(expected.values(), default=0) < _CELL_EXPECTED_MIN:
            return None
        chi_square = sum((self._pairs[pair] - due) ** 2 / due for pair, due in expected.items())
        return Statistic(pairs, chi_square, len(expected) - 1)


class RunsTest:
    """The Wald-Wolfowitz test: counts streaks in the lower and the upper half of the outcomes."""

    def __init__(self, odds: Mapping[str, int]) -> None:
        self._half_of = _classes(odds, 2)
        self._halves = [0, 0]
        self._runs = 0
        self._last = -1

    def add(self, outcome: str) -> None:
        half = self._half_of.get(outcome, 0)
        self._halves[half] += 1
        self._runs += half != self._last
        self._last = half

    def statistic(self) -> Statistic | None:
        if min(self._halves) < _HALF_MIN:
            return None
        samples = sum(self._halves)
        mean = 2 * self._halves[0] * self._halves[1] / samples + 1
        variance = (mean - 1) * (mean - 2) / (samples - 1)
        return Statistic(samples, (self._runs - mean) ** 2 / variance, 1)
