"""Commands print any nickname in any locale."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.commands import CARDHALL

NICKNAME = "José 美🎴"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def printed(data):
    with closing(sqlite3.connect(data / "gateway.sqlite3")) as db, db:
        db.execute("UPDATE accounts SET nickname = ?", [NICKNAME])

    def run(variables, *options):
        command = [*CARDHALL, "audit", "list", "--data", data, *options]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_an_ascii_locale_gets_utf_8(printed):
    assert NICKNAME in printed(ASCII).decode()


def test_another_locale_gets_escapes_for_what_it_lacks(printed):
    latin = {"PYTHONIOENCODING": "latin-1"}
    assert r"José \u7f8e" in printed(latin).decode("latin-1")
    assert NICKNAME in str(json.loads(printed(latin, "--json").decode("latin-1")))
