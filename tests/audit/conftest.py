from functools import partial

import pytest

from cardhall.sim.virtual import run_virtually
from tests.audit.evening import hold_evening
from tests.support.commands import in_this_process


@pytest.fixture(scope="session")
def evening(tmp_path_factory):
    """Shared, so tests that change it work on `data` instead."""
    return run_virtually(hold_evening(tmp_path_factory.mktemp("evening")))


@pytest.fixture
def data(evening, tmp_path):
    return evening.copy_to(tmp_path)


@pytest.fixture
def cardhall(capsys):
    return partial(in_this_process, capsys)
