"""Which rule decides a command."""

from collections.abc import Callable, Sequence
from typing import Any

from cardhall.api.rummy.v1.rummy_pb2 import (
    Command,
    Event,
)
from cardhall.games.interface import (
    Context,
)
from cardhall.games.rummy import aids, showdown, turns
from cardhall.games.rummy.checks import require_playing
from cardhall.games.rummy.state import State
from cardhall.refusals import Reason, Refused

_DECISIONS: dict[str, Callable[[State, int, Any, Context], list[Event]]] = {
    "draw": turns.draw,
    "discard": turns.discard,
    "declare": showdown.declare,
    "drop": turns.drop,
    "hint": aids.hint,
    "arrange": aids.arrange,
    "sort": aids.sort,
}


def decide(state: State, seat: int, command: Command, context: Context) -> Sequence[Event]:
    kind = command.WhichOneof("kind")
    if kind is None:
        raise Refused(
            Reason.REASON_INVALID_REQUEST,
            f"The move is empty. Send one of: {', '.join(_DECISIONS)}.",
        )
    require_playing(state, seat)
    return _DECISIONS[kind](state, seat, getattr(command, kind), context)
