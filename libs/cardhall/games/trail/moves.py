"""Which commands are legal."""

from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.games.checks import illegal
from cardhall.games.trail.state import PAUSES_PER_CARD_MAX, State
from cardhall.refusals import Reason, Refused

#: Each is the name both of a command and of the item that it costs.
ITEMS = ("redraw", "hammer")


def quit_run() -> pb.Command:
    return pb.Command(quit=pb.Quit())


def legal_moves(state: State) -> list[pb.Command]:
    if state.over:
        return []
    moves = [pb.Command(lay=pb.Lay(cell=cell)) for cell in state.legal_cells()]
    if state.paused:
        moves.append(pb.Command(resume=pb.Resume()))
    elif state.pauses_left:
        moves.append(pb.Command(pause=pb.Pause()))
    return [*moves, pb.Command(restart=pb.Restart()), quit_run()]


def check(state: State, command: pb.Command, now_ms: int) -> None:
    """Raises Refused unless the player may do this now."""
    kind = command.WhichOneof("kind")
    if kind is None:
        raise Refused(
            Reason.REASON_INVALID_REQUEST,
            "The command is empty. Set lay, pause, resume, restart, quit, redraw or hammer.",
        )
    if state.over:
        raise illegal("The run is over. Start a new one.")
    if kind in ("restart", "quit"):
        return
    if state.paused:
        # Before anything that depends on the board, which a refusal must not give away.
        if kind != "resume":
            raise illegal("The run is paused. Resume it first.")
        return
    if state.time_is_up(now_ms):
        raise Refused(Reason.REASON_STALE_PROMPT, "Time is up. Start a new run.")
    if kind in ITEMS and not state.items_left:
        raise _limit_reached(
            f"A run may use {state.settings.items_max} items. Keep this one for later."
        )
    match kind:
        case "resume":
            raise illegal("The run is not paused. Lay the next card.")
        case "pause" if not state.pauses_left and state.timed:
            raise _limit_reached(
                f"A Timed run has {state.settings.timed_pauses_max} pauses. Play on."
            )
        case "pause" if not state.pauses_left:
            raise _limit_reached(
                f"You have paused {PAUSES_PER_CARD_MAX} times in a row. Lay a card first."
            )
        case "lay" if command.lay.cell not in state.legal_cells():
            raise illegal(
                f"Cell {command.lay.cell} is not an empty neighbour of the head. "
                f"Pick one of {', '.join(map(str, state.legal_cells()))}."
            )
        case "hammer" if command.hammer.cell not in state.hammer_cells():
            raise illegal(
                f"The hammer cannot hit cell {command.hammer.cell}. "
                "Pick a card that is neither the head nor the joker."
            )


def _limit_reached(message: str) -> Refused:
    return Refused(Reason.REASON_LIMIT_REACHED, message)
