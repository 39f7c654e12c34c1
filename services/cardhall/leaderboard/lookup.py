"""Looks up many rows in few queries."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

from cardhall.runtime.database import Reader, Row

T = TypeVar("T")

_SIZES = (1, 4, 16, 64)


def padded_chunks(items: Sequence[T]) -> Iterator[list[T]]:
    """Repeats pad each to one of a few lengths, so that the engines prepare few statements."""
    for at in range(0, len(items), _SIZES[-1]):
        some = items[at : at + _SIZES[-1]]
        size = next(size for size in _SIZES if size >= len(some))
        yield [*some, *[some[0]] * (size - len(some))]


@cache
def listed(pattern: str, count: int) -> str:
    """The pattern once for each parameter from $2 on, with commas between."""
    return ", ".join(pattern.format(f"${number + 2}") for number in range(count))


async def rows_of_players(
    reader: Reader, select: str, argument: object, player_ids: Sequence[str]
) -> list[Row]:
    """`select` ends in a condition on $1, which is `argument`."""
    rows: list[Row] = []
    for some in padded_chunks(player_ids):
        sql = f"{select} AND player_id IN ({listed('{}', len(some))})"
        rows += await reader.fetch(sql, argument, *some)
    return rows
