"""How unlikely a count is, as a score: 3 means a chance of 1 in 10^3 of so many or more."""

from collections.abc import Callable
from math import exp, lgamma, log

_LN_10 = log(10)
_NEGLIGIBLE = 1e-6


def rate_score(times: int, chances: int, rate: float, weight: float) -> float:
    """The beta-binomial tail, for a rate that is only as sure as `weight` observations make it."""
    if times <= chances * rate:
        return 0.0
    yes, no = rate * weight, (1 - rate) * weight

    def log_mass(count: int) -> float:
        ways = lgamma(chances + 1) - lgamma(count + 1) - lgamma(chances - count + 1)
        return ways + _log_beta(count + yes, chances - count + no) - _log_beta(yes, no)

    return _tail_score(log_mass, range(times, chances + 1))


def count_score(count: int, expected: float) -> float:
    """The Poisson tail."""
    if count <= expected:
        return 0.0
    return _tail_score(
        lambda each: each * log(expected) - expected - lgamma(each + 1), range(count, 20 * count)
    )


def sum_score(excess: float, squares: float) -> float:
    """Hoeffding's bound, for a sum of amounts that could each have gone either way."""
    return excess**2 / (2 * squares * _LN_10) if excess > 0 else 0.0


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def _tail_score(log_mass: Callable[[int], float], counts: range) -> float:
    """Sums relative to the first term, which may be too small for a float."""
    first, total = log_mass(counts[0]), 0.0
    for count in counts:
        total += (term := exp(log_mass(count) - first))
        if term < total * _NEGLIGIBLE:
            break
    return max(0.0, -(first + log(total)) / _LN_10)
