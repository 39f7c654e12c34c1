from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from cardhall.games.interface import Seating
from cardhall.matchmaking.tickets.pairing import (
    Assignment,
    BotPolicy,
    Candidate,
    OpenTable,
    pair,
    tables_to_break,
)

TWO_TO_FIVE, DUEL, TRIO = Seating(2, 5), Seating(2, 2), Seating(3, 3)
RATING_WAIT_MS = 5_000


def quick(name, rating, waited_ms=0, bot_policy=BotPolicy.ALLOWS_BOTS):
    return Candidate(name, bot_policy, rating, waited_ms, RATING_WAIT_MS)


def test_a_table_that_cannot_deal_comes_first_and_then_the_fullest():
    tables = [OpenTable("three", 3), OpenTable("four", 4), OpenTable("alone", 1)]
    assert pair([Candidate(name) for name in "abc"], tables, TWO_TO_FIVE) == [
        Assignment("three", ["c"]),
        Assignment("four", ["b"]),
        Assignment("alone", ["a"]),
    ]


def test_a_new_table_is_filled_before_another_is_opened():
    assignments = pair([Candidate(name) for name in "abcd"], [], TRIO)
    assert assignments == [Assignment("", ["a", "b", "c"]), Assignment("", ["d"])]


def test_a_table_that_turned_a_ticket_down_is_not_tried_again():
    assert pair([Candidate("a", avoided_table_id="t")], [OpenTable("t", 1)], DUEL) == [
        Assignment("", ["a"])
    ]


def test_a_quick_match_joins_near_ratings_whatever_their_order():
    candidates = [quick("low", 10), quick("high", 40), quick("low2", 11), quick("high2", 39)]
    assert pair(candidates, [], DUEL) == [
        Assignment("", ["low", "low2"]),
        Assignment("", ["high", "high2"]),
    ]


def test_a_quick_match_takes_the_nearest_table_over_the_fullest():
    tables = [OpenTable("far", 4, rating=26.5), OpenTable("near", 2, rating=25.5)]
    assert pair([quick("a", 25)], tables, TWO_TO_FIVE) == [Assignment("near", ["a"])]


def test_the_gap_widens_with_waiting():
    def matched(gap, waited_ms):
        return bool(pair([quick("a", 20, waited_ms), quick("b", 20 + gap)], [], DUEL))

    assert [matched(8, ms) for ms in (0, 2_000, 2_500)] == [False, False, True]
    assert [matched(50, ms) for ms in (4_999, 5_000)] == [False, True]


def test_an_unknown_rating_suits_everybody():
    assert pair([quick("a", 90), quick("b", None)], [], DUEL) == [Assignment("", ["a", "b"])]


@given(
    seating=st.sampled_from([TWO_TO_FIVE, DUEL, TRIO, Seating(1, 1)]),
    arrivals=st.lists(
        st.tuples(
            st.integers(0, 12),
            st.none() | st.floats(-50, 100),
            st.sampled_from(BotPolicy),
            st.booleans(),
        ),
        max_size=25,
    ),
)
def test_nobody_starves_or_sits_twice_or_against_their_bot_policy(seating, arrivals):
    tables, waiting, everyone = {}, {}, {}
    for second in range(12 + RATING_WAIT_MS // 1000 + 1):
        for number, (comes, rating, bot_policy, by_rating) in enumerate(arrivals):
            if comes == second:
                candidate = Candidate(
                    str(number), bot_policy, rating, 0, RATING_WAIT_MS if by_rating else 0
                )
                waiting[candidate.ticket_id] = everyone[candidate.ticket_id] = candidate
        known = [
            OpenTable(name, len(sat), max(s.bot_policy for s in sat), sat[0].rating)
            for name, sat in tables.items()
        ]
        for table_id, ticket_ids in pair(list(waiting.values()), known, seating):
            sat = tables.setdefault(table_id or f"t{len(tables)}", [])
            sat += [waiting.pop(ticket_id) for ticket_id in ticket_ids]
        assert all(candidate.waited_ms < candidate.rating_wait_ms for candidate in waiting.values())
        waiting = {name: s._replace(waited_ms=s.waited_ms + 1000) for name, s in waiting.items()}

    assert Counter(s.ticket_id for sat in tables.values() for s in sat) == Counter(list(everyone))
    for sat in tables.values():
        assert len(sat) <= seating.players_max
        assert not {BotPolicy.BOTS, BotPolicy.PEOPLE_ONLY} <= {
            candidate.bot_policy for candidate in sat
        }


def test_only_as_many_short_tables_are_broken_as_give_a_deal():
    def broken(*sizes, seating=TRIO):
        tables = [OpenTable(name, size) for name, size in zip("abcdef", sizes, strict=False)]
        return "".join(sorted(table.id for table in tables_to_break(tables, seating)))

    assert broken(1, 1) == ""
    assert broken(1, 2) == "a"
    assert broken(2, 2) == "b"
    assert broken(1, 1, 1) == "bc"
    assert broken(2, 1, 1) == "c"
    assert broken(2, 1, 2, 1) == "bd"
    assert broken(2, 1, seating=TWO_TO_FIVE) == ""
    assert broken(1, 3, 1, seating=TWO_TO_FIVE) == "c"


def test_no_table_is_broken_for_players_whose_bot_policies_clash():
    people, bot = OpenTable("people", 2, BotPolicy.PEOPLE_ONLY), OpenTable("bot", 1, BotPolicy.BOTS)
    easy = OpenTable("easy", 1)
    assert tables_to_break([people, bot], TRIO) == []
    assert tables_to_break([people._replace(players=1), bot, easy], TRIO) == []
    assert tables_to_break([people, easy, bot], TRIO) == [easy]


def test_regrouping_keeps_no_table_at_which_one_of_the_others_dropped():
    old, new = OpenTable("old", 2), OpenTable("new", 1)
    three = Seating(3, 5)
    assert tables_to_break([old, new], three) == [new]
    assert tables_to_break([old, new], three, {"new": {"old"}}) == [old]
    assert tables_to_break([old, new], three, {"new": {"old"}, "old": {"new"}}) == [old, new]
