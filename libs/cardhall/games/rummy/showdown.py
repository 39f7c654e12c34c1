"""Declaring, the showdown, and who pays what."""

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.checks import illegal
from cardhall.games.interface import Context, Outcome, Result
from cardhall.games.rummy.aids import advised_groups, best_groups
from cardhall.games.rummy.arranging import as_messages, without
from cardhall.games.rummy.checks import (
    bad_advice,
    require_advice,
    require_held,
    require_step,
)
from cardhall.games.rummy.scoring import add_groups, wins
from cardhall.games.rummy.settings import BASIS_POINTS_IN_ALL
from cardhall.games.rummy.solver.search import winning_discards
from cardhall.games.rummy.state import PlayerState, State, evolve
from cardhall.refusals import Reason, Refused


def declare(state: State, seat: int, command: pb.Declare, context: Context) -> list[pb.Event]:
    if state.turn.phase != pb.PHASE_SHOWDOWN:
        return [_declared(state, seat, command.card, context), showdown_started(state, context)]
    if command.card:
        raise illegal("No card goes on the win pile in the showdown. Declare without one.")
    laid_down = _laid_down(state, seat, context)
    if state.seats_playing != [seat]:
        return [laid_down]
    return [laid_down, settled(evolve(state, laid_down))]


def showdown_started(state: State, context: Context) -> pb.Event:
    deadline_ms = context.now_ms + state.deal.settings.showdown_ms
    return pb.Event(showdown_started=pb.ShowdownStarted(deadline_ms=deadline_ms))


def gets_best_arrangement(state: State, seat: int) -> bool:
    """Whether the showdown ignores how the player has arranged their cards."""
    player = state.players[seat]
    return player.timed_out or not player.arrangements or not state.arrangements_left(seat)


def settled(state: State) -> pb.Event:
    settings = state.deal.settings
    scores = [_score(player, state) for player in state.players]
    winner, ending = _winner(state, scores)
    scores[winner].points = 0
    for line in scores:
        line.chips = -line.points * settings.ante
    pot = -sum(line.chips for line in scores)
    rake = pot * settings.rake_basis_points // BASIS_POINTS_IN_ALL
    scores[winner].chips = pot - rake
    settlement = pb.Settlement(winner=winner, ending=ending, scores=scores, pot=pot, rake=rake)
    return pb.Event(settled=settlement)


def result(state: State) -> Result | None:
    """The winner comes first, and the others by what they pay."""
    if (settlement := state.settlement) is None:
        return None
    winner, scores = settlement.winner, settlement.scores
    ranks = [(seat != winner, line.points) for seat, line in enumerate(scores)]
    in_order = sorted(ranks)
    outcomes = [
        Outcome(
            1 + in_order.index(ranks[seat]),
            seat == winner,
            line.points,
            line.chips,
            stays=not line.dropped,
        )
        for seat, line in enumerate(scores)
    ]
    return Result(tuple(outcomes), settlement.rake)


def _declared(state: State, seat: int, named: str, context: Context) -> pb.Event:
    require_step(state, seat, pb.PHASE_DISCARD)
    if named:
        require_held(state, seat, named)
    cards, wild = state.players[seat].cards, state.deal.wild
    winning = winning_discards(cards, wild)
    if not winning:
        raise Refused(
            Reason.REASON_CANNOT_WIN, "No discard leaves a winning hand. Discard and play on."
        )
    if named and named not in winning:
        raise Refused(
            Reason.REASON_CANNOT_WIN,
            f"Your hand does not win without {named}. Declare with {' or '.join(winning)}.",
        )
    card = named or require_advice(context).card
    if card not in winning:
        raise bad_advice("its card for the win pile leaves no winning hand")
    groups = advised_groups(without(cards, card), context)
    if not wins(groups, wild):
        raise bad_advice("its groups do not win")
    return pb.Event(declared=pb.Declared(seat=seat, card=card, groups=as_messages(groups)))


def _laid_down(state: State, seat: int, context: Context) -> pb.Event:
    groups = state.players[seat].groups
    if gets_best_arrangement(state, seat):
        groups = best_groups(state, seat, context)
    laid_down = pb.LaidDown(seat=seat, groups=as_messages(groups), by_table=context.by_table)
    return pb.Event(laid_down=laid_down)


def _score(player: PlayerState, state: State) -> pb.Score:
    """A seat's line in the settlement, without its chips."""
    if player.dropped:
        return pb.Score(
            points=player.penalty_points, dropped=True, wrong_declaration=player.wrong_declaration
        )
    line = pb.Score()
    line.uncapped_points = points = add_groups(line, player.groups, state.deal.wild)
    line.points = min(points, state.deal.settings.points_cap)
    return line


def _winner(state: State, scores: list[pb.Score]) -> tuple[int, pb.Ending.ValueType]:
    standings = [player.standing for player in state.players]
    if pb.SEAT_STATE_WON in standings:
        return standings.index(pb.SEAT_STATE_WON), pb.ENDING_DECLARED
    if pb.SEAT_STATE_PLAYING in standings:
        return standings.index(pb.SEAT_STATE_PLAYING), pb.ENDING_LAST_PLAYER
    from_dealer = [(state.deal.dealer + step) % len(scores) for step in range(len(scores))]
    remaining = [seat for seat in from_dealer if not scores[seat].dropped]
    return min(remaining, key=lambda seat: scores[seat].uncapped_points), pb.ENDING_TURN_LIMIT
