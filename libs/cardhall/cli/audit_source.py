"""What the audit's commands share: where they read, which hands they take, and their progress."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from cardhall.api.gateway.v1.player_pb2 import FindPlayersRequest
from cardhall.api.table.v1.history_pb2 import ListHandsRequest
from cardhall.audit.archive import Archive, pages
from cardhall.audit.failures import Unreadable, printable
from cardhall.cli.output import DEFAULT_DATA, CommandError, console
from cardhall.games.interface import AnyGame
from cardhall.games.registry import UnknownGame, find_game
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.database import DatabaseUnavailable
from cardhall.runtime.migrations import sqlite_path
from cardhall.runtime.paging import PAGE_SIZE_MAX

T = TypeVar("T")

_PATIENCE_S = 10
_PLAIN_PROGRESS_EVERY_S = 5
_PLAYER_ID = re.compile(r"p_[a-z2-7]{16}")


def _option(panel: str, name: str, metavar: str, text: str, envvar: str | None = None) -> object:
    return typer.Option(
        name, metavar=metavar, help=text, envvar=envvar, rich_help_panel=panel, show_default=False
    )


_FROM, _ONLY = "Where to read", "Which hands"
Data = Annotated[
    Path | None, _option(_FROM, "--data", "DIR", "A stack's data folder, live or copied.")
]
DatabaseUrl = Annotated[str, _option(_FROM, "--database-url", "URL", "A stack's PostgreSQL.")]
Gateway = Annotated[str, _option(_FROM, "--gateway", "HOST:PORT", "A running stack's gateway.")]
Token = Annotated[
    str,
    _option(_FROM, "--token", "TOKEN", "An auditor's, or a player's own.", "CARDHALL_TOKEN"),
]
Tls = Annotated[bool, _option(_FROM, "--tls", "", "Reach the gateway over TLS.")]
CaFile = Annotated[
    Path | None, _option(_FROM, "--ca-file", "FILE", "Use TLS, and trust only this authority.")
]
Player = Annotated[str, _option(_ONLY, "--player", "PLAYER", "A player's id or nickname.")]
Table = Annotated[str, _option(_ONLY, "--table", "ID", "A table's id.")]
Game = Annotated[str, _option(_ONLY, "--game", "GAME", "rummy, thirty or trail.")]
Since = Annotated[
    str, _option(_ONLY, "--since", "TIME", "2026-01-31 or 2026-01-31T18:00. UTC unless it says.")
]
Until = Annotated[
    str, _option(_ONLY, "--until", "TIME", "Before this time, or through the end of this day.")
]


@dataclass(frozen=True)
class Source:
    data: Data = None
    database_url: DatabaseUrl = ""
    gateway: Gateway = ""
    token: Token = ""
    tls: Tls = False
    ca_file: CaFile = None

    @property
    def given(self) -> bool:
        return bool(self.data or self.database_url or self.gateway)

    def read(self, work: Callable[[Archive], Awaitable[T]], *, ledger: bool = False) -> T:
        async def run() -> T:
            async with self._open(ledger) as archive:
                return await work(archive)

        with plain_errors():
            return asyncio.run(run())

    @asynccontextmanager
    async def _open(self, ledger: bool) -> AsyncIterator[Archive]:
        if sum(map(bool, (self.data, self.database_url, self.gateway))) > 1:
            raise CommandError("give only one of --data, --database-url and --gateway")
        # Each of the two is slow to import, and a worker process needs neither.
        if self.gateway:
            from cardhall.client import connect

            token = self.token.strip().removeprefix("\ufeff")
            if not (token.isascii() and token.isprintable()):
                raise CommandError("the token holds characters that no token has. Copy it again.")
            async with connect(
                self.gateway,
                tls=self.tls,
                ca_file=self.ca_file,
                token=token,
                receipts=False,
                patience_s=_PATIENCE_S,
            ) as client:
                yield Archive.over(client.channel)
        else:
            from cardhall.stack.archives import open_archive

            data, url = self.data or DEFAULT_DATA, self.database_url
            if not url and not sqlite_path(data, "table").exists():
                url = os.environ.get("CARDHALL_DATABASE_URL", "")
            async with open_archive(data, url, ledger=ledger) as archive:
                yield archive


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except DatabaseUnavailable as error:
        raise CommandError(f"cannot read the database: {error.cause}") from error
    except Refused as refused:
        signed_out = refused.reason in (Reason.REASON_UNAUTHENTICATED, Reason.REASON_TOKEN_EXPIRED)
        advice = " Give --token; `cardhall token auditor` makes one." if signed_out else ""
        raise CommandError(printable(refused.message) + advice) from refused
    except Unreadable as error:
        raise CommandError(printable(str(error))) from error


@dataclass(frozen=True)
class Filters:
    player: Player = ""
    table: Table = ""
    game: Game = ""
    since: Since = ""
    until: Until = ""

    @property
    def given(self) -> bool:
        return self != Filters()

    async def request(self, archive: Archive) -> ListHandsRequest:
        request = ListHandsRequest(
            table_id=typed(self.table),
            game=game_named(self.game).name if self.game else "",
            since_ms=_time_ms("--since", self.since, timedelta()),
            until_ms=_time_ms("--until", self.until, timedelta(days=1)),
            player_id=await _player_id(archive, typed(self.player)),
            oldest_first=True,
        )
        if 0 < request.until_ms <= request.since_ms:
            raise CommandError("--since is not before --until")
        return request


def typed(text: str) -> str:
    """Without the spaces that pasting brings, and without bytes that are no text."""
    return text.strip().encode(errors="replace").decode()


def game_named(name: str) -> AnyGame:
    try:
        return find_game(name.strip().lower())
    except UnknownGame as error:
        raise CommandError(str(error)) from error


def _time_ms(option: str, text: str, into_day: timedelta) -> int:
    if not (text := text.strip().upper()):
        return 0
    try:
        moment = datetime.fromisoformat(text)
        if len(text) <= len(date.max.isoformat()):
            moment += into_day
    except (ValueError, OverflowError):
        message = (
            f"{option} takes a time such as 2026-01-31 or 2026-01-31T18:00, not {quoted(text)}"
        )
        raise CommandError(message) from None
    return max(round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000), 1)


async def _player_id(archive: Archive, player: str) -> str:
    if not player or _PLAYER_ID.fullmatch(player):
        return player
    request = FindPlayersRequest(nickname=player, page_size=PAGE_SIZE_MAX)
    try:
        found = [
            account.player.id
            async for page in pages(archive.players.find_players, request)
            for account in page.accounts
            if account.player.nickname.casefold() == player.casefold()
        ]
    except Refused as refused:
        if refused.reason not in (Reason.REASON_NOT_FOUND, Reason.REASON_FORBIDDEN):
            raise
        raise CommandError("nicknames cannot be looked up here. Give the player's id.") from refused
    if not found:
        raise CommandError(f"no player has the id or nickname {quoted(player)}")
    if len(found) > 1:
        some = ", ".join(found[:10])
        raise CommandError(f"{len(found)} players are called {quoted(player)}. Give an id: {some}")
    return str(found[0])


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """On standard error: one live line in a terminal, and otherwise a line every few seconds."""
    errors = console(stderr=True)
    if errors.is_terminal:
        with errors.status("Reading") as status:
            yield status.update
        return
    due = time.monotonic() + _PLAIN_PROGRESS_EVERY_S

    def show(line: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PLAIN_PROGRESS_EVERY_S
            errors.print(line)

    yield show


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {re.sub('(?<!e)y$', 'ie', noun)}s"


async def each_once(hand_ids: Sequence[str]) -> AsyncIterator[str]:
    for hand_id in dict.fromkeys(map(typed, hand_ids)):
        yield hand_id
