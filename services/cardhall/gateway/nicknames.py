"""Puts nicknames into what inner services send, which name players only by id."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.message import Message

from cardhall.api.common.v1.common_pb2 import Player
from cardhall.gateway.directory import read_players
from cardhall.gateway.limits import remember
from cardhall.runtime.database import DatabaseUnavailable, Reader


class _Step(NamedTuple):
    """A field that is a Player, or has some further down."""

    field: str
    repeated: bool
    further: tuple["_Step", ...]


@cache
def _steps_to_players(kind: Any, within: tuple[Any, ...] = ()) -> tuple[_Step, ...]:
    steps = []
    for field in kind.fields:
        inner = field.message_type
        if inner is None or inner in within:
            continue
        further = _steps_to_players(inner, (*within, kind))
        if further or inner is Player.DESCRIPTOR:
            assert not inner.GetOptions().map_entry, f"{field.full_name} should be a list"
            steps.append(_Step(field.name, field.is_repeated, further))
    return tuple(steps)


def _gather(message: Any, steps: tuple[_Step, ...], players: list[Player]) -> None:
    for field, repeated, further in steps:
        if repeated:
            found = getattr(message, field)[:]
        elif message.HasField(field):
            found = (getattr(message, field),)
        else:
            continue
        if further:
            for each in found:
                _gather(each, further, players)
        else:
            players += found


class Nicknames:
    def __init__(self, db: Reader) -> None:
        self._db = db
        self._known: dict[str, str] = {}
        self._forgotten = 0

    async def fill(self, response: Message) -> None:
        players: list[Player] = []
        _gather(response, _steps_to_players(response.DESCRIPTOR), players)
        strangers = []
        for player in players:
            if (nickname := self._known.get(player.id)) is None:
                strangers.append(player)
            else:
                player.nickname = nickname
        if strangers:
            with suppress(DatabaseUnavailable):  # a hand can go on without names
                await self._look_up(strangers)

    async def forget(self, player_id: str) -> None:
        self._forgotten += 1
        self._known.pop(player_id, None)

    async def _look_up(self, players: list[Player]) -> None:
        forgotten = self._forgotten
        found = await read_players(self._db, list({player.id: None for player in players}))
        for player in players:
            player.nickname = found[player.id].nickname if player.id in found else ""
            if forgotten == self._forgotten:  # otherwise what was read may be out of date
                remember(self._known, player.id, player.nickname)
