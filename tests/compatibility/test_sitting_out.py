"""A release's own client, which knows nothing of sitting out, gets back in and keeps receipts."""

import json
import sys
from asyncio import to_thread
from pathlib import Path
from subprocess import check_output

import pytest

from tests.compatibility.releases import RELEASES, unpack
from tests.support.commands import report, without_settings
from tests.web.stack import ServedStack

ROOMS = """
[rooms.rummy]
name = "Rummy"
game = "rummy"
buy_in_min = 50_000
buy_in_default = 50_000
buy_in_max = 50_000
settings = { players_max = 3, turns_max = 3, draw_ms = 2_000, discard_ms = 2_000, showdown_ms = 1 }
pace = { start_wait_ms = 60_000, next_hand_ms = 100 }
"""


@pytest.mark.processes
@pytest.mark.parametrize("release", RELEASES)
async def test_a_silent_old_client_sits_out_and_a_watch_brings_it_back(release, tmp_path):
    stack, receipts = ServedStack(tmp_path), tmp_path / "receipts"
    (tmp_path / "rooms.toml").write_text(ROOMS)
    old_source = unpack(release, "client", tmp_path / "client")
    await to_thread(stack.start)
    try:
        printed = await to_thread(
            check_output,
            [sys.executable, "-m", "tests.compatibility.old_client_away", stack.grpc, receipts],
            cwd=Path(__file__).parents[2],
            env=without_settings() | {"PYTHONPATH": str(old_source)},
        )
    finally:
        await to_thread(stack.stop)
    ran = json.loads(printed.splitlines()[-1])
    assert Path(ran["client"]).is_relative_to(old_source)
    assert ran["out"] == 2 < ran["back"]
    verified = await report("audit", "verify", "--data", stack.data, "--receipts", receipts)
    assert verified["verified"] >= 2
    assert verified["receipts"] >= 5
