"""An order-statistic tree in SQL: counts the entries before a sort key in logarithmic time.

A score list's keys are cut into spans, and each span stores its number of entries. Those of level 1
hold a few hundred; each span of a higher level is a run of whole spans of the level below. A count
adds up the earlier siblings at each level, and then the earlier entries within one span.

    level 2   |------------ 9000 ------------|------------ 7000 ------------|
    level 1   |- 300 -|- 280 -| ... |- 410 -|- 256 -|- 390 -|- 301 -| ...
                                                               ^ 9000 + 256 + 390 + a few

A small list has no spans at all, and so costs nothing more to write to.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cache

from cardhall.runtime.db.bulk_reads import listed, padded_chunks
from cardhall.runtime.db.database import Reader, Row, Transaction

#: A stored key is its list's prefix and then a key below PAST_EVERY_KEY.
PREFIX_BYTES = 6
PAST_EVERY_KEY = b"\xff" * 17

ENTRIES_PER_SPAN_MAX = 512
FAN_OUT = 32
SHRINK_BEFORE_MERGING = 8


def _span_size_max(level: int) -> int:
    return int(ENTRIES_PER_SPAN_MAX * FAN_OUT ** (level - 1))


def _span_size_min(level: int) -> int:
    return _span_size_max(level) // SHRINK_BEFORE_MERGING


def _start_of_span(level: object, key: str) -> str:
    return (
        f"(SELECT start FROM spans WHERE level = {level} AND start <= {key}"
        " ORDER BY start DESC LIMIT 1)"
    )


@cache
def _count_sql(height: int) -> str:
    terms, parent = [], "$1"
    for level in range(height, 0, -1):
        own = _start_of_span(level, "$2")
        terms.append(
            "(SELECT coalesce(sum(entries), 0) FROM spans"
            f" WHERE level = {level} AND start >= {parent} AND start < {own})"
        )
        parent = own
    terms.append(f"(SELECT count(*) FROM entries WHERE sort_key >= {parent} AND sort_key < $2)")
    return "SELECT " + " + ".join(terms)


async def count_before(reader: Reader, start: bytes, height: int, key: bytes) -> int:
    """`start` is the prefix of all the list's keys, and `height` its number of levels."""
    return int(await reader.fetch_value(_count_sql(height), start, key))


async def update_counts(
    tx: Transaction, start: bytes, height: int, entries: int, changes: Mapping[bytes, int]
) -> None:
    """Counts keys that were added (1) and removed (-1). Call `rebalance` before committing.

    Each span is written once: PostgreSQL slows with every update of a row in one transaction.
    """
    for level in range(1, height + 1):
        keys = list(changes)
        if (
            entries <= len(keys) * _span_size_max(level) // 2
        ):  # about as many spans as keys, or fewer
            starts = await _starts_among_all(tx, level, start, keys)
        else:
            starts = await _starts_one_by_one(tx, level, keys)
        by_span = dict.fromkeys(starts, 0)
        for span, change in zip(starts, changes.values(), strict=True):
            by_span[span] += change
        changes = {span: change for span, change in by_span.items() if change}
        await tx.execute_many(
            "UPDATE spans SET entries = entries + $3 WHERE level = $1 AND start = $2",
            [(level, span, change) for span, change in changes.items()],
        )


async def _starts_among_all(
    reader: Reader, level: int, start: bytes, keys: Sequence[bytes]
) -> list[bytes]:
    """The start of each key's span."""
    rows = await reader.fetch(
        "SELECT start FROM spans WHERE level = $1 AND start >= $2 AND start < $3 ORDER BY start",
        level,
        start,
        start + PAST_EVERY_KEY,
    )
    starts = [row[0] for row in rows]
    return [starts[bisect_right(starts, key) - 1] for key in keys]


async def _starts_one_by_one(reader: Reader, level: int, keys: Sequence[bytes]) -> list[bytes]:
    starts: list[bytes] = []
    for some in padded_chunks(keys):
        sql = f"SELECT {listed(_start_of_span('$1', '{}'), 2, len(some))}"
        starts += await reader.fetch_one(sql, level, *some) or ()
    return starts[: len(keys)]


async def grow(tx: Transaction, start: bytes, height: int, entries: int) -> int:
    """Adds the levels that so many entries need, and returns the new height."""
    while entries > _span_size_max(height + 1):
        height += 1
        await tx.execute(
            "INSERT INTO spans VALUES ($1, $2, $3, 0, $4)",
            height,
            start,
            entries,
            _span_size_max(height),
        )
    return height


async def rebalance(tx: Transaction) -> None:
    """Splits the spans that have grown too large and merges those that have dwindled.

    Lower levels go first, so that a span is split among children that are all small.
    """
    while span := await tx.fetch_one(
        "SELECT level, start, entries, most FROM spans"
        " WHERE entries NOT BETWEEN fewest AND most ORDER BY most LIMIT 1"
    ):
        if span["entries"] > span["most"]:
            await _split(tx, span)
        else:
            await _merge(tx, span)


async def _split(tx: Transaction, span: Row) -> None:
    level, start, entries, most = span
    piece = entries // (entries // (most // 2))
    sizes = {start: 0}
    passed = 0
    for child, size in await _children(tx, level, start, entries):
        if passed >= piece * len(sizes) and entries - passed >= piece // 2:
            start = child
        sizes[start] = sizes.get(start, 0) + size
        passed += size
    first, *cuts = sizes
    assert cuts, "with a fan-out of at least 4, some child ends near the middle"
    await tx.execute(
        "UPDATE spans SET entries = $3 WHERE level = $1 AND start = $2", level, first, sizes[first]
    )
    await tx.execute_many(
        "INSERT INTO spans VALUES ($1, $2, $3, $4, $5)",
        [(level, cut, sizes[cut], _span_size_min(level), most) for cut in cuts],
    )
    # A first child must stay, however small, or its parent would begin in the middle of a span.
    await _set_fewest(tx, level - 1, cuts, 0)


async def _children(tx: Transaction, level: int, start: bytes, entries: int) -> list[Row]:
    if level == 1:
        return await tx.fetch(
            "SELECT sort_key, 1 FROM entries WHERE sort_key >= $1 ORDER BY sort_key LIMIT $2",
            start,
            entries,
        )
    next_start = await tx.fetch_value(
        "SELECT start FROM spans WHERE level = $1 AND start > $2 ORDER BY start LIMIT 1",
        level,
        start,
    )
    list_end = start[:PREFIX_BYTES] + PAST_EVERY_KEY
    return await tx.fetch(
        "SELECT start, entries FROM spans WHERE level = $1 AND start >= $2 AND start < $3"
        " ORDER BY start",
        level - 1,
        start,
        min(next_start or list_end, list_end),
    )


async def _merge(tx: Transaction, span: Row) -> None:
    level, start, entries, _ = span
    await tx.execute("DELETE FROM spans WHERE level = $1 AND start = $2", level, start)
    await tx.execute(
        "UPDATE spans SET entries = entries + $3"
        f" WHERE level = $1 AND start = {_start_of_span('$1', '$2')}",
        level,
        start,
        entries,
    )
    if level > 1:
        await _set_fewest(tx, level - 1, [start], _span_size_min(level - 1))


async def _set_fewest(tx: Transaction, level: int, starts: Sequence[bytes], fewest: int) -> None:
    await tx.execute_many(
        "UPDATE spans SET fewest = $3 WHERE level = $1 AND start = $2",
        [(level, start, fewest) for start in starts],
    )
