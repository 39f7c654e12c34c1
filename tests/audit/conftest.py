import json
import sys
from typing import NamedTuple

import pytest

from cardhall.cli.main import main
from cardhall.sim.virtual import run_virtually
from tests.audit.evening import hold_evening


@pytest.fixture(scope="session")
def evening(tmp_path_factory):
    """Shared, so tests that change it work on `data` instead."""
    return run_virtually(hold_evening(tmp_path_factory.mktemp("evening")))


@pytest.fixture
def data(evening, tmp_path):
    return evening.copy_to(tmp_path)


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cardhall(monkeypatch, capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["cardhall", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code, *capsys.readouterr())

    return run
