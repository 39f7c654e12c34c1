"""What a local stack has stored, and how far its consumers are behind. It only reads."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from cardhall.runtime.db.database import Database
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.db.monitor import SIZE_QUERIES
from cardhall.runtime.events.fact_follower import positions_of
from cardhall.runtime.world import World
from cardhall.table.cluster.leases import fact_heads

_CONSUMERS = ("wallet", "matchmaking", "leaderboard")
#: By engine. SQLite's free pages do not count, since later hands fill them.
BYTES_IN_USE = SIZE_QUERIES | {
    "sqlite": "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
}


class Stores(NamedTuple):
    """The databases of the bench's own stack: in its data folder, or in a PostgreSQL server."""

    data: Path
    database_url: str = ""
    postgres_pid: int = 0

    async def stored_bytes(self) -> dict[str, int]:
        """By service, with indexes and the unused parts of pages."""
        sizes = {}
        for service in ("table", *_CONSUMERS):
            async with self._reading(service) as db:
                sizes[service] = int(await db.fetch_value(BYTES_IN_USE[db.engine]))
        return sizes

    async def facts_behind(self) -> dict[str, int]:
        """A consumer that fell behind would hide part of a hand's cost from the figures."""
        async with self._reading("table") as db:
            stored = sum(await fact_heads(db))
        behind = {}
        for service in _CONSUMERS:
            async with self._reading(service) as db:
                behind[service] = max(stored - sum(await positions_of(db)), 0)
        return behind

    @asynccontextmanager
    async def _reading(self, service: str) -> AsyncIterator[Database]:
        db = await open_database(service, self.data, self.database_url, World(), read_only=True)
        try:
            yield db
        finally:
            await db.close()
