from time import perf_counter

import pytest

from cardhall.bench.counts import percentiles_ms
from cardhall.bench.pacing import Pacer


def test_after_a_stall_each_move_is_timed_from_when_it_was_due():
    pacer, first_at_s, timed_from_s = Pacer(), perf_counter() - 250, []
    pacer.allow(pace_s=100, first_at_s=first_at_s)
    assert pacer.overdue_s(first_at_s + 250) == pytest.approx([250, 150, 50])

    for _ in range(3):
        pacer.ask(timed_from_s.append)

    assert [at_s - first_at_s for at_s in timed_from_s] == pytest.approx([0, 100, 200])
    assert pacer.overdue_s(first_at_s + 250) == []


def test_a_held_table_moves_only_as_often_as_it_is_allowed():
    pacer, moves = Pacer(), []
    pacer.ask(moves.append)
    assert (len(moves), pacer.at_rest) == (0, True)

    pacer.allow(1)
    assert (len(moves), pacer.at_rest) == (1, False)
    pacer.ask(moves.append)
    assert (len(moves), pacer.at_rest) == (1, True)


def test_percentiles_go_by_nearest_rank():
    figures = percentiles_ms([n / 1000 for n in range(1000, 0, -1)])

    assert figures == {"p50_ms": 500, "p90_ms": 900, "p99_ms": 990, "p999_ms": 999, "max_ms": 1000}
    assert set(percentiles_ms([]).values()) == {None}
