"""Where the data that a restore replaces may still be."""

import base64
import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from cryptography.fernet import Fernet, InvalidToken

from cardhall.backup.manifest import Origin
from cardhall.backup.stores import opened
from cardhall.gateway.auth.tokens import PLAYER_KEY
from cardhall.runtime.db.migrations import BACKUP_MANIFEST, sqlite_path
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.settings import ServiceSettings, SettingsError
from cardhall.runtime.world import World

_DATABASES = (
    "SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate"
    " AND has_database_privilege(oid, 'CONNECT') ORDER BY oid DESC LIMIT 100"
)


class Place(NamedTuple):
    """A data folder, or a PostgreSQL database if there is a URL."""

    data: Path = Path()
    url: str = ""

    @classmethod
    def of(cls, store: ServiceSettings) -> "Place":
        return cls(url=store.database_url) if store.database_url else cls(store.data.resolve())

    def __str__(self) -> str:
        """Without a password."""
        if not self.url:
            return str(self.data)
        with suppress(ValueError):
            parts = urlsplit(self.url)
            return f"postgresql://{parts.netloc.rpartition('@')[2]}{parts.path}"
        return "PostgreSQL"


def origin_of(store: ServiceSettings, keys: Path) -> Origin:
    """A URL may hold a password, so it is encrypted under the keys, which are kept apart."""
    place, cipher = Place.of(store), _cipher(keys)
    sealed = cipher.encrypt(place.url.encode()).decode() if cipher and place.url else ""
    return Origin(name=str(place), postgres=bool(place.url), encrypted_url=sealed)


def place_of(origin: Origin, keys: Path) -> Place:
    if not origin.postgres:
        return Place(Path(origin.name))
    if cipher := _cipher(keys):
        with suppress(InvalidToken):
            return Place(url=cipher.decrypt(origin.encrypted_url.encode()).decode())
    return Place(url=origin.name)


def _cipher(keys: Path) -> Fernet | None:
    if not (keys / PLAYER_KEY).is_file():
        return None
    key = SecretStore(keys, World()).get(PLAYER_KEY)
    digest = hashlib.sha256(f"cardhall/backup-origin/1 {key}".encode()).digest()
    return Fernet(base64.urlsafe_b64encode(digest))


async def with_neighbours(service: str, places: Iterable[Place]) -> list[Place]:
    """Adds where data goes when it is moved aside: folders beside or in one, or other databases."""
    found = dict.fromkeys(places)
    for place in list(found):
        if place.url:
            found |= dict.fromkeys(await _databases_beside(service, place.url))
        else:
            for parent in (place.data.parent, place.data):
                found |= dict.fromkeys(data_folders_in(service, parent))
    return list(found)


def data_folders_in(service: str, parent: Path) -> list[Place]:
    """Not backups, and not those that another user may have planted in a shared folder."""
    folders = []
    with suppress(OSError):
        owners = {os.geteuid(), parent.stat().st_uid}
        for folder in sorted(parent.iterdir()):
            with suppress(OSError):
                is_ours = sqlite_path(folder, service).stat().st_uid in owners
                if is_ours and not (folder / BACKUP_MANIFEST).exists():
                    folders.append(Place(folder.resolve()))
    return folders


async def _databases_beside(service: str, url: str) -> list[Place]:
    # The second is for a database that has been renamed.
    for each in (url, _with_database(url, "postgres")):
        with suppress(SettingsError):
            async with opened(service, Path(), each, read_only=True) as db:
                names = await db.fetch(_DATABASES)
            return [Place(url=_with_database(url, name)) for (name,) in names]
    return []


def _with_database(url: str, name: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        query = f"?{parts.query}" if parts.query else ""
        return f"{parts.scheme}://{parts.netloc}/{quote(name, safe='')}{query}"
    return url
