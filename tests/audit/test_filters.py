"""The options that select hands, in every command that has them."""

import csv
import re

import pytest

from cardhall.audit.player_names import unaccented
from tests.audit.sample_data import unguarded


@pytest.fixture(params=["list", "verify", "export", "shuffles"])
def selected(request, cardhall, data, tmp_path):
    """Runs one command. Gives the run, and how many hands it took."""

    def run(*filters):
        out = ["--out", tmp_path / "out"] if request.param == "export" else []
        ran = cardhall("audit", request.param, "--data", data, "--json", *out, *filters)
        hands = ran.json.get("hands", ran.json.get("deals"))
        return ran, len(hands) if isinstance(hands, list) else hands

    return run


def test_every_player_that_is_named_counts(selected):
    ran, hands = selected("--player", "Asha", "--player", "Ben")
    assert hands == 1
    assert re.search(r"Asha \(p_\w+\) and Ben \(p_\w+\)", ran.err)
    assert selected("--player", "Asha", "--player", "Chandra")[1] == 0


def test_times_are_read_in_the_zone_named_and_the_window_is_shown(selected):
    assert (
        "from 2026-01-05T17:00:00Z to now (UTC)" in selected("--since", "2026-01-05T17:00")[0].err
    )
    ran, hands = selected(
        "--since", "2026-01-05T17:00", "--until", "2026-01-05", "--time-zone", "asia/kolkata"
    )
    since, until = "2026-01-05T17:00:00+05:30", "2026-01-06T00:00:00+05:30"
    assert hands == 7
    assert ran.json["window"] == {"time_zone": "Asia/Kolkata", "since": since, "until": until}
    assert f"from {since} to just before {until} (Asia/Kolkata)" in ran.err


def test_a_nickname_is_found_without_its_accents(cardhall, data, sample):
    with unguarded(data, "gateway") as db:
        db.execute(
            "UPDATE accounts SET nickname = 'José', nickname_folded = 'josé'"
            " WHERE nickname = 'Asha'"
        )
    for typed in ("Jose", "JOSÉ", "Jose\u0301"):
        ran = cardhall("audit", "list", "--data", data, "--player", typed, "--json")
        assert [hand["hand_id"] for hand in ran.json["hands"]] == [sample.eventful_id]
    assert (
        cardhall("audit", "replay", sample.eventful_id, "--data", data, "--seat", "Jose").code == 0
    )
    assert unaccented("Łukasz Søren") == "lukasz soren"
    assert unaccented("राम") != unaccented("रोम")


def test_namesakes_are_told_apart(cardhall, sample):
    source = ("--data", sample.data)
    refusal = cardhall("audit", "list", *source, "--player", "Dara").err
    ids = re.findall(r"(p_\w+) \(Dara, joined 2026\S+, last played rummy at 2026", refusal)
    assert len(ids) == 2
    for command in (["list"], ["replay", sample.voided_id]):
        shown = cardhall("audit", *command, *source).out
        assert all(f"Dara ({each})" in shown for each in ids)


def test_the_ledgers_spreadsheet_has_each_players_transfers_once(cardhall, sample, tmp_path):
    players = ("--player", "Asha", "--player", "Ben")
    cardhall("audit", "export", "--csv", "--data", sample.data, "--out", tmp_path, *players)
    rows = list(csv.DictReader((tmp_path / "ledger.csv").read_text("utf-8-sig").splitlines()))
    assert {row["nickname"] for row in rows if row["kind"] == "starting chips"} == {
        "Asha",
        "Ben",
        "",
    }
    assert len({tuple(row.values()) for row in rows}) == len(rows)


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ("--game rummy --game trail", "more than once"),
        ("--since 2026-01-01 --since 2026-01-02", "more than once"),
        ("--time-zone IST", "such as Asia/Kolkata"),
        ("--time-zone ../../zone", "such as Asia/Kolkata"),
        ("--time-zone Europe/Berlin --since 2026-03-29T02:30", "skip or repeat"),
        ("--time-zone Europe/Berlin --until 2026-10-25T02:30", "skip or repeat"),
    ],
)
def test_a_filter_with_no_single_meaning_is_refused(cardhall, sample, filters, cause):
    ran = cardhall("audit", "list", "--data", sample.data, *filters.split())
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert cause in ran.err
