"""The load on each service, flat out. Each runs alone, with its real handlers and jobs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextvars import Context
from pathlib import Path
from random import Random

from benchmarks.cluster import stand_ins
from benchmarks.cluster.meter import Cost, MeteredDatabase
from benchmarks.cluster.stand_ins import BUY_IN, StandIns, player, scattered
from benchmarks.seating import ROOMS, sit
from cardhall.api.common.v1.common_pb2 import RANKING_NET_CHIPS, Role
from cardhall.api.matchmaking.v1.match_rpc import MatchClient
from cardhall.api.table.v1.events_pb2 import TableEvent, TableInfo
from cardhall.api.wallet.v1.escrow_pb2 import HoldRequest
from cardhall.api.wallet.v1.escrow_rpc import EscrowClient
from cardhall.api.wallet.v1.ledger_pb2 import ExtendChainRequest
from cardhall.api.wallet.v1.ledger_rpc import TransferChainClient
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.api.wallet.v1.wallet_rpc import WalletClient
from cardhall.leaderboard.boards import rank_index
from cardhall.leaderboard.boards.catalogue import boards_of_hand
from cardhall.leaderboard.boards.periods import KINDS, Calendar, period_of
from cardhall.leaderboard.boards.score_lists import open_score_list
from cardhall.leaderboard.boards.scoring import Score
from cardhall.runtime.db.database import Database
from cardhall.runtime.events.fact_follower import positions_of
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.credentials import on_behalf_of
from cardhall.runtime.rpc.local_network import Node
from cardhall.runtime.settings import ServiceSettings
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack
from cardhall.stack.postgres_server import Postgres

#: Players who ask for a seat at once. At 500 seats a second, each would wait 0.4 s.
AT_ONCE = 200
#: A second's worth at 500,000 players, which is how much a consumer gathers.
HANDS_AT_ONCE = 2_500
_FILL_BATCH = 5_000
_TABLE = TableInfo(id="t_1", game="rummy", rules_version=1, room_id="duel", stack_max=BUY_IN)


class OneService(InProcessStack):
    """One service on a new, metered database, among stand-ins."""

    db: MeteredDatabase

    def __init__(self, data: Path, postgres: Postgres, service: str) -> None:
        settings = {"database_url": postgres.new_database()}
        if service == "matchmaking":
            (data / "rooms.toml").write_text(ROOMS)
            settings["rooms"] = str(data / "rooms.toml")
        super().__init__(data, World(), services=[service], settings={service: settings})
        self.peers = StandIns(self.bus)
        self._postgres = postgres
        for peer in {"table", "wallet", "leaderboard"} - {service}:
            node = self.nodes[self.address_of(peer)] = Node(Context())
            node.server = self.peers  # type: ignore[assignment]

    async def open_database(self, service: str, settings: ServiceSettings) -> Database:
        db = await super().open_database(service, settings)
        self.db = MeteredDatabase(db, self._postgres.pid)
        return self.db

    async def analyze(self) -> None:
        """Gives the planner the statistics that autovacuum would have after a minute."""
        tables = await self.db.fetch(
            "SELECT relname FROM pg_stat_user_tables WHERE pg_relation_size(relid) > 16384"
        )
        for (table,) in tables:
            await self.db.fetch(f"ANALYZE {table}")

    async def apply(self, events: Sequence[TableEvent], at_once: int) -> None:
        for at in range(0, len(events), at_once):
            await self.peers.publish(_TABLE, events[at : at + at_once])
            await self.caught_up()

    async def caught_up(self) -> None:
        while (await positions_of(self.db))[0] < len(self.peers.facts):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        assert not await self.db.fetch("SELECT cause FROM parked_facts")

    async def emptied(self, *tables: str) -> None:
        for table in (*tables, "outbox"):
            while await self.db.fetch(f"SELECT 1 FROM {table} LIMIT 1"):  # noqa: ASYNC110
                await asyncio.sleep(0.1)


async def _in_turns(numbers: range, work: Callable[[range], Awaitable[None]]) -> None:
    await asyncio.gather(*(work(numbers[first::AT_ONCE]) for first in range(AT_ONCE)))


async def matchmaking(stack: OneService, seats: int) -> dict[str, Cost]:
    """A seat is a ticket, its long poll, its offer, and the facts of sitting down and leaving."""
    match = MatchClient(stack.running["matchmaking"].env.peer("matchmaking"))

    async def take_seats(numbers: range) -> list[tuple[TableInfo, TableEvent]]:
        known = len(stack.peers.facts)
        await _in_turns(numbers, lambda some: sit(match, some))
        return [
            (fact.table, stand_ins.left(event.seated.id, event.seated.player, BUY_IN))
            for fact in stack.peers.facts[known:]
            for event in fact.events
        ]

    await take_seats(range(seats))  # these stay, so that the tables are not tiny
    await stack.caught_up()
    await stack.analyze()
    costs: dict[str, Cost] = {}
    with stack.db.measure(costs, "seat", seats):
        for count, (table, leave) in enumerate(await take_seats(range(seats, 2 * seats)), 1):
            await stack.peers.publish(table, [leave])
            if count % AT_ONCE == 0:
                await stack.caught_up()
        await stack.caught_up()
        await stack.emptied()
    return costs


async def wallet(stack: OneService, seats: int, hands: int) -> dict[str, Cost]:
    """A seat is a new wallet, a balance, a hold, a buy-in and a payout. A hand has a rake."""
    channel = stack.running["wallet"].env.peer("wallet")
    chained = ExtendChainRequest(chain_hash=bytes(32))

    async def hold(numbers: range) -> None:
        for number in numbers:
            who = player(number)
            as_player = on_behalf_of(Caller(who.id, Role.ROLE_PLAYER))
            await WalletClient(channel).get_balance(GetBalanceRequest(), as_player)
            request = HoldRequest(offer_id=scattered("o", number), player=who, chips=BUY_IN)
            assert not (await EscrowClient(channel).hold(request)).HasField("refusal")

    async def take_seats(numbers: range) -> None:
        await _in_turns(numbers, hold)
        await stack.apply([stand_ins.seated(scattered("o", n), player(n)) for n in numbers], 50)

    async def publish_and_chain() -> None:
        await stack.emptied()
        more = True
        while more:
            head = await TransferChainClient(channel).extend_chain(chained)
            chained.last_transfer, chained.chain_hash = head.last_transfer, head.chain_hash
            more = head.more

    await take_seats(range(seats))
    await publish_and_chain()
    await stack.analyze()
    costs: dict[str, Cost] = {}
    with stack.db.measure(costs, "seat", seats):
        await take_seats(numbers := range(seats, 2 * seats))
        leaves = [stand_ins.left(scattered("o", n), player(n), BUY_IN) for n in numbers]
        await stack.apply(leaves, 50)
        await publish_and_chain()
    results = [
        stand_ins.settled(n, 2 * n % seats, (2 * n + 1) % seats, 40, 4) for n in range(hands)
    ]
    with stack.db.measure(costs, "hand", hands):
        # Leaves and buy-ins cut a busy wallet's batches to a tenth of a second. No stake is twice
        # in one, as no table ends two hands in that time.
        await stack.apply(results, min(HANDS_AT_ONCE // 10, seats // 2))
        await publish_and_chain()
    return costs


async def leaderboard(stack: OneService, players: int, hands: int) -> dict[str, Cost]:
    """A hand changes six entries of each of its players, their ratings and their statistics."""
    random, now_ms = Random(1), stack.world.now_ms()
    for board in boards_of_hand(_TABLE.game, RANKING_NET_CHIPS, _TABLE.room_id):
        for kind in KINDS:
            period = period_of(kind, Calendar("UTC").day_of(now_ms))
            for first in range(0, players, _FILL_BATCH):
                gains = {
                    scattered("p", number): Score(int(random.gauss(0, 3_000)), now_ms - number)
                    for number in range(first, min(first + _FILL_BATCH, players))
                }
                async with stack.db.transaction() as tx:
                    score_list = await open_score_list(tx, board, period, bots=False)
                    await score_list.add(tx, RANKING_NET_CHIPS, gains)
                    await rank_index.rebalance(tx)

    async def count(results: Sequence[TableEvent]) -> None:
        await stack.apply(results, HANDS_AT_ONCE)
        await stack.emptied("inbox", "hands_to_rate", "period_queue")

    results = [
        stand_ins.settled(n, 2 * n % players, (2 * n + 1) % players, random.randint(100, 4_000), 4)
        for n in range(hands + hands // 5)
    ]
    await count(results[hands:])
    await stack.analyze()
    costs: dict[str, Cost] = {}
    with stack.db.measure(costs, "hand", hands):
        await count(results[:hands])
    return costs
