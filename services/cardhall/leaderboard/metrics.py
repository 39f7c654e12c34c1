"""The leaderboard's Prometheus metrics."""

import asyncio

from prometheus_client import Counter, Gauge

from cardhall.leaderboard.projection.progress import hands_waiting
from cardhall.runtime.app import Env

_REFRESH_S = 5


class Metrics:
    """The projector's throughput and backlog."""

    def __init__(self, env: Env) -> None:
        self._db = env.db
        self.counted = Counter(
            "cardhall_leaderboard_hands", "Hands counted, rebuilds included.", registry=env.metrics
        )
        self.rerated = Counter(
            "cardhall_leaderboard_rerated_hands",
            "Hands rated again because an earlier one came late.",
            registry=env.metrics,
        )
        self._waiting = Gauge(
            "cardhall_leaderboard_waiting_hands",
            "Hands taken that have yet to reach the boards or the ratings.",
            registry=env.metrics,
        )

    async def run(self) -> None:
        """Refreshes the backlog's gauge from the database, in a loop."""
        while True:
            self._waiting.set(await hands_waiting(self._db))
            await asyncio.sleep(_REFRESH_S)
