"""Rummy behind the game interface."""

from collections.abc import Sequence

from cardhall.api.common.v1.common_pb2 import RANKING_NET_CHIPS
from cardhall.api.rummy.v1.rummy_pb2 import (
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
    Sample,
    Seating,
)
from cardhall.games.rummy import advice, decisions, moves, narration, showdown, turns, views
from cardhall.games.rummy.settings import PLAYERS_MIN, check_settings, default_settings
from cardhall.games.rummy.state import Deal, PlayerState, State, evolve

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
    decide = staticmethod(decisions.decide)
    evolve = staticmethod(evolve)
    result = staticmethod(showdown.result)
    released = staticmethod(turns.released)
    view = staticmethod(views.view)
    redact = staticmethod(views.redact)
    prompt = staticmethod(moves.prompt)
    legal_moves = staticmethod(moves.legal_moves)
    deadline = staticmethod(moves.deadline)

    def default_settings(self) -> Settings:
        return default_settings()

    def check_settings(self, settings: Settings) -> None:
        check_settings(settings)

    def seating(self, settings: Settings) -> Seating:
        return Seating(PLAYERS_MIN, settings.players_max, settings.points_cap * settings.ante)

    def initial(self, settings: Settings, seats: int) -> State:
        own = Settings()
        own.CopyFrom(settings)
        return State(Deal(own), (PlayerState(),) * seats)

    def deal(self, state: State, context: Context) -> Sequence[Event]:
        return turns.deal(state, context)

    def leave(self, state: State, seat: int, context: Context) -> Sequence[Event]:
        return turns.drop(state, seat, Drop(), context) if turns.may_drop(state, seat) else []

    def resume(self, state: State, context: Context) -> Sequence[Event]:
        if state.settlement is not None:
            return []
        return [Event(resumed=Resumed(deadline_ms=context.now_ms + state.clock_ms))]

    def samples(self, deal: Sequence[Event]) -> Sequence[Sample]:
        return turns.samples(deal[0].dealt)

    def describe(self, event: Event, names: Sequence[str]) -> str:
        return narration.describe(event, names)

    def picture(self, view: View, names: Sequence[str]) -> str:
        return narration.picture(view, names)

    def answers_prompt(self, command: Command) -> bool:
        return command.WhichOneof("kind") not in _NEED_NO_PROMPT

    def advice_is_slow(self, state: State, seat: int, command: Command) -> bool:
        return command.HasField("hint") and advice.needs_hint(state, seat)
