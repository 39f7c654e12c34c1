"""The options that select hands for the audit's commands."""

import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from cardhall.api.gateway.v1.player_pb2 import FindPlayersRequest
from cardhall.api.table.v1.history_pb2 import ListHandsRequest
from cardhall.audit.data_source import DataSource, pages
from cardhall.cli.common.option_groups import panel_option
from cardhall.cli.common.output import CommandError
from cardhall.games.interface import AnyGame
from cardhall.games.registry import UnknownGame, find_game
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.rpc.paging import PAGE_SIZE_MAX

_PLAYER_ID = re.compile(r"p_[a-z2-7]{16}")

_ONLY = "Which hands"
_PlayerOption = Annotated[
    str, panel_option(_ONLY, "--player", "PLAYER", "A player's id or nickname.")
]
_TableOption = Annotated[str, panel_option(_ONLY, "--table", "ID", "A table's id.")]
_GameOption = Annotated[str, panel_option(_ONLY, "--game", "GAME", "rummy, thirty or trail.")]
_SinceOption = Annotated[
    str,
    panel_option(_ONLY, "--since", "TIME", "2026-01-31 or 2026-01-31T18:00. UTC unless it says."),
]
_UntilOption = Annotated[
    str, panel_option(_ONLY, "--until", "TIME", "Before this time, or through the end of this day.")
]


@dataclass(frozen=True)
class Filters:
    """Selects hands by player, table, game and time."""

    player: _PlayerOption = ""
    table: _TableOption = ""
    game: _GameOption = ""
    since: _SinceOption = ""
    until: _UntilOption = ""

    @property
    def given(self) -> bool:
        return self != Filters()

    async def request(self, source: DataSource) -> ListHandsRequest:
        request = ListHandsRequest(
            table_id=typed(self.table),
            game=game_named(self.game).name if self.game else "",
            since_ms=_time_ms("--since", self.since, timedelta()),
            until_ms=_time_ms("--until", self.until, timedelta(days=1)),
            player_id=await _player_id(source, typed(self.player)),
            oldest_first=True,
        )
        if 0 < request.until_ms <= request.since_ms:
            raise CommandError("--since is not before --until")
        return request


def typed(text: str) -> str:
    """An argument without surrounding spaces, and with undecodable bytes replaced."""
    return text.strip().encode(errors="replace").decode()


def game_named(name: str) -> AnyGame:
    try:
        return find_game(name.strip().lower())
    except UnknownGame as error:
        raise CommandError(str(error)) from error


async def each_once(hand_ids: Sequence[str]) -> AsyncIterator[str]:
    for hand_id in dict.fromkeys(map(typed, hand_ids)):
        yield hand_id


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


async def _player_id(source: DataSource, player: str) -> str:
    if not player or _PLAYER_ID.fullmatch(player):
        return player
    request = FindPlayersRequest(nickname=player, page_size=PAGE_SIZE_MAX)
    try:
        found = [
            account.player.id
            async for page in pages(source.players.find_players, request)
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
