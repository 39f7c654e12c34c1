import json
from functools import cache
from itertools import pairwise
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
    random, heads = Random(1), [50] * 99 + [68]
    coins = [random.sample(list(odds), 100, counts=[count, 100 - count]) for count in heads]
    for tosses in zip(*coins, strict=True):
        counts.add("coins", [Sample(f"coin {at}", side, odds) for at, side in enumerate(tosses)])
    worst = counts.findings()[0][0]
    assert worst.p == pytest.approx(0.000318, rel=0.01)
    assert worst.p_corrected == pytest.approx(300 * worst.p)  # three tests of each coin
    assert not worst.biased


def test_an_impossible_outcome_is_flagged_at_once():
    counts = ShuffleCounts()
    counts.add("coins", [Sample("coin", "edge", {"heads": 1, "tails": 1})])
    assert counts.findings()[0][0].biased


def test_twenty_hands_get_no_verdict(cardhall):
    command = ("audit", "shuffles", "--generate", 20, "--seed", 1, "--game", "thirty")
    few = cardhall(*command, "--json")
    assert few.json["tests"], "one test can be made, which is not enough"
    assert (few.code, few.json["fair"]) == (0, None)
    assert "No verdict" in cardhall(*command).out
    assert "No bias" not in cardhall(*command).out


@cache
def fair_deals(game):
    return list(generated_deals(find_game(game), 600, Random(2)))


def results_of(deals):
    counts = ShuffleCounts()
    for deal in deals:
        counts.add(*deal)
    return counts.results()


def caught(deals):
    return {(each.kind, each.name) for each in results_of(deals).findings if each.biased}


def test_each_game_has_its_own_verdict():
    results = results_of([*fair_deals("trail"), *fair_deals("rummy")[:20]])
    assert (results.fair("trail"), results.fair("rummy"), results.fair()) == (True, None, None)


@pytest.mark.parametrize("game", ["rummy", "thirty", "trail"])
def test_fair_deals_pass_every_kind_of_test(game):
    results = results_of(fair_deals(game))
    assert {each.kind for each in results.findings} == {"frequency", "serial", "runs"}
    assert results.fair()


@pytest.mark.parametrize("kind", ["serial", "runs"])
def test_fair_deals_give_evenly_spread_p_values(kind):
    p_values = [each.p for each in results_of(fair_deals("rummy")).findings if each.kind == kind]
    assert sum(p_values) / len(p_values) == pytest.approx(0.5, abs=0.1)


def test_the_runs_test_catches_streaks_whose_totals_are_even():
    deals = fair_deals("rummy")
    ranks = list(deals[0][1][0].odds)
    sixes = (deals[start : start + 6] for start in range(0, len(deals), 6))
    streaks = [
        deal for six in sixes for deal in sorted(six, key=lambda d: ranks.index(d[1][0].outcome))
    ]
    found = caught(streaks)
    assert ("runs", "wild rank") in found
    assert "frequency" not in {kind for kind, _ in found}


def test_the_serial_test_catches_an_outcome_that_follows_from_the_last():
    odds, random, rolls = dict.fromkeys("012345", 1), Random(1), [0]
    for _ in range(600):
        rolls.append((rolls[-1] + 2) % 6 if random.random() < 0.3 else random.randrange(6))
    assert caught(("dice", [Sample("die", str(roll), odds)]) for roll in rolls) == {
        ("serial", "die")
    }


def test_the_serial_test_catches_a_deck_that_is_only_cut(monkeypatch):
    def cut(dice, items):
        order = list(items)
        at = dice.below(len(order))
        return order[at:] + order[:at]

    monkeypatch.setattr(Dice, "shuffled", cut)
    deals = generated_deals(find_game("rummy"), 400, Random(1))
    assert caught(deals) == {("serial", "neighbouring cards")}


@pytest.fixture
def raw(cardhall, tmp_path):
    def written(*options):
        ran = cardhall("audit", "shuffles", "--raw", tmp_path / "raw", *options)
        assert ran.code == 0, ran
        return (tmp_path / "raw").read_bytes()

    return written


def test_raw_outcomes_are_the_deals(raw, sample):
    lines = [json.loads(line) for line in raw("--generate", 3, "--seed", 2).splitlines()]
    assert [line["outcomes"] for line in lines] == [
        [[each.name, each.outcome] for each in samples] for _, samples in fair_deals("rummy")[:3]
    ]
    assert len(raw("--data", sample.data).splitlines()) == 7


@pytest.mark.parametrize(
    ("raw_format", "game", "deals"),
    [("bits", "rummy", 100), ("bits", "trail", 4_500), ("words", "rummy", 20)],
)
def test_raw_bits_are_even_and_independent(raw, raw_format, game, deals):
    written = raw("--generate", deals, "--game", game, "--seed", 1, "--raw-format", raw_format)
    bits = "".join(f"{byte:08b}" for byte in written)
    assert len(bits) > 3_000
    for count in (bits.count("1"), sum(a != b for a, b in pairwise(bits))):
        assert abs(count - len(bits) / 2) < 2 * len(bits) ** 0.5


def test_raw_output_that_cannot_be_made_is_refused(cardhall, sample, tmp_path):
    for options in (
        ["--generate", 1, "--raw-format", "bits"],
        ["--generate", 1, "--raw", tmp_path],
        ["--data", sample.data, "--raw", tmp_path / "raw", "--raw-format", "words"],
    ):
        assert cardhall("audit", "shuffles", *options).code == 2
