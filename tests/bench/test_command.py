import asyncio
import json

import pytest

from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.bench.tables import ROOMS_FILE
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.stack.local import local_stack
from cardhall.stack.offline_source import open_offline_source
from tests.support.commands import cardhall

pytestmark = pytest.mark.processes


async def bench(options, *more):
    return await asyncio.to_thread(cardhall, "bench", *options.split(), *more)


async def test_the_bench_plays_real_hands_through_a_restart_and_reports_on_them(tmp_path):
    options = "--tables 3 --seconds 2 --history 3 --hint-tables 1 --restart table --json --data"
    run = await bench(options, str(tmp_path))

    assert run.returncode == 0, run.stderr + run.stdout
    report = json.loads(run.stdout)
    assert report["errors"] == 0
    assert report["moves_per_s"] == pytest.approx(report["moves"] / report["seconds"], rel=0.01)
    # A move is in flight at each table at most, when the clock starts and when it stops.
    assert abs(report["moves_seen_by_opponents"] - report["moves"]) <= 2 * 3 < report["moves"]
    assert 0 < report["p50_ms"] <= report["p99_ms"] <= report["max_ms"]
    assert 0 < report["first_move_s"] <= report["all_resumed_s"]
    assert report["hints"]["per_s"] > 0
    assert len(report["processes"]) == 6
    each_mb = [used["rss_mb"] for used in report["processes"].values()]
    assert report["rss_mb"] == pytest.approx(sum(each_mb), abs=1)
    async with open_offline_source(tmp_path) as archive:
        audit = await verify_all(archive)
        assert (await reconcile(archive)).balanced
    assert not audit.failures
    assert audit.verified >= report["history_hands"] + report["hands"] >= 3


async def test_on_postgresql_the_server_and_its_growth_are_measured_too():
    run = await bench("--tables 2 --seconds 1 --views --postgres --json")

    assert run.returncode == 0, run.stderr + run.stdout
    report = json.loads(run.stdout)
    assert report["processes"]["postgres"]["cpu_us_per_move"] > 0
    assert set(report["facts_behind"]) == {"wallet", "matchmaking", "leaderboard"}


async def test_the_bench_aims_at_a_stack_of_ones_own_and_leaves_its_room_empty(tmp_path):
    settings = {"gateway": LOAD_TEST_LIMITS, "matchmaking": {"rooms": ROOMS_FILE}}
    async with local_stack(tmp_path, embedded=True, settings=settings) as stack:
        options = "--tables 2 --seconds 1 --pace 100 --gateway"
        paced = await bench(f"--json --views {options}", stack.gateway)
        in_words = await bench(options, stack.gateway)

    report = json.loads(paced.stdout)
    assert (report["errors"], report["rss_mb"]) == (0, None)
    assert 0 < report["moves"] <= 2 * (1 + 10 * (1 + report["seconds"]))
    assert "moves/s at 2 tables" in in_words.stdout
    assert "Errors   none" in in_words.stdout


async def test_the_bench_plays_over_websockets_and_names_a_port_that_has_none(tmp_path):
    settings = {"gateway": LOAD_TEST_LIMITS, "matchmaking": {"rooms": ROOMS_FILE}}
    async with local_stack(tmp_path, embedded=True, settings=settings) as stack:
        options = f"--tables 2 --seconds 0.5 --transport websocket --gateway {stack.gateway}"
        run = await bench(options, "--json", "--http-gateway", stack.endpoints["gateway"].http)
        wrong = await bench(options, "--http-gateway", stack.gateway)

    report = json.loads(run.stdout)
    assert (report["transport"], report["errors"]) == ("websocket", 0)
    assert report["moves"] > 0
    assert (wrong.returncode, "Give the gateway's HTTP port" in wrong.stderr) == (2, True)


async def test_a_stack_without_the_room_is_told_what_to_add(tmp_path):
    async with local_stack(tmp_path, embedded=True) as stack:
        run = await bench("--gateway", stack.gateway)

    assert run.returncode == 2
    assert f"no Rummy room for two named bench. Add the one in {ROOMS_FILE}" in run.stderr


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--gateway nowhere", "is no address"),
        ("--gateway nowhere --pin", "own stack"),
        ("--postgres --data here", "temporary stack"),
        ("--gateway a:1 --transport websocket", "--http-gateway"),
    ],
)
async def test_bad_options_get_one_line(options, complaint):
    run = await bench(options)

    assert (run.returncode, run.stdout) == (2, "")
    assert complaint in run.stderr
    assert len(run.stderr.splitlines()) == 1
