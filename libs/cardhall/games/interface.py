"""What a game provides, and all that services, bots and audits know about it.

A game plays one hand. Its players are seats 0 to n - 1, clockwise. Its state is immutable and
never stored: it is a fold of `evolve` over the hand's events, starting from `initial`.

A game must have a name, its three message types and the abstract methods. The rest has defaults.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from cardhall.api.common.v1.common_pb2 import RANKING_WINS, Ranking
from cardhall.games import plain_text
from cardhall.games.chance import Chance
from cardhall.games.checks import signed_fields

if TYPE_CHECKING:
    from cardhall.games.matches import AnyMatchFormat

Settings = TypeVar("Settings", bound=Message)
State = TypeVar("State")
Command = TypeVar("Command", bound=Message)
Event = TypeVar("Event", bound=Message)
View = TypeVar("View", bound=Message)


class Viewer(NamedTuple):
    """Whom a view or an event is for."""

    seat: int | None = None
    sees_all: bool = False

    def sees(self, seat: int) -> bool:
        """Whether this viewer may see what is private to a seat."""
        return self.sees_all or self.seat == seat


SPECTATOR = Viewer()
#: Only for replays of finished hands.
ALL_OPEN = Viewer(sees_all=True)


class Opening(NamedTuple):
    """The table as a hand opened. The hand's first record holds all of it."""

    #: Counts the table's hands from 1, voided ones too.
    number: int = 1
    #: By seat: the most that each can lose. A top-up counts from the next hand.
    stacks: tuple[int, ...] = ()
    #: By seat, rising. A player keeps a chair from hand to hand, while seats are counted afresh.
    chairs: tuple[int, ...] = ()
    #: By seat. Each names one player's stay, so it tells a newcomer from a chair's last holder.
    seating_ids: tuple[str, ...] = ()
    #: `Result.carried` of the last hand that was not voided, as the game's `carried_type`.
    carried: Any = None

    @classmethod
    def first(cls, stacks: Sequence[int]) -> "Opening":
        """A table's first hand, with no empty chair between players. For play without a table."""
        chairs = tuple(range(len(stacks)))
        return cls(1, tuple(stacks), chairs, tuple(f"seating_{chair}" for chair in chairs))


class Context(NamedTuple):
    """All that a decision may use besides the state and the command. The log records it."""

    now_ms: int
    chance: Chance
    #: The table plays this command for the seat, because its deadline has passed.
    by_table: bool = False
    #: What `advise` returned. A decision checks it, since a forged log may hold anything.
    advice: Message | None = None
    #: For `resume`: the last time marked while `clock_runs`, or 0. The outage began after it.
    marked_ms: int = 0
    #: Stacks, chairs and what was carried over. `deal` puts what the state needs in an event.
    opening: Opening = Opening()


class Seating(NamedTuple):
    """How many players a hand takes, and the stack that each needs."""

    players_min: int
    players_max: int
    #: The smallest stack that is dealt in. 0 without stakes. It must cover the most that a seat
    #: can lose, unless the game keeps each loss within `Opening.stacks`.
    stack_min: int = 0


class Prompt(NamedTuple):
    """A question that the game has put to a seat."""

    #: Never repeats for one seat in a hand, survives `resume`, and reveals nothing hidden.
    number: int
    #: 0 where the seat is under no clock.
    deadline_ms: int


class AmountMove(NamedTuple):
    """A command that is legal with any number from `min` to `max` in one of its fields."""

    command: Message
    #: The path to an integer field, with dots between the names: `bet.chips`.
    field: str
    min: int
    max: int

    def at(self, amount: int) -> Any:
        """A copy of the command, with this amount in the field."""
        command = type(self.command)()
        command.CopyFrom(self.command)
        *path, name = self.field.split(".")
        setattr(reduce(getattr, path, command), name, amount)
        return command


class Deadline(NamedTuple):
    """The command that the table plays for a seat unless something happens first."""

    at_ms: int
    seat: int
    command: Message


class Outcome(NamedTuple):
    """How a hand ended for one seat."""

    #: 1 is best. Ties share a place.
    place: int
    #: Whether the seat is credited with a win.
    won: bool
    score: int
    #: Won, or lost if negative. With the rake, all seats sum to zero.
    chips: int = 0
    #: Whether the player keeps their chair for the next hand.
    stays: bool = True
    #: Whether the player used an item.
    assisted: bool = False


