"""Events and views as text for a terminal."""

from cardhall.api.trail.v1 import trail_pb2 as pb

_SUIT_NAMES = {"S": "spade", "H": "heart", "C": "club", "D": "diamond"}
_MODE_NAMES = {pb.MODE_ARCADE: "Arcade", pb.MODE_TIMED: "Timed", pb.MODE_JOKER: "Joker"}
_ENDINGS = {
    pb.ENDING_BLOCKED: "The trail is blocked",
    pb.ENDING_TIME_UP: "Time is up",
    pb.ENDING_RESTARTED: "The run was restarted",
    pb.ENDING_QUIT: "The run was quit",
    pb.ENDING_IDLE: "The run was left untouched",
}


def describe(event: pb.Event, name: str) -> str:
    match event.WhichOneof("kind"):
        case "started":
            return f"The run starts with a {_card_on(event.started)}"
        case "drew":
            return f"The next card is a {_SUIT_NAMES[event.drew.suit]}"
        case "laid":
            return f"{name} lays a {_card_on(event.laid)}"
        case "cleared":
            cells = ", ".join(map(str, event.cleared.cells))
            joker = ", with the joker," if event.cleared.joker else ""
            return f"Cells {cells}{joker} are cleared for {event.cleared.points} points"
        case "joker_placed":
            return f"A joker appears, as a {_card_on(event.joker_placed)}"
        case "redrew":
            return f"{name} redraws and gets a {_SUIT_NAMES[event.redrew.suit]}"
        case "hammered":
            return f"{name} hammers cell {event.hammered.cell}"
        case "paused":
            return "Paused after an outage" if event.paused.by_outage else f"{name} pauses"
        case "resumed":
            return f"{name} resumes"
        case "ended":
            return f"{_ENDINGS[event.ended.ending]}: {name} scores {event.ended.score}"
    return "An unknown event"


def picture(view: pb.View, name: str) -> str:
    facts = [name, _MODE_NAMES[view.mode], f"score {view.score}", f"moves {view.moves}"]
    if view.mode == pb.MODE_TIMED:
        minutes, seconds = divmod(view.clock_left_ms // 1000, 60)
        facts.append(f"clock {minutes}:{seconds:02}")
    if view.paused:
        return "\n".join(["   ".join(facts), "Paused"])
    footer = _ENDINGS.get(view.ending) or f"Next: {_SUIT_NAMES[view.next_suit]}"
    return "\n".join(["   ".join(facts), *_rows(view), footer])


def _card_on(event: pb.Started | pb.Laid | pb.JokerPlaced) -> str:
    return f"{_SUIT_NAMES[event.suit]} on {event.cell}"


def _rows(view: pb.View) -> list[str]:
    """The head is in brackets, the joker between stars, and a plus marks a legal cell."""
    marks = [" . "] * (view.rows * view.columns)
    for cell in view.legal_cells:
        marks[cell - 1] = " + "
    for card in view.cards:
        frame = "[{}]" if card.cell == view.head_cell else "*{}*" if card.joker else " {} "
        marks[card.cell - 1] = frame.format(card.suit)
    starts = range(0, len(marks), view.columns)
    return ["".join(marks[start : start + view.columns]).rstrip() for start in starts]
