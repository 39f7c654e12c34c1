"""Reads many players' rows in few queries."""

from collections.abc import Sequence

from cardhall.runtime.database import Reader, Row

#: Lists are padded to one of these lengths, so that the engines keep few prepared statements.
_MARKS = {size: ", ".join(f"${n + 2}" for n in range(size)) for size in (1, 4, 16, 64)}


async def rows_of_players(
    reader: Reader, select: str, argument: object, player_ids: Sequence[str]
) -> list[Row]:
    """`select` ends in a condition on $1, which is `argument`."""
    rows: list[Row] = []
    for at in range(0, len(player_ids), max(_MARKS)):
        some = player_ids[at : at + max(_MARKS)]
        size = next(size for size in _MARKS if size >= len(some))
        padding = [some[0]] * (size - len(some))
        sql = f"{select} AND player_id IN ({_MARKS[size]})"
        rows += await reader.fetch(sql, argument, *some, *padding)
    return rows
