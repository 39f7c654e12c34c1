"""Reads a game's command. Most are one of a hundred or so, each of which is read only once."""

from dataclasses import dataclass
from functools import lru_cache

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.message import Message

from cardhall.eventlog.packing import tidy, unpack
from cardhall.games.interface import AnyGame

_COMMON_BYTES_MAX = 16


@dataclass(frozen=True, slots=True)
class GameMove:
    """A command, and what its game says of it whatever the state."""

    command: Message
    answers_prompt: bool
    takes_advice: bool
    item: str | None


def read_move(game: AnyGame, packed: Packed, *, tidying: bool) -> GameMove:
    """Raises Refused. Tidying changes `packed`, so it is only for a record being written."""
    value = packed.value
    if len(value) <= _COMMON_BYTES_MAX and (move := _if_tidy(game, packed.type_url, value)):
        return move
    return _described(game, (tidy if tidying else unpack)(packed, game.command_type))


@lru_cache(maxsize=1_024)
def _if_tidy(game: AnyGame, type_url: str, value: bytes) -> GameMove | None:
    packed = Packed(type_url=type_url, value=value)
    move = _described(game, tidy(packed, game.command_type))
    return move if (packed.type_url, packed.value) == (type_url, value) else None


def _described(game: AnyGame, command: Message) -> GameMove:
    return GameMove(
        command, game.answers_prompt(command), game.takes_advice(command), game.item_for(command)
    )
