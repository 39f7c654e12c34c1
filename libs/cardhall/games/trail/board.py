"""Cells, neighbours, groups and points."""

from collections.abc import Iterable, Mapping

COLUMNS = 6
ROWS = 8
CELLS = range(1, COLUMNS * ROWS + 1)
FIRST_CELL = 21
GROUP_MIN = 3
JOKER_BONUS = 50

#: The suit on each filled cell.
Board = Mapping[int, str]


def _touch(cell: int, other: int) -> bool:
    row, column = divmod(cell - 1, COLUMNS)
    other_row, other_column = divmod(other - 1, COLUMNS)
    return abs(row - other_row) + abs(column - other_column) == 1


#: Ascending.
NEIGHBOURS = {cell: tuple(other for other in CELLS if _touch(cell, other)) for cell in CELLS}


def empty_neighbours(board: Board, cell: int) -> list[int]:
    return [other for other in NEIGHBOURS[cell] if other not in board]


def without(board: Board, cells: Iterable[int]) -> Board:
    rest = dict(board)
    for cell in cells:
        rest.pop(cell, None)
    return rest


def cleared_by(board: Board, cell: int, suit: str) -> list[int]:
    """The cells that a card of this suit on this cell would clear: its group, less itself."""
    group = [cell]
    for member in group:  # grows while it is walked
        for other in NEIGHBOURS[member]:
            if board.get(other) == suit and other not in group:
                group.append(other)
    return sorted(group[1:]) if len(group) >= GROUP_MIN else []


def points_for(cleared: int) -> int:
    """Without any joker's bonus."""
    return cleared * (10 + 5 * (cleared - 2))


def joker_cells(board: Board, head: int, suit: str) -> list[int]:
    """Where a new joker may appear: neither in a group that would clear, nor blocking the run."""
    ways_out = empty_neighbours(board, head)
    return [
        cell
        for cell in CELLS
        if cell not in board and ways_out != [cell] and not cleared_by(board, cell, suit)
    ]
