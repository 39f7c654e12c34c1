"""Whether a service's database answers, how large it is, and how long its disk will last."""

import asyncio
import shutil
from collections import deque
from contextlib import suppress

from prometheus_client import CollectorRegistry, Gauge

from cardhall.runtime.db.database import Database, DatabaseUnavailable
from cardhall.runtime.settings import ServiceSettings

_HEALTH_EVERY_S = 2
_MEASURE_EVERY_S = 30
_WINDOW_S = 3_600
_TIME_LEFT_MAX_S = 3_650 * 86_400

#: By engine: the bytes of a service's tables and indexes.
SIZE_QUERIES = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    "postgres": "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
    " WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace",
}


class DatabaseMonitor:
    """Polls the database for the readiness probe and the storage metrics."""

    def __init__(
        self, db: Database, settings: ServiceSettings, registry: CollectorRegistry
    ) -> None:
        self._db = db
        self._settings = settings
        self.reachable = True
        up = Gauge("cardhall_database_up", "1 while the database answers.", registry=registry)
        up.set_function(lambda: self.reachable)
        self._size = Gauge(
            "cardhall_database_size_bytes", "This service's tables and indexes.", registry=registry
        )
        self.jobs = [self._poll_health, self._poll_size]
        # PostgreSQL does not tell how large its disk is.
        if db.engine == "sqlite" or settings.database_capacity:
            self._free = Gauge(
                "cardhall_disk_free_bytes", "Room left for the database.", registry=registry
            )
            self._time_left = Gauge(
                "cardhall_disk_time_left_seconds",
                "Until that room is used up at the last hour's rate, at most ten years.",
                registry=registry,
            )
            self.jobs.append(self._forecast_disk)

    async def _poll_health(self) -> None:
        while True:
            try:
                await self._db.fetch("SELECT 1")
                self.reachable = True
            except DatabaseUnavailable:
                self.reachable = False
            await asyncio.sleep(_HEALTH_EVERY_S)

    async def _poll_size(self) -> None:
        while True:
            self._size.set(await self._db.fetch_value(SIZE_QUERIES[self._db.engine]) or 0)
            await asyncio.sleep(_MEASURE_EVERY_S)

    async def _forecast_disk(self) -> None:
        samples: deque[int] = deque(maxlen=_WINDOW_S // _MEASURE_EVERY_S + 1)
        while True:
            with suppress(OSError, DatabaseUnavailable):
                samples.append(free := await self._free_bytes())
                # Always over the whole window, so that a burst just after the start alarms nobody.
                used_a_second = (samples[0] - free) / _WINDOW_S
                left_s = free / used_a_second if used_a_second > 0 else _TIME_LEFT_MAX_S
                self._free.set(free)
                self._time_left.set(min(left_s, _TIME_LEFT_MAX_S) if free else 0)
            await asyncio.sleep(_MEASURE_EVERY_S)

    async def _free_bytes(self) -> int:
        if self._db.engine == "sqlite":
            return shutil.disk_usage(self._settings.data).free
        used: int = await self._db.fetch_value("SELECT pg_database_size(current_database())")
        return max(self._settings.database_capacity - used, 0)
