"""Copies a service's data from one engine to the other, at the schema version that it has."""

import sqlite3
from collections.abc import AsyncIterator

import asyncpg

from cardhall.gateway.schema import SCHEMA as GATEWAY
from cardhall.leaderboard.schema import SCHEMA as LEADERBOARD
from cardhall.matchmaking.schema import SCHEMA as MATCHMAKING
from cardhall.runtime.db.database import Reader, Row, Transaction
from cardhall.runtime.db.migrations import Schema, migrate_within
from cardhall.runtime.db.sqlite_connection import SqliteConnection
from cardhall.runtime.events.fact_follower import FOLLOWER_SCHEMA
from cardhall.runtime.events.outbox import OUTBOX_SCHEMA
from cardhall.runtime.settings import SettingsError
from cardhall.table.schema import SCHEMA as TABLE
from cardhall.wallet.schema import SCHEMA as WALLET

_KNOWN = {
    schema.name: schema
    for schema in (GATEWAY, LEADERBOARD, MATCHMAKING, TABLE, WALLET, FOLLOWER_SCHEMA, OUTBOX_SCHEMA)
}
_ROWS_AT_ONCE = 1_000


async def has_data(reader: Reader) -> bool:
    if isinstance(reader, SqliteConnection):
        return bool(await reader.fetch("SELECT 1 FROM sqlite_master WHERE name = 'schemas'"))
    return bool(await reader.fetch_value("SELECT to_regclass('schemas') IS NOT NULL"))


async def schemas_of(service: str, reader: Reader) -> list[Schema]:
    """Each cut off at the stored version."""
    stored = await has_data(reader) and await reader.fetch("SELECT name, version FROM schemas")
    if not stored:
        raise SettingsError(f"the {service} database holds no data of Cardhall's")
    if any(
        name not in _KNOWN or version > len(_KNOWN[name].migrations) for name, version in stored
    ):
        raise SettingsError(f"the {service} data is of a newer Cardhall. Upgrade Cardhall.")
    return [Schema(name, _KNOWN[name].migrations[:version]) for name, version in stored]


async def copy_rows(service: str, source: Reader, target: Transaction) -> None:
    """The source is a snapshot, and the target is empty. Exactly one of them is SQLite."""
    to_sqlite = isinstance(target, SqliteConnection)
    sqlite = target if to_sqlite else source
    await migrate_within(
        target, "sqlite" if to_sqlite else "postgres", await schemas_of(service, source)
    )
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for (table,) in await sqlite.fetch(listing):
        columns = await sqlite.fetch("SELECT name FROM pragma_table_info($1)", table)
        names = ", ".join(_identifier(name) for (name,) in columns)
        places = ", ".join(f"${number + 1}" for number in range(len(columns)))
        table = _identifier(table)
        if await target.fetch(f"SELECT 1 FROM {table} LIMIT 1"):  # a migration's first rows
            await target.execute(f"DELETE FROM {table}")
        async for rows in pages(source, table, f"SELECT {names} FROM {table}"):
            try:
                await target.execute_many(
                    f"INSERT INTO {table} ({names}) VALUES ({places})", map(tuple, rows)
                )
            except (asyncpg.PostgresError, sqlite3.Error) as error:
                cause = str(error).partition("\n")[0]
                raise SettingsError(f"cannot copy the {service} table {table}: {cause}") from error


async def migrate_to_newest(service: str, tx: Transaction) -> None:
    newest = [_KNOWN[schema.name] for schema in await schemas_of(service, tx)]
    await migrate_within(tx, "sqlite" if isinstance(tx, SqliteConnection) else "postgres", newest)


async def insert_rows(tx: Transaction, table: str, rows: list[Row], replacing_by: str = "") -> None:
    """A row that is there already stays, unless `replacing_by` names the key to replace it by."""
    if not rows:
        return
    names = [_identifier(name) for name in dict(rows[0])]
    places = ", ".join(f"${number + 1}" for number in range(len(names)))
    changes = ", ".join(f"{name} = excluded.{name}" for name in names)
    conflict = f"({replacing_by}) DO UPDATE SET {changes}" if replacing_by else "DO NOTHING"
    sql = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({places}) ON CONFLICT {conflict}"
    await tx.execute_many(sql, map(tuple, rows))


async def pages(source: Reader, cursor_name: str, query: str) -> AsyncIterator[list[Row]]:
    if isinstance(source, SqliteConnection):
        cursor = await source.run(lambda raw: raw.execute(query))
        while rows := await source.run(lambda raw: cursor.fetchmany(_ROWS_AT_ONCE)):
            yield list(rows)
    else:
        await source.fetch(f"DECLARE {cursor_name} NO SCROLL CURSOR FOR {query}")
        while rows := await source.fetch(f"FETCH {_ROWS_AT_ONCE} FROM {cursor_name}"):
            yield list(rows)


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
