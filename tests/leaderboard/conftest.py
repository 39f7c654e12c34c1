import pytest

from cardhall.leaderboard.projection import projector
from cardhall.runtime.events import fact_follower
from tests.leaderboard.harness import LeaderboardHarness


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    """PostgreSQL needs the real clock, on which the service's pauses would add up."""
    monkeypatch.setattr(projector, "GATHER_S", 0.002)
    monkeypatch.setattr(fact_follower, "CATCH_UP_EVERY_S", 0.05)


@pytest.fixture
async def harness(tmp_path, database_url):
    async with LeaderboardHarness(tmp_path, database_url) as harness:
        yield harness
