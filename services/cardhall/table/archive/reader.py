"""Reads entries from the archive's files."""

import zlib
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import structlog

from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Reader
from cardhall.runtime.threads import ThreadPool
from cardhall.runtime.world import World
from cardhall.table.archive import catalogue
from cardhall.table.archive.blocks import Entry, Run, decode_block
from cardhall.table.archive.stores import Store, open_store

log = structlog.get_logger()

T = TypeVar("T")

#: Room for a block of each shard's facts, which consumers read in turn, and for some hands.
_CACHE_BYTES = 32 << 20
#: What Python's objects add to an entry's bytes, which is over half as much again.
_ENTRY_OVERHEAD_BYTES = 200


class ArchiveFault(Refused):
    """A file is missing, damaged or out of reach. The message names it."""

    def __init__(self, message: str) -> None:
        super().__init__(Reason.REASON_UNAVAILABLE, message)


class Archive:
    """One process's access to the files, with an LRU cache of their blocks.

    `location` overrides where the database says that they are. If `public`, faults go to clients,
    so locations and causes are only logged.
    """

    def __init__(self, world: World, location: str = "", *, public: bool = False) -> None:
        self._threads = ThreadPool(world, threads=8, calls_max=256, busy="The archive is busy.")
        self._location = location
        self._public = public
        self._is_migrated = False
        self._stores: dict[str, Store] = {}
        self._blocks = OrderedDict[tuple[str, int], list[Run]]()
        self._cached_bytes = 0

    async def last_of(self, db: Reader, log_name: str) -> int:
        """The number of a log's last archived entry, or 0."""
        return await catalogue.archived_to(db, log_name) if await self._exists(db) else 0

    async def entries(
        self, db: Reader, log_name: str, first: int, last: int
    ) -> list[tuple[int, Entry]]:
        """Those of a range that are archived, each with its number."""
        found: list[tuple[int, Entry]] = []
        while first <= last and await self._exists(db):
            place = await catalogue.run_from(db, log_name, first)
            if place is None or place.first > last:
                break
            first, run = max(first, place.first), await self._run(log_name, place)
            found += enumerate(run.entries[first - run.first : last - run.first + 1], first)
            first = place.last + 1
        return found

    async def on_file(self, location: str, name: str, work: Callable[[Store], T]) -> T:
        """Does blocking work with a store. Raises ArchiveFault for any OSError."""
        location = self._location or location
        try:
            return await self._threads.run(lambda: work(self._store(location)))
        except FileNotFoundError as error:
            raise self.fault(location, name, "is missing") from error
        except OSError as error:
            raise self.fault(location, name, "is out of reach", error) from error

    def fault(self, location: str, name: str, what: str, cause: object = "") -> ArchiveFault:
        location, cause = self._location or location, getattr(cause, "strerror", "") or str(cause)
        if self._public:
            log.warning(f"an archive file {what}", file=name, location=location, cause=cause)
            return ArchiveFault(f"The archive file {name} {what}. Tell the server's operator.")
        return ArchiveFault(f"The archive file {name} in {location} {what}{cause and ': '}{cause}.")

    async def _exists(self, db: Reader) -> bool:
        self._is_migrated = self._is_migrated or await catalogue.has_archive(db)
        return self._is_migrated

    def _store(self, location: str) -> Store:
        if location not in self._stores:
            self._stores[location] = open_store(location)
        return self._stores[location]

    async def _run(self, log_name: str, place: catalogue.RunPlace) -> Run:
        key = (place.name, place.block.start)
        if runs := self._blocks.get(key, []):
            self._blocks.move_to_end(key)
        elif runs := await self.on_file(place.location, place.name, partial(_read_block, place)):
            self._cache(key, runs)
        for run in runs:
            if (run.log, run.first, run.last) == (log_name, place.first, place.last):
                return run
        raise self.fault(place.location, place.name, "is damaged")

    def _cache(self, key: tuple[str, int], runs: list[Run]) -> None:
        if key not in self._blocks:
            self._blocks[key] = runs
            self._cached_bytes += _size_of(runs)
        while self._cached_bytes > _CACHE_BYTES:
            self._cached_bytes -= _size_of(self._blocks.popitem(last=False)[1])


def _read_block(place: catalogue.RunPlace, store: Store) -> list[Run]:
    """Empty if it is damaged."""
    frame = store.read(place.name, place.block.start, place.block.size_bytes)
    return decode_block(frame) if zlib.crc32(frame) == place.block.checksum else []


def _size_of(runs: list[Run]) -> int:
    return sum(len(entry.body) + _ENTRY_OVERHEAD_BYTES for run in runs for entry in run.entries)
