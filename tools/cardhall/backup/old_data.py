"""Picks, of the places that may hold it, the data that went on from a backup.

That is the data which the backup was taken from, unless a restore of it took over. A restored copy
that lacks some of the original's changes, such as one from a drill, is passed over.
"""

import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import asyncpg

from cardhall.backup.carry_purchases import CARRIED_KINDS
from cardhall.backup.places import Place
from cardhall.backup.rows import schemas_of
from cardhall.backup.stores import opened
from cardhall.runtime.db.database import Reader
from cardhall.runtime.settings import SettingsError
from cardhall.table.storage.log_identity import log_id_of

#: By service, pairs of queries: for one of its newest changes, and for whether other data has that.
_NEWEST_CHANGES = {
    "gateway": [
        (
            "SELECT id FROM accounts ORDER BY created_at_ms DESC LIMIT 1",
            "SELECT 1 FROM accounts WHERE id = $1",
        ),
        (
            "SELECT id, revision FROM accounts ORDER BY revision DESC LIMIT 1",
            "SELECT 1 FROM accounts WHERE id = $1 AND revision >= $2",
        ),
        (
            "SELECT number, time_ms FROM actions ORDER BY number DESC LIMIT 1",
            "SELECT 1 FROM actions WHERE number = $1 AND time_ms = $2",
        ),
    ],
    "wallet": [
        (
            f"SELECT key FROM transfers WHERE kind IN ({CARRIED_KINDS})"
            " ORDER BY number DESC LIMIT 1",
            "SELECT 1 FROM transfers WHERE key = $1",
        )
    ],
}
#: By service: the time of its last use, then what tells changes apart that have no time.
_PROGRESS = {
    "gateway": "SELECT coalesce(max(ms), 0), (SELECT coalesce(max(revision), 0) FROM accounts)"
    " FROM (SELECT max(used_at_ms) AS ms FROM sessions UNION SELECT max(time_ms) FROM actions"
    " UNION SELECT max(created_at_ms) FROM accounts) AS times",
    "wallet": "SELECT time_ms, number FROM transfers ORDER BY number DESC LIMIT 1",
}


class OldData(NamedTuple):
    """One service's database, as it went on after the backup."""

    place: Place
    #: As `_PROGRESS` gives it.
    progress: tuple[int, ...]
    #: Queries, with their arguments, that find a row in any data that has this one's changes.
    proofs: list[tuple[str, Sequence[object]]]


@asynccontextmanager
async def reading(service: str, place: Place) -> AsyncIterator[Reader]:
    """Raises SettingsError for data that is missing or damaged."""
    try:
        async with (
            opened(service, place.data, place.url, read_only=True) as db,
            db.snapshot() as snapshot,
        ):
            await schemas_of(service, snapshot)
            yield snapshot
    except (OSError, sqlite3.Error, asyncpg.PostgresError) as error:
        raise SettingsError(str(error).partition("\n")[0]) from error


async def find_old_data(
    service: str, backup: Path, log_id: str, expected: Place | None, places: Sequence[Place]
) -> OldData:
    """If there is none, raises SettingsError with what is wrong at the `expected` place."""
    in_backup, why_not = await _describe(service, Place(backup)), "it was not found"
    originals, restored = [], []
    for place in places:
        try:
            await _require_changes(service, place, in_backup)
            found, its_log = await _describe(service, place), await _log_id_at(place)
        except SettingsError as error:
            why_not = f"{place}: {error}" if place == expected else why_not
            continue
        # A backup with no rows would be contained in any stack's data.
        if its_log == log_id or (place == expected and (not its_log or len(places) == 1)):
            originals.append(found)
        elif in_backup.proofs:
            restored.append(found)
    newest = max(originals, key=lambda each: each.progress, default=in_backup)
    for found in sorted(restored, key=lambda each: each.progress, reverse=True):
        if found.progress > newest.progress:
            with suppress(SettingsError):
                await _require_changes(service, found.place, newest)
                return found
    if not originals:
        raise SettingsError(why_not)
    return newest


async def _describe(service: str, place: Place) -> OldData:
    async with reading(service, place) as reader:
        progress = tuple(await reader.fetch_one(_PROGRESS[service]) or (0, 0))
        proofs: list[tuple[str, Sequence[object]]] = [
            (proof, tuple(row))
            for newest, proof in _NEWEST_CHANGES[service]
            if (row := await reader.fetch_one(newest))
        ]
        return OldData(place, progress, proofs)


async def _require_changes(service: str, place: Place, of: OldData) -> None:
    async with reading(service, place) as reader:
        for proof, arguments in of.proofs:
            if not await reader.fetch(proof, *arguments):
                raise SettingsError("it is another stack's data, or older than the backup")


async def _log_id_at(place: Place) -> str:
    """Empty if the tables' database is elsewhere or damaged, which need not spoil the others."""
    with suppress(SettingsError):
        async with reading("table", place) as reader:
            return await log_id_of(reader)
    return ""
