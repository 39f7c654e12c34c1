"""Rummy behind the game interface."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cardhall.api.common.v1.common_pb2 import RANKING_NET_CHIPS
from cardhall.api.rummy.v1.rummy_pb2 import (
    SEAT_STATE_DROPPED,
    Advice,
    Command,
    Drop,
    Event,
    Resumed,
    Settings,
    View,
)
from cardhall.games.interface import (
    Context,
    Game,
    Result,
    Sample,
    Seating,
)
from cardhall.games.rummy import advice, aids, prompts, showdown, text, turns, views
from cardhall.games.rummy.checks import require_playing
from cardhall.games.rummy.settings import PLAYERS_MIN, check_settings, default_settings
from cardhall.games.rummy.state import Deal, Player, State, evolve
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
_NEED_NO_PROMPT = frozenset(["drop", "hint", "arrange", "sort"])


class Rummy(Game[Settings, State, Command, Event, View]):
    name = "rummy"
    title = "Rummy Classic"
    rules_version = 1
    ranking = RANKING_NET_CHIPS

    settings_type = Settings
    command_type = Command
    event_type = Event
    view_type = View
    advice_type = Advice

    takes_advice = staticmethod(advice.takes_advice)
    advise = staticmethod(advice.advise)
    evolve = staticmethod(evolve)
    view = staticmethod(views.view)
    redact = staticmethod(views.redact)
    prompt = staticmethod(prompts.prompt)
    legal_moves = staticmethod(prompts.legal_moves)
    deadline = staticmethod(prompts.deadline)

    def default_settings(self) -> Settings:
        return default_settings()

    def check_settings(self, settings: Settings) -> None:
        check_settings(settings)

    def seating(self, settings: Settings) -> Seating:
        return Seating(PLAYERS_MIN, settings.players_max, settings.points_cap * settings.ante)

    def initial(self, settings: Settings, seats: int) -> State:
        own = Settings()
        own.CopyFrom(settings)
        return State(Deal(own), (Player(),) * seats)

    def deal(self, state: State, context: Context) -> Sequence[Event]:
        return turns.deal(state, context)

    def decide(
        self, state: State, seat: int, command: Command, context: Context
    ) -> Sequence[Event]:
        kind = command.WhichOneof("kind")
        if kind is None:
            raise Refused(
                Reason.REASON_INVALID_REQUEST,
                f"The move is empty. Send one of: {', '.join(_DECISIONS)}.",
            )
        require_playing(state, seat)
        return _DECISIONS[kind](state, seat, getattr(command, kind), context)

    def leave(self, state: State, seat: int, context: Context) -> Sequence[Event]:
        return turns.drop(state, seat, Drop(), context) if turns.may_drop(state, seat) else []

    def resume(self, state: State, context: Context) -> Sequence[Event]:
        if state.settlement is not None:
            return []
        return [Event(resumed=Resumed(deadline_ms=context.now_ms + state.clock_ms))]

    def result(self, state: State) -> Result | None:
        return None if state.settlement is None else showdown.result(state.settlement)

    def samples(self, deal: Sequence[Event]) -> Sequence[Sample]:
        return turns.samples(deal[0].dealt)

    def describe(self, event: Event, names: Sequence[str]) -> str:
        return text.describe(event, names)

    def picture(self, view: View, names: Sequence[str]) -> str:
        return text.picture(view, names)

    def answers_prompt(self, command: Command) -> bool:
        return command.WhichOneof("kind") not in _NEED_NO_PROMPT

    def advice_is_slow(self, state: State, seat: int, command: Command) -> bool:
        return command.HasField("hint") and advice.needs_hint(state, seat)

    def released(self, state: State) -> Mapping[int, int]:
        chips = {}
        for seat, player in enumerate(state.players):
            if player.standing == SEAT_STATE_DROPPED:
                chips[seat] = player.penalty_points * state.deal.settings.ante
        return chips
