"""Where each service keeps its data."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from cardhall.runtime.db.database import Database
from cardhall.runtime.db.migrations import open_database, unusable_as_settings_error
from cardhall.runtime.settings import SERVICES, ServiceSettings, load_settings
from cardhall.runtime.world import World
from cardhall.stack.in_process import app_module

#: Each service's settings, by its name.
Stores = Mapping[str, ServiceSettings]


def find_stores(file: Path | None = None, **options: object) -> Stores:
    """As the services themselves would find them. Options that are None were not given."""
    given = {name: value for name, value in options.items() if value is not None}
    return {
        service: load_settings(app_module(service).Settings, service, file, given)
        for service in SERVICES
    }


@asynccontextmanager
async def opened(
    service: str, data: Path, url: str = "", *, read_only: bool = False
) -> AsyncIterator[Database]:
    with unusable_as_settings_error(service):
        db = await open_database(service, data, url, World(), read_only=read_only)
        try:
            yield db
        finally:
            await db.close()
