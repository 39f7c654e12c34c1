"""How one hand changes its players' ratings: Weng and Lin's rule for the Plackett-Luce model.

It is OpenSkill's default model for teams of one, and a test holds it to that library's results bit
for bit, so the order of the arithmetic matters. The library takes several times as long, and a new
version of it could change what a rebuild gives.
"""

from collections.abc import Sequence
from math import exp, sqrt
from typing import NamedTuple

#: The spread of one hand's performance around a player's skill.
_BETA = 25 / 6
#: The uncertainty that each hand adds, so that a rating can always move.
_TAU = 25 / 300
#: One hand leaves at least this share of the variance.
_KAPPA = 0.0001


class Rating(NamedTuple):
    """A skill estimate: its mean, its standard deviation, and the hands behind it."""

    mu: float = 25.0
    sigma: float = 25 / 3
    hands: int = 0


def after_hand(before: Sequence[Rating], places: Sequence[int]) -> list[Rating]:
    """Place 1 is the best, and players may share a place."""
    seats = sorted(range(len(before)), key=places.__getitem__)
    sigmas = [sqrt(rating.sigma * rating.sigma + _TAU * _TAU) for rating in before]
    total_variance = 0.0
    for seat in seats:
        total_variance += sigmas[seat] ** 2 + _BETA**2
    spread = sqrt(total_variance)
    strengths = [exp(rating.mu / spread) for rating in before]
    # Each place is a contest among those who did no better.
    fields = [0.0] * len(before)
    for seat in seats:
        for rival in seats:
            if places[rival] >= places[seat]:
                fields[seat] += strengths[rival]

    after = []
    for seat, (mu, _, hands) in enumerate(before):
        surprise = information = 0.0
        for winner in seats:
            if places[winner] <= places[seat]:
                chance, tied = strengths[seat] / fields[winner], places.count(places[winner])
                outcome = 1 if winner == seat else 0
                surprise += (outcome - chance) / tied
                information += chance * (1 - chance) / tied
        variance = sigmas[seat] ** 2
        shrinkage = information * (variance / spread**2) * (sqrt(variance) / spread)
        sigma = sigmas[seat] * sqrt(max(1 - shrinkage, _KAPPA))
        after.append(Rating(mu + surprise * (variance / spread), sigma, hands + 1))
    return after
