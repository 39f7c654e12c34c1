import pytest

from cardhall.leaderboard import projector
from cardhall.runtime import facts
from tests.leaderboard.scoreroom import Scoreroom


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    """PostgreSQL needs the real clock, on which the service's pauses would add up."""
    monkeypatch.setattr(projector, "GATHER_S", 0.002)
    monkeypatch.setattr(facts, "CATCH_UP_EVERY_S", 0.05)


@pytest.fixture
async def room(tmp_path, database_url):
    async with Scoreroom(tmp_path, database_url) as scoreroom:
        yield scoreroom
