"""The simulator stands on this: a seed decides everything that the whole stack stores."""

import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from cardhall.runtime.settings import SERVICES
from cardhall.sim.virtual import run_virtually
from tests.client.helpers import virtual_stack
from tests.support.isolation import no_threads_or_sockets


async def play_all_games(data, seed):
    async with virtual_stack(data, seed) as (stack, players):
        playing = asyncio.gather(
            players.play("rummy-novice", bots=2, pause_s=(0, 0.2)),
            players.play("thirty-spades", bots=3, pause_s=(0, 0.2)),
            players.play("trail-timed", bots=1, pause_s=(0, 0.2), items=True),
        )
        await asyncio.sleep(1)
        await stack.restart("table")
        await playing
        await asyncio.sleep(5)


def stored(data, seed):
    """Every row of every service's database."""
    run_virtually(play_all_games(data, seed))
    rows = {}
    for service in SERVICES:
        with closing(sqlite3.connect(data / f"{service}.sqlite3")) as db:
            rows[service] = list(db.iterdump())
    return rows


def digest(rows):
    return sha256(repr(rows).encode()).hexdigest()


@pytest.mark.slow
def test_the_whole_stack_repeats_itself_from_a_seed_without_threads_or_sockets(tmp_path):
    with no_threads_or_sockets():
        first, second, other = (
            stored(tmp_path / name, seed) for name, seed in (("a", 7), ("b", 7), ("c", 8))
        )

    assert first == second
    assert len(first["table"]) > 100
    assert all(first[service] != other[service] for service in SERVICES)

    # Python orders sets of strings differently in each process.
    elsewhere = subprocess.run(
        [sys.executable, "-m", "tests.client.test_determinism", tmp_path / "d"],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "PYTHONHASHSEED": "12345"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert elsewhere.stdout.split()[-1] == digest(first)


if __name__ == "__main__":
    print(digest(stored(Path(sys.argv[1]), 7)))
