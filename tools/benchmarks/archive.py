"""Bytes for each archived two-player Rummy hand. Exits with 1 if a target is missed.

    cd tools && python -m benchmarks.archive [--hands 1000] [--hands-per-table 20]

Pairs of bots play on all five services under the virtual clock, and then all is archived.
The size after a short run is taken off, which leaves only what grows.
"""

import argparse
import asyncio
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncpg

from benchmarks.storage import play, query
from cardhall.api.table.v1.history_pb2 import ListHandsRequest
from cardhall.backup.restoring import move_to_postgres
from cardhall.backup.stores import find_stores, opened
from cardhall.bench.stores import BYTES_IN_USE
from cardhall.runtime.process.telemetry import configure_logging
from cardhall.runtime.world import World
from cardhall.sim.virtual import run_virtually
from cardhall.stack.postgres_server import Postgres
from cardhall.table.archive.archiver import Archiver
from cardhall.table.archive.reader import Archive
from cardhall.table.history import hand_queries
from cardhall.table.storage.record_reader import RecordReader

ARCHIVE_BYTES_MAX, DATABASE_BYTES_MAX = 3_000, 1_000


def used_bytes(data: Path) -> int:
    """Of the table database on SQLite."""
    return query(data, "table", BYTES_IN_USE["sqlite"])


async def archive_all(data: Path) -> tuple[int, float]:
    """Returns the bytes written, and the seconds of CPU."""
    async with opened("table", data) as db:
        started_s = time.process_time()
        done = await Archiver(db, Archive(World()), World(), str(data / "archive")).run(0)
        return done.size_bytes, time.process_time() - started_s


async def seconds_to_read_a_hand(data: Path) -> float:
    """With nothing in the cache."""
    async with opened("table", data) as db:
        page = await hand_queries.page_of(RecordReader(db, Archive(World())), ListHandsRequest())
        started_s = time.process_time()
        for summary in page.hands:
            records = RecordReader(db, Archive(World()))
            await hand_queries.record_of(records, await hand_queries.find(records, summary.id))
        return (time.process_time() - started_s) / len(page.hands)


async def size_in_postgres(data: Path, url: str) -> int:
    await move_to_postgres(data, find_stores(data=data, database_url=url))
    connection = await asyncpg.connect(url)
    size = await connection.fetchval(
        "SELECT sum(pg_relation_size(oid)) FROM pg_class"
        " WHERE relnamespace = 'cardhall_table'::regnamespace"
    )
    await connection.close()
    return int(size)


def measure(postgres: Postgres, tables: int, per_table: int) -> list[float]:
    """Hands, and the totals of each column of the report."""
    with TemporaryDirectory() as folder:
        data = Path(folder)
        for day in range(tables):
            run_virtually(play(data, "rummy-novice", 2, per_table, day))
        archived, cpu_s = asyncio.run(archive_all(data))
        hands = query(data, "table", "SELECT count(*) FROM hands WHERE archived = 1")
        return [
            hands,
            archived,
            used_bytes(data),
            cpu_s,
            hands * asyncio.run(seconds_to_read_a_hand(data)),
            asyncio.run(size_in_postgres(data, postgres.new_database())),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--hands", type=int, default=1_000)
    parser.add_argument("--hands-per-table", type=int, default=20)
    options = parser.parse_args()
    per_table = max(options.hands_per_table, 1)
    tables = max(options.hands // per_table, 1)
    configure_logging("error")
    with Postgres({"fsync": "off"}) as postgres:
        short, full = measure(postgres, 1, per_table), measure(postgres, 1 + tables, per_table)
    hands, *totals = (more - less for more, less in zip(full, short, strict=True))
    archived, sqlite, cpu_s, read_s, in_postgres = (total / hands for total in totals)
    print("| Hands | Archive | SQLite | PostgreSQL | CPU to archive | CPU to read |")
    sizes = " | ".join(f"{size / 1000:.2f} kB" for size in (archived, sqlite, in_postgres))
    print(f"| {hands} | {sizes} | {cpu_s * 1000:.1f} ms | {read_s * 1000:.1f} ms |")
    sys.exit(archived >= ARCHIVE_BYTES_MAX or max(sqlite, in_postgres) >= DATABASE_BYTES_MAX)


if __name__ == "__main__":
    main()
