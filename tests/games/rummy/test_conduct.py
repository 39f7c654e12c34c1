"""What Rummy tells the audit of how each seat played."""

from cardhall.games.interface import Participation
from tests.games.rummy.tables import (
    DROP,
    NEARLY,
    PILE,
    POOR,
    RUMMY,
    STOCK,
    WINNING,
    Table,
    discard,
)


def favours(table):
    initial = RUMMY.initial(table.settings, len(table.seats))
    found = RUMMY.favours(initial, table.events)
    return {each[:3]: (each.times, each.chances) for each in found if each.times}


def test_a_drop_is_strong_or_not_by_the_cards_given_up():
    table = Table(NEARLY, POOR, WINNING, stock="KD")
    table.send(0, STOCK)
    table.send(0, DROP)
    table.send(1, DROP)
    assert favours(table) == {("strong_drops", 0, 2): (1, 1), ("other_drops", 1, 2): (1, 1)}


def test_a_discard_feeds_only_if_it_is_taken_and_helps():
    table = Table(POOR, NEARLY, stock="AC 9C 9C")
    table.send(0, STOCK)
    table.send(0, discard("AC"))
    table.send(1, PILE)
    table.send(1, discard("KS"))
    table.send(0, STOCK)
    table.send(0, discard("9C"))
    table.send(1, PILE)
    table.send(1, discard("9C"))
    table.send(0, DROP)
    assert favours(table)["feeding_discards", 0, 1] == (1, 2)


def test_passing_up_a_win_and_breaking_a_group_both_spoil_a_hand():
    table = Table(WINNING, POOR, stock="2H 9C 5D")
    table.pass_turns(2)
    table.send(0, STOCK)
    table.send(0, discard("2S"))
    table.pass_turns()
    table.send(0, DROP)
    assert favours(table)["spoiling_discards", 0, 1] == (2, 2)


def test_drops_are_first_later_or_for_absence():
    table = Table(POOR, NEARLY, "", "", missed_turns_max=1)
    table.send(0, DROP)
    table.pass_turns()
    table.miss_turn()
    table.pass_turns()
    table.send(1, DROP)
    assert [RUMMY.participation(table.state, seat) for seat in table.seats] == [
        Participation(0, "first"),
        Participation(1, "later"),
        Participation(1, "absent"),
        Participation(1),
    ]
