import json
import sys
from io import BufferedReader, BytesIO, TextIOWrapper

import pytest

from tests.games.rummy.tables import NEARLY, POOR, WINNING
from tests.games.rummy.test_solver import CASES
from tests.support.commands import in_this_process

GOOD = json.dumps({"wild": "7", "hand": NEARLY.split()})


@pytest.fixture
def rummy(monkeypatch, capsys):
    """Runs `cardhall rummy ...`, and gives its exit code, output and errors."""

    def run(*arguments, stdin=b""):
        with TextIOWrapper(BufferedReader(BytesIO(stdin))) as source:
            monkeypatch.setattr(sys, "stdin", source)
            return in_this_process(capsys, "rummy", *arguments)

    return run


def answers(output):
    return [json.loads(line) for line in output.splitlines()]


def test_solve_answers_every_line_of_a_file(rummy):
    code, output, _ = rummy("solve", "--file", str(CASES))
    assert code == 0
    for case, found in zip(answers(CASES.read_text()), answers(output), strict=True):
        assert (found["points"], found["wins"]) == (case["points"], case["wins"])
        assert (found["distance"] == 0) == case["wins"]


def test_solve_scores_groups_as_they_are_arranged(rummy):
    line = b'{"wild": 7, "groups": [["9S", "9H", "9D"], [], "as 2s 3s"]}'
    assert answers(rummy("solve", stdin=line)[1]) == [
        {
            "points": 27,
            "wins": False,
            "uncapped_points": 27,
            "groups": [
                {
                    "cards": ["9S", "9H", "9D"],
                    "kind": "set",
                    "label": "needs_second_life",
                    "points": 27,
                },
                {"cards": ["AS", "2S", "3S"], "kind": "pure", "label": "first_life", "points": 0},
            ],
        }
    ]


@pytest.mark.parametrize(
    "typed", ["10H JK /", "th,jk|", "10♥, joker /", "T♡;🃏/", "♥️10\u00a0Jk/", "１０ｈ  JKR /"]
)
@pytest.mark.parametrize("wild", ["10", "t", "10♣"])
def test_solve_reads_cards_as_people_type_them(rummy, typed, wild):
    (found,) = answers(rummy("solve", "--wild", wild, *typed.split(" "))[1])
    assert (found["groups"][0]["cards"], found["points"]) == (["10H", "JK"], 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_solve_reads_files_as_editors_save_them(rummy, encoding, newline):
    text = newline.join([GOOD.replace("8H", "8♥"), "", "  ", GOOD.upper()])
    code, output, _ = rummy("solve", stdin=text.encode(encoding))
    assert (code, [found["points"] for found in answers(output)]) == (0, [23, 23])


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        (GOOD.replace("8H", "1H"), "'1H' is not a card"),
        (GOOD.replace('"8H"', "null"), "'null' is not a card"),
        (GOOD.replace("8H", "\\u001b[2J"), "'\\x1b[2J' is not a card"),
        (GOOD.replace('"8H", ', ""), "13 cards, not 12"),
        (GOOD.replace("2C", "KS").replace("3C", "KS"), "KS appears 3 times, but the deck has 2"),
        (GOOD.replace('"7"', '"JK"'), "wild rank must be A, 2 to 10, J, Q or K, not 'JK'"),
        (GOOD.replace("wild", "wlid"), '"wild" is missing'),
        (GOOD.replace("hand", "cards"), 'give either "hand"'),
        (GOOD.replace("hand", "groups"), "must be a list of groups"),
        (json.dumps({"wild": "7", "groups": [NEARLY, "AS"]}), "1 to 13 cards, not 14"),
        (GOOD[:-1], "not JSON from column"),
        ("[1]", "not a JSON object"),
        pytest.param("[" * 60_000, "too deeply nested", id="deep"),
        pytest.param(" " * 200_000 + "{}", "longer than 65,536 characters", id="long"),
    ],
)
def test_solve_names_the_line_that_it_cannot_read_and_answers_the_others(rummy, line, saying):
    code, output, errors = rummy("solve", stdin=f"{GOOD}\n\n{line}\n{GOOD}\n".encode())
    before, bad, after = answers(output)
    assert (code, before["points"], after["points"], bad["line"]) == (2, 23, 23, 3)
    assert saying in bad["error"]
    assert errors == f"cardhall: {bad['error']}.\n"


@pytest.mark.parametrize(
    ("hand", "last_lines"),
    [
        (WINNING, "set                 0  9S 9H 9D\n0 points: the hand wins\n"),
        (NEARLY, "invalid            23  KS 8H 2C 3C\n23 points, 2 cards from a win\n"),
        (f"{POOR} /", "80 points (96 before the cap)\n"),
    ],
)
def test_solve_answers_in_words_at_a_terminal(rummy, monkeypatch, hand, last_lines):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert rummy("solve", "--wild", "7", hand)[1].endswith(last_lines)


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["solve", NEARLY], "name the wild rank"),
        (["solve", "--wild", "7", "AS", "2X"], "'2X' is not a card"),
        (["solve", "--wild", "7"], "--wild goes with cards"),
        (["solve", "--file", "no-such-file"], "no-such-file"),
        (["arena", "strong", "clever"], "no bot 'clever'. Choose from random, greedy, strong"),
        (["arena", "strong", "greedy", "--hands", "0"], "--hands"),
    ],
)
def test_bad_usage_is_explained(rummy, arguments, saying):
    code, output, errors = rummy(*arguments)
    assert (code, output) == (2, "")
    assert saying in errors


def test_the_arena_rates_its_first_bot_and_repeats_from_a_seed(rummy):
    arguments = ["arena", "random", "Strong", "--hands", "10"]
    (report,) = answers(rummy(*arguments, "--json")[1])
    assert report["ci95"][0] <= report["win_rate"] < report["ci95"][1] < 0.5
    assert answers(rummy(*arguments, "--json")[1]) == [report]
    assert answers(rummy(*arguments, "--json", "--seed", "1")[1]) != [report]
    assert f"random won {report['wins']} of 10 hands against strong" in rummy(*arguments)[1]
