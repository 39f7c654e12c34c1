"""Bots for Suit Trail. They never pause and use no items."""

from collections.abc import Callable, Sequence
from random import Random

from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.bots.strategy import Strategy
from cardhall.games.cards import SUITS
from cardhall.games.trail.board import (
    JOKER_BONUS,
    Board,
    cleared_by,
    empty_neighbours,
    points_for,
    without,
)

#: The rules set no end to a lucky run. A bot quits here, and keeps its score.
MOVES_MAX = 200

# In points: what it is worth to have one more empty cell in reach, up to a comfortable number.
_CELL_IN_REACH = 15
_ROOM_ENOUGH = 10


def _strategy_from(choose_cell: Callable[[pb.View, Random], int]) -> Strategy:
    def strategy(view: pb.View, moves: Sequence[pb.Command], random: Random) -> pb.Command:
        if view.paused:
            return pb.Command(resume=pb.Resume())
        if view.moves >= MOVES_MAX:
            return pb.Command(quit=pb.Quit())
        return pb.Command(lay=pb.Lay(cell=choose_cell(view, random)))

    return strategy


def _any_cell(view: pb.View, random: Random) -> int:
    return random.choice(view.legal_cells)


def _best_cell(view: pb.View, random: Random) -> int:
    """Weighs a cell's points, the room that it leaves, and the next card's chances from there."""
    board = {card.cell: card.suit for card in view.cards}
    joker_cell = next((card.cell for card in view.cards if card.joker), 0)

    def points(cleared: list[int]) -> int:
        return points_for(len(cleared)) + (JOKER_BONUS if joker_cell in cleared else 0)

    def worth(cell: int) -> float:
        cleared = cleared_by(board, cell, view.next_suit)
        after = {**without(board, cleared), cell: view.next_suit}
        ways_on = empty_neighbours(after, cell)
        prospects = sum(
            max((points(cleared_by(after, way, suit)) for way in ways_on), default=0)
            for suit in SUITS
        )
        return points(cleared) + prospects / len(SUITS) + _CELL_IN_REACH * _room(after, cell)

    return max(view.legal_cells, key=lambda cell: (worth(cell), random.random()))


def _room(board: Board, head: int) -> int:
    """How many empty cells the trail can reach, counted only as far as is enough."""
    reached = empty_neighbours(board, head)
    for cell in reached:  # grows while it is walked
        if len(reached) >= _ROOM_ENOUGH:
            return _ROOM_ENOUGH
        reached += [other for other in empty_neighbours(board, cell) if other not in reached]
    return len(reached)


STRATEGIES: dict[str, Strategy] = {
    "random": _strategy_from(_any_cell),
    "planner": _strategy_from(_best_cell),
}
BEST = "planner"
