"""What a local stack has stored, and how far its consumers are behind. It only reads."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from cardhall.runtime.db.database import Database
from cardhall.runtime.db.sqlite import SqliteDatabase
from cardhall.runtime.events.fact_follower import positions_of
from cardhall.runtime.world import World
from cardhall.table.cluster.leases import fact_heads

_CONSUMERS = ("wallet", "matchmaking", "leaderboard")
_BYTES_IN_USE = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


async def stored_bytes(data: Path) -> dict[str, int]:
    """By service, with indexes and the unused parts of pages."""
    sizes = {}
    for service in ("table", *_CONSUMERS):
        async with _reading(data, service) as db:
            sizes[service] = int(await db.fetch_value(_BYTES_IN_USE))
    return sizes


async def facts_behind(data: Path) -> dict[str, int]:
    """A consumer that fell behind would hide part of a hand's cost from the figures."""
    async with _reading(data, "table") as db:
        stored = sum(await fact_heads(db))
    behind = {}
    for service in _CONSUMERS:
        async with _reading(data, service) as db:
            behind[service] = max(stored - sum(await positions_of(db)), 0)
    return behind


@asynccontextmanager
async def _reading(data: Path, service: str) -> AsyncIterator[Database]:
    db = await SqliteDatabase(data / f"{service}.sqlite3", World(), read_only=True).open()
    try:
        yield db
    finally:
        await db.close()
