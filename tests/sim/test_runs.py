import ast
import json
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cardhall.cli.sim import app
from cardhall.sim import model
from cardhall.sim.faults.fault_plan import CHANCES
from cardhall.sim.run import simulate
from tests.support.commands import cardhall
from tests.support.isolation import no_threads_or_sockets


@pytest.mark.slow
def test_a_fixed_range_of_seeds_breaks_no_promise_and_does_real_work():
    outcomes = [simulate(seed) for seed in range(12)]

    assert [str(violation) for outcome in outcomes for violation in outcome.violations] == []
    faults = sum((outcome.faults for outcome in outcomes), Counter())
    assert len(faults) >= len(CHANCES) * 0.75
    work = sum((outcome.work for outcome in outcomes), Counter())
    hands = [work[f"{game}_hands"] for game in ("rummy", "thirty", "trail")]
    assert min(hands) >= 4
    assert work["hands_verified"] == sum(hands)
    assert all(work[kind] for kind in ("top_up", "use_item", "purchases", "time_out", "resume"))
    assert work["runs_with_twins"]
    assert work["runs_with_several_gateways"]
    assert len({outcome.digest for outcome in outcomes}) == len(outcomes)


@pytest.mark.processes
def test_seeds_repeat_in_other_processes_whatever_their_variables(tmp_path):
    with no_threads_or_sockets():
        here = CliRunner().invoke(app, ["--start", "11", "--seeds", "2", "--json"])
    there = cardhall(
        "sim",
        *("--start", "11", "--seeds", "2", "--json", "--workers", "2"),
        PYTHONHASHSEED="4711",
        CARDHALL_STARTING_CHIPS="1",
        CARDHALL_SECRETS=str(tmp_path),
    )

    assert (here.exit_code, there.returncode) == (0, 0)
    assert (here.stdout, here.stderr) == (there.stdout, there.stderr)
    report = json.loads(here.stdout)
    assert (report["seeds"], report["violations"]) == (2, [])
    assert report["faults"] == sum(report["faults_by_kind"].values()) > 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [("--seeds", "0"), ("--start", "-1"), ("--seeds", "many")])
def test_bad_usage_exits_with_2(arguments):
    assert CliRunner().invoke(app, arguments).exit_code == 2


def test_the_model_imports_none_of_the_code_that_it_judges():
    imported = {
        node.module
        for path in Path(model.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cardhall.")
    }
    allowed = (
        "cardhall.api.",
        "cardhall.sim.model.",
        "cardhall.sim.trace",
        "cardhall.sim.decryption",
    )
    assert imported
    assert [name for name in imported if not name.startswith(allowed)] == []
