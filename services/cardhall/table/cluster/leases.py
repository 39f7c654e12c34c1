"""Shard leases: which process writes which shard, and takeover when one dies.

A process counts up a heartbeat. One whose count has stood still for some rounds is taken for dead,
so no two clocks need agree. A wrong guess is safe: taking a shard raises its epoch, and every
commit checks the epochs that it writes under.
"""

import asyncio

import structlog

from cardhall.refusals import Refused
from cardhall.runtime.db.database import Database, Reader
from cardhall.runtime.jobs import Wakeup
from cardhall.runtime.shards import SHARDS
from cardhall.table.metrics import Metrics
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.tables.loaded_tables import LoadedTables

log = structlog.get_logger()

_ROUND_S = 0.3
_ROUNDS_TO_DEATH = 8
_LOADS_AT_ONCE = 32


async def fact_heads(reader: Reader) -> list[int]:
    """The number of the newest stored fact, by shard."""
    rows = await reader.fetch(
        "SELECT (SELECT max(number) FROM facts WHERE facts.shard = shards.shard)"
        " FROM shards ORDER BY shard"
    )
    return [head or 0 for (head,) in rows]


async def owners(reader: Reader) -> list[str]:
    return [owner for (owner,) in await reader.fetch("SELECT owner FROM shards ORDER BY shard")]


class Leases:
    """Takes and releases this process's share of the shards."""

    def __init__(
        self,
        db: Database,
        tables: LoadedTables,
        commits: GroupCommit,
        address: str,
        metrics: Metrics,
    ) -> None:
        self._db = db
        self._tables = tables
        self._commits = commits
        self._epochs = commits.epochs
        self._address = address
        self._leaving = False
        self._one_at_a_time = asyncio.Lock()
        #: For each other process, its last beat and for how many rounds that has stood.
        self._beats: dict[str, tuple[int, int]] = {}
        self._new_shards: set[int] = set()
        self._wakeup = Wakeup()
        self._has_new_shards = Wakeup()
        #: Whether the last round reached the database.
        self.reaches_database = False
        metrics.shards.set_function(lambda: len(tables.shards))

    async def start(self) -> None:
        async with self._db.transaction(exclusive=False) as tx:
            await tx.execute("UPDATE nodes SET draining = 0 WHERE address = $1", self._address)
        await self._round()

    async def run(self) -> None:
        """Sends heartbeats and balances the shards, in a loop."""
        while True:
            # A SQLite file has one process, which needs a round only after a failed commit.
            alone = self._db.engine == "sqlite" and len(self._tables.shards) == SHARDS
            await self._wakeup.wait(None if alone else _ROUND_S)
            try:
                await self._round()
            except Refused:
                self.reaches_database = False
                self._beats.clear()  # the others could not beat either
                raise

    def start_over(self) -> None:
        """After a failed commit. Taking the shards again fences off whatever is still in flight."""
        self._tables.give_up(set(self._tables.shards))
        self._wakeup.set()

    async def leave(self) -> None:
        self._leaving = True
        async with self._one_at_a_time:
            await self._release(set(self._tables.shards))
            async with self._db.transaction(exclusive=False) as tx:
                await tx.execute("DELETE FROM nodes WHERE address = $1", self._address)

    async def load_tables(self) -> None:
        """Loads the tables with players in each new shard, so that their timers run."""
        while True:
            shards = set(self._new_shards)
            rows = await self._db.fetch(
                "SELECT id, shard FROM tables WHERE (seated > 0 OR damage <> '') AND closed = 0"
                " ORDER BY id"
            )
            self._new_shards -= shards
            table_ids = [table_id for table_id, shard in rows if shard in shards]
            for start in range(0, len(table_ids), _LOADS_AT_ONCE):
                some = table_ids[start : start + _LOADS_AT_ONCE]
                await asyncio.gather(*map(self._tables.preload, some))
            await self._has_new_shards.wait()

    async def _round(self) -> None:
        async with self._one_at_a_time:
            if self._leaving:
                return
            alive, share = ({self._address}, SHARDS)
            if self._db.engine != "sqlite":
                alive, share = await self._beat()
            rows = await self._db.fetch("SELECT shard, owner, epoch FROM shards ORDER BY shard")
            lost = {shard for shard, _, epoch in rows if self._epochs.get(shard, epoch) != epoch}
            if lost:
                log.warning("another process took shards", count=len(lost))
                self._forget(lost)
            held = sorted(self._tables.shards)
            ours = [row for row in rows if row["owner"] == self._address and row[0] not in held]
            free = [row for row in rows if row["owner"] not in alive]
            room = max(share - len(held) - len(ours), 0)
            await self._claim({shard: epoch for shard, _, epoch in ours + free[:room]})
            await self._release(set(sorted(self._tables.shards)[share:]))
            self.reaches_database = True

    async def _beat(self) -> tuple[set[str], int]:
        """The processes that live, and how many shards this one should hold."""
        async with self._db.transaction(exclusive=False) as tx:
            await tx.execute(
                "INSERT INTO nodes VALUES ($1, 0, 0)"
                " ON CONFLICT (address) DO UPDATE SET beat = nodes.beat + 1",
                self._address,
            )
            rows = await tx.fetch("SELECT address, beat, draining FROM nodes")
        before, self._beats = self._beats, {}
        for address, beat, _ in rows:
            last_beat, rounds = before.get(address, (-1, 0))
            self._beats[address] = (beat, rounds + 1 if beat == last_beat else 0)
        alive = {name for name, (_, rounds) in self._beats.items() if rounds < _ROUNDS_TO_DEATH}
        for address, (beat, rounds) in self._beats.items():
            if rounds > 10 * _ROUNDS_TO_DEATH:
                async with self._db.transaction(exclusive=False) as tx:
                    await tx.execute(
                        "DELETE FROM nodes WHERE address = $1 AND beat = $2", address, beat
                    )
        # Somebody must serve the tables, so the last process alive takes them even while it drains.
        willing = {name for name, _, draining in rows if name in alive and not draining} or alive
        return alive, -(-SHARDS // len(willing)) if self._address in willing else 0

    async def _claim(self, wanted: dict[int, int]) -> None:
        if not wanted:
            return
        async with self._db.transaction(exclusive=False) as tx:
            won = [
                shard
                for shard, epoch in sorted(wanted.items())
                if await tx.execute(
                    "UPDATE shards SET owner = $1, epoch = $3 + 1 WHERE shard = $2 AND epoch = $3",
                    self._address,
                    shard,
                    epoch,
                )
            ]
        heads = await fact_heads(self._db)
        await self._commits.stretch_ids.skip_past_stored(self._db)
        for shard in won:
            self._epochs[shard] = wanted[shard] + 1
            self._commits.fact_heads[shard] = heads[shard]
        self._tables.shards.update(won)
        self._new_shards.update(won)
        self._has_new_shards.set()
        log.debug("took shards", count=len(won))

    async def _release(self, shards: set[int]) -> None:
        if not shards:
            return
        self._tables.give_up(shards)
        await self._commits.flushed()
        self._forget(shards)
        async with self._db.transaction(exclusive=False) as tx:
            await tx.execute_many(
                "UPDATE shards SET owner = '', epoch = epoch + 1 WHERE shard = $1 AND owner = $2",
                [(shard, self._address) for shard in sorted(shards)],
            )

    def _forget(self, shards: set[int]) -> None:
        self._tables.give_up(shards)
        for shard in shards:
            self._epochs.pop(shard, None)
