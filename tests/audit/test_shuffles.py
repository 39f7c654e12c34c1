from random import Random

import pytest

from cardhall.audit.hands.shuffles import ShuffleCounts, chi_square_tail, generated_deals
from cardhall.games.chance import Dice
from cardhall.games.interface import Sample
from cardhall.games.registry import find_game


def flagged(game, deals):
    counts = ShuffleCounts()
    for deal in generated_deals(find_game(game), deals, Random(1)):
        counts.add(*deal)
    findings, left_out = counts.findings()
    assert findings
    assert not left_out
    return [finding.name for finding in findings if finding.biased]


@pytest.mark.parametrize(
    ("statistic", "degrees", "p"),
    [
        (3.841, 1, 0.05),
        (9.210, 2, 0.01),
        (16.266, 3, 0.001),
        (21.026, 12, 0.05),
        (149.449, 100, 0.001),
    ],
)
def test_tails_agree_with_the_printed_tables(statistic, degrees, p):
    assert chi_square_tail(statistic, degrees) == pytest.approx(p, rel=0.001)


@pytest.mark.parametrize("game", ["rummy", "thirty", "trail"])
def test_the_real_shuffle_is_not_flagged(game):
    assert flagged(game, 600) == []


def test_a_shuffle_that_swaps_with_any_position_is_flagged(monkeypatch):
    def naive(dice, items):
        order = list(items)
        for at in range(len(order)):
            other = dice.below(len(order))
            order[at], order[other] = order[other], order[at]
        return order

    monkeypatch.setattr(Dice, "shuffled", naive)
    assert any("position" in name for name in flagged("thirty", 4_000))


def test_dice_that_favour_the_first_choice_are_flagged(monkeypatch):
    fair = Dice.below
    monkeypatch.setattr(Dice, "below", lambda dice, count: fair(dice, count + 1) % count)
    assert {"wild rank", "dealer of 2"} <= set(flagged("rummy", 1_200))


def test_one_odd_result_among_many_tests_is_corrected_for():
    counts, odds = ShuffleCounts(), {"heads": 1, "tails": 1}
    for toss in range(100):
        samples = [Sample(f"coin {coin}", ["heads", "tails"][toss % 2], odds) for coin in range(99)]
        counts.add("coins", [*samples, Sample("odd", "heads" if toss < 68 else "tails", odds)])
    worst = counts.findings()[0][0]
    assert worst.p == pytest.approx(0.000318, rel=0.01)
    assert worst.p_corrected == pytest.approx(100 * worst.p)
    assert not worst.biased


def test_an_impossible_outcome_is_flagged_at_once():
    counts = ShuffleCounts()
    counts.add("coins", [Sample("coin", "edge", {"heads": 1, "tails": 1})])
    assert counts.findings()[0][0].biased
