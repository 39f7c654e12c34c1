"""Puts nicknames into what inner services send, which name players only by id."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.message import Message

from cardhall.api.common.v1.common_pb2 import Player
from cardhall.gateway.auth.accounts import read_players
from cardhall.gateway.bounded_cache import BoundedCache
from cardhall.runtime.db.database import DatabaseUnavailable, Reader


class _Map(NamedTuple):
    """Where the Players in one kind of message are. A Player's own map is None."""

    lists: dict[str, "_Map | None"]
    singles: dict[str, "_Map | None"]
    #: By oneof, since one question finds whichever of its fields is set.
    choices: dict[str, dict[str, "_Map | None"]]


@cache
def _map_of(kind: Any, within: tuple[Any, ...] = ()) -> _Map:
    found = _Map({}, {}, {})
    for field in kind.fields:
        inner = field.message_type
        if inner is None or inner in within:
            continue
        further = None if inner is Player.DESCRIPTOR else _map_of(inner, (*within, kind))
        if further is None or any(further):
            assert not inner.GetOptions().map_entry, f"{field.full_name} should be a list"
            if oneof := field.containing_oneof:
                found.choices.setdefault(oneof.name, {})[field.name] = further
            else:
                (found.lists if field.is_repeated else found.singles)[field.name] = further
    return found


def _gather(message: Any, where: _Map | None, players: list[Player]) -> None:
    if where is None:
        players.append(message)
        return
    lists, singles, choices = where
    for field in lists:
        for each in getattr(message, field)[:]:
            _gather(each, lists[field], players)
    for field in singles:
        if message.HasField(field):
            _gather(getattr(message, field), singles[field], players)
    for oneof in choices:
        if (field := message.WhichOneof(oneof)) in choices[oneof]:
            _gather(getattr(message, field), choices[oneof][field], players)


class Nicknames:
    def __init__(self, db: Reader) -> None:
        self._db = db
        self._known = BoundedCache[str]()
        self._forgotten = 0

    async def fill(self, response: Message) -> None:
        if strangers := self.fill_known(response):
            with suppress(DatabaseUnavailable):  # a hand can go on without names
                await self._look_up(strangers)

    def fill_known(self, response: Message) -> list[Player]:
        """Returns the players whose nicknames only the database has."""
        players: list[Player] = []
        _gather(response, _map_of(response.DESCRIPTOR), players)
        strangers = []
        for player in players:
            if (nickname := self._known.get(player.id)) is None:
                strangers.append(player)
            else:
                player.nickname = nickname
        return strangers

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