class Result(NamedTuple):
    """How a hand ended: each seat's outcome, and the rake."""

    outcomes: tuple[Outcome, ...]
    rake: int = 0
    #: For the table's next deal: a `carried_type`. It is public, so it may hold nothing hidden.
    carried: Message | None = None


class Sample(NamedTuple):
    """One thing that chance decided in a deal, for the audit's tests of fairness."""

    #: Samples of one name share their odds and are tested together: `card at position 17`.
    #: Names that begin `card at position` are one deck in order, and their odds its copies.
    name: str
    outcome: str
    #: The relative weight of every possible outcome.
    odds: Mapping[str, int]


class Participation(NamedTuple):
    """How far one seat played a hand, for the audit's spreadsheet."""

    #: The turns that it finished.
    turns: int
    #: How it gave up the hand, in a word of the game's own. Empty if it did not.
    drop: str = ""


class Favour(NamedTuple):
    """How often in a hand one seat could have helped another in one way, and how often it did.

    Honest play helps opponents too. The audit only compares one pair's rate with that of others.
    """

    #: A plural in snake case, such as `strong_drops`. Favours of one kind are compared.
    kind: str
    giver: int
    receiver: int
    chances: int
    times: int


class Game(ABC, Generic[Settings, State, Command, Event, View]):
    """One version of one game's rules. No method changes its arguments."""

    name: ClassVar[str]
    #: For people. By default the name, capitalized.
    title: ClassVar[str]
    #: Raised by any change of outcome. Older versions stay registered, so old hands verify.
    rules_version: ClassVar[int] = 1
    ranking: ClassVar[Ranking.ValueType] = RANKING_WINS
    #: At a private table, a seat that is `released` or does not stay keeps its chair all the same.
    keeps_private_chairs: ClassVar[bool] = False
    #: The ways in which several deals make a match. `rules_version` covers their rules too.
    match_formats: ClassVar[Sequence["AnyMatchFormat"]] = ()

    #: Its bot's `Strategy`, as `module:function`. Without one, a bot plays any legal move.
    bot: ClassVar[str] = ""
    #: Its default rooms, in a file beside the class's module. Without one, it gets one room.
    rooms_file: ClassVar[str] = ""
    #: Its view for the page, a JavaScript module there. Without one, the page shows its text.
    view_file: ClassVar[str] = ""

    settings_type: type[Settings] = cast(Any, Empty)
    command_type: type[Command]
    event_type: type[Event]
    view_type: type[View]
    advice_type: type[Message] | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if hasattr(cls, "name") and not hasattr(cls, "title"):
            cls.title = cls.name.replace("_", " ").replace("-", " ").title()

    #: What one deal hands to the next, in `Result.carried`.
    carried_type: type[Message] | None = None

    @abstractmethod
    def seating(self, settings: Settings) -> Seating: ...

    @abstractmethod
    def initial(self, settings: Settings, seats: int) -> State:
        """The state before the deal. Only `deal` and `evolve` are given it."""

    @abstractmethod
    def deal(self, state: State, context: Context) -> Sequence[Event]: ...

    @abstractmethod
    def decide(
        self, state: State, seat: int, command: Command, context: Context
    ) -> Sequence[Event]:
        """The events that a command causes, or raises Refused.

        The command may hold anything. A seat's commands must be bounded within a hand, or make
        progress, so that no client can grow the log for ever. No events means that it was
        harmless and changed nothing: it is acknowledged and not logged.
        """

    @abstractmethod
    def evolve(self, state: State, event: Event) -> State: ...

    @abstractmethod
    def view(self, state: State, viewer: Viewer) -> View:
        """Builds up what the viewer may see, so that whatever is forgotten stays hidden."""

    @abstractmethod
    def prompt(self, state: State, seat: int) -> Prompt | None: ...

    @abstractmethod
    def legal_moves(self, state: State, seat: int) -> Sequence[Command]:
        """Every command that `decide` accepts from the seat now, but for free-form ones (such
        as arranging cards) and those that cost an item.
        """

    @abstractmethod
    def deadline(self, state: State) -> Deadline | None:
        """The earliest deadline. Every unfinished hand has one, so an abandoned hand ends."""

    @abstractmethod
    def result(self, state: State) -> Result | None:
        """None until the hand is over."""

    def amount_moves(self, state: State, seat: int) -> Sequence[AmountMove]:
        """The moves for which the seat picks a number now. `legal_moves` need not list them."""
        return ()

    def default_settings(self) -> Settings:
        """The figures of the printed rules. A room's settings are laid over them."""
        return self.settings_type()

    def check_settings(self, settings: Settings) -> None:
        """Raises ValueError, naming the setting, if no hand can be played by these."""
        for name in signed_fields(settings):
            if getattr(settings, name) < 0:
                raise ValueError(f"{name} cannot be negative")

    def redact(self, event: Event, viewer: Viewer) -> Event | None:
        """The part of an event that the viewer may see, or None if not even that it happened.

        It equals the event where nothing is hidden. Every seat sees what spectators do.
        By default it is a blank event, so viewers learn only what their views show.
        """
        return event if viewer.sees_all else self.event_type()

    def leave(self, state: State, seat: int, context: Context) -> Sequence[Event]:
        """What follows when a player leaves in mid-hand. It is never refused.

        By default nothing: their time runs out as usual.
        """
        return ()

    def resume(self, state: State, context: Context) -> Sequence[Event]:
        """Gives back the time that an outage took: open prompts start afresh.

        Where a game leaves it out, the table puts off the game's deadlines instead.
        """
        return ()

    def samples(self, deal: Sequence[Event]) -> Sequence[Sample]:
        """What chance decided in the events of `deal`."""
        return ()

    def describe(self, event: Event, names: Sequence[str]) -> str:
        """An event, whole or redacted but never blank, as a line of text. Names are by seat."""
        return plain_text.as_line(event, names)

    def picture(self, view: View, names: Sequence[str]) -> str:
        """A view as lines of text, for a terminal and for the page's plain table."""
        return plain_text.as_lines(view, names)

    def label(self, command: Command) -> str:
        """A legal move in a few words, for its button."""
        return plain_text.as_line(command) or "Go on"

    def teams(self, settings: Settings) -> Sequence[int]:
        """For a partnership game, each chair's team: `(0, 1, 0, 1)` seats partners opposite.

        Friends may then choose their chairs at a private table.
        """
        return ()

    def answers_prompt(self, command: Command) -> bool:
        """False for a command that may be sent at any time in the hand."""
        return True

    def is_turn(self, command: Command) -> bool:
        """False for a deadline's command that a player who is there may well leave to the table.

        Where chips are staked, a player whose last turn the table played sits out.
        """
        return True

    def takes_advice(self, command: Command) -> bool:
        """False for a command that `advise` never has an answer to."""
        return self.advice_type is not None

    def advise(self, state: State, seat: int, command: Command, by_table: bool) -> Message | None:
        """Searches for what `decide` needs but only checks, such as a hint or an arrangement.

        The answer is logged and never computed again, so the search may improve freely.
        """
        return None

    def advice_is_slow(self, state: State, seat: int, command: Command) -> bool:
        """Whether `advise` takes milliseconds, and so must wait behind other tables' moves."""
        return False

    def released(self, state: State) -> Mapping[int, int]:
        """The seats that are out before the hand ends, each with the chips it leaves behind."""
        return {}

    def clock_runs(self, state: State) -> bool:
        """Whether a clock runs of which `resume` gives back only the outage, and not the whole.

        While one does, the table marks the time in its log every few seconds.
        """
        return False

    def item_for(self, command: Command) -> str | None:
        """The item that a command costs. The table takes such a command only with the item."""
        return None

    def ante(self, settings: Settings) -> int | None:
        """The unit of the stakes in chips, if the game has one."""
        return None

    def participation(self, state: State, seat: int) -> Participation | None:
        """How far a seat has played, if the game has turns."""
        return None

    def favours(self, initial: State, events: Sequence[Event]) -> Sequence[Favour]:
        """The signs of collusion in all the events of a finished hand, with nothing hidden.

        Only the audit asks, and nothing is logged, so this may search and may improve freely.
        """
        return ()


AnyGame = Game[Any, Any, Any, Any, Any]


def overrides(game: AnyGame, method: str) -> bool:
    """Whether a game has its own version of a method that has a default."""
    return getattr(type(game), method) is not getattr(Game, method)


def line_of(game: AnyGame, event: Message, names: Sequence[str]) -> str:
    """The game's line for an event that a viewer was shown. A blank event has none."""
    return game.describe(event, names) if event.ListFields() else ""
