"""Puts nicknames into what inner services send, which name players only by id."""

from contextlib import suppress
from functools import cache
from typing import Any

from google.protobuf.message import Message

from cardhall.api.common.v1.common_pb2 import Player
from cardhall.gateway.auth.accounts import read_players
from cardhall.gateway.bounded_cache import BoundedCache
from cardhall.runtime.db.database import DatabaseUnavailable, Reader


@cache
def _fields_with_players(kind: Any, within: tuple[Any, ...] = ()) -> tuple[Any, ...]:
    """The fields of a kind of message that hold a Player, at any depth."""
    found = []
    for field in kind.fields:
        inner = field.message_type
        if inner is None or inner in within:
            continue
        if inner is Player.DESCRIPTOR or _fields_with_players(inner, (*within, kind)):
            assert not inner.GetOptions().map_entry, f"{field.full_name} should be a list"
            found.append(field)
    return tuple(found)


def _players_in(message: Any) -> list[Player]:
    if isinstance(message, Player):
        return [message]
    players = []
    for field in _fields_with_players(message.DESCRIPTOR):
        if field.is_repeated:
            for each in getattr(message, field.name):
                players += _players_in(each)
        elif message.HasField(field.name):
            players += _players_in(getattr(message, field.name))
    return players


class Nicknames:
    """A cache of nicknames over the accounts table."""

    def __init__(self, db: Reader) -> None:
        self._db = db
        self._known = BoundedCache[str]()
        self._forgotten = 0

    async def fill(self, response: Message) -> None:
        unknown = []
        for player in _players_in(response):
            if (nickname := self._known.get(player.id)) is None:
                unknown.append(player)
            else:
                player.nickname = nickname
        if unknown:
            with suppress(DatabaseUnavailable):  # a hand can go on without names
                await self._look_up(unknown)

    async def forget(self, player_id: str) -> None:
        self._forgotten += 1
        self._known.pop(player_id, None)

    async def _look_up(self, players: list[Player]) -> None:
        forgotten = self._forgotten
        found = await read_players(self._db, list({player.id: None for player in players}))
        for player in players:
            player.nickname = found[player.id].nickname if player.id in found else ""
            if forgotten == self._forgotten:  # otherwise what was read may be out of date
                self._known[player.id] = player.nickname
