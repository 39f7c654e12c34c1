"""What a rebuild stores: how far it has to go, and the rules by which hands were counted."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from cardhall.leaderboard.boards import period_queue
from cardhall.leaderboard.schema import PROJECTED_TABLES
from cardhall.runtime.db.database import Reader, Transaction
from cardhall.runtime.events.fact_follower import positions_of


class CountingRules(NamedTuple):
    """The settings that decide what the boards hold."""

    time_zone: str = "UTC"
    private_tables: bool = False


class RebuildPhase(Enum):
    """How far a rebuild has got. NONE if none is running."""

    NONE = auto()
    READING_FACTS = auto()
    COUNTING_THE_REST = auto()


async def save_rules(tx: Transaction, rules: CountingRules) -> None:
    await tx.execute("DELETE FROM counting_rules")
    await tx.execute(
        "INSERT INTO counting_rules VALUES ($1, $2)", rules.time_zone, int(rules.private_tables)
    )


async def last_rules(reader: Reader) -> CountingRules:
    """The rules with which the service last started, for an offline rebuild."""
    row = await reader.fetch_one("SELECT time_zone, private_tables FROM counting_rules")
    return CountingRules(row[0], bool(row[1])) if row else CountingRules()


async def begin(tx: Transaction, engine: str, heads: Sequence[int]) -> None:
    """Empties the projections. `heads` are the numbers of the logs' newest facts, by shard."""
    await period_queue.lock(tx)
    for table in PROJECTED_TABLES:
        # SQLite drops whole pages at a bare DELETE. PostgreSQL would visit every row.
        await tx.execute(f"{'DELETE FROM' if engine == 'sqlite' else 'TRUNCATE'} {table}")
    await tx.execute("UPDATE hands_counted SET hands = 0, without_results = 0")
    await tx.execute_many("INSERT INTO rebuild_goals VALUES ($1, $2)", enumerate(heads))


async def phase(reader: Reader) -> RebuildPhase:
    goals = await reader.fetch("SELECT shard, number FROM rebuild_goals")
    if not goals:
        return RebuildPhase.NONE
    positions = await positions_of(reader)
    behind = any(positions[shard] < number for shard, number in goals)
    return RebuildPhase.READING_FACTS if behind else RebuildPhase.COUNTING_THE_REST


async def end(tx: Transaction) -> None:
    await tx.execute("DELETE FROM rebuild_goals")
