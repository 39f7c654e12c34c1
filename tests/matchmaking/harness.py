"""Matchmaking with the real wallet and table services, and fault injection between them."""

import asyncio
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.matchmaking.v1 import admin_pb2, lobby_pb2, match_pb2
from cardhall.api.matchmaking.v1.admin_rpc import MatchmakingAdminClient
from cardhall.api.matchmaking.v1.lobby_rpc import LobbyClient
from cardhall.api.matchmaking.v1.match_rpc import MatchClient
from cardhall.api.table.v1 import play_pb2, table_pb2
from cardhall.api.table.v1.table_rpc import TableAdminClient, TableClient
from cardhall.api.wallet.v1.admin_pb2 import AdjustBalanceRequest
from cardhall.api.wallet.v1.admin_rpc import WalletAdminClient
from cardhall.api.wallet.v1.ledger_pb2 import GetLedgerStatusRequest
from cardhall.api.wallet.v1.ledger_rpc import LedgerClient
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.api.wallet.v1.wallet_rpc import WalletClient
from cardhall.refusals import Refused
from cardhall.runtime.rpc import Caller, unavailable
from cardhall.runtime.rpc.credentials import Credentialed, on_behalf_of
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.world import World
from cardhall.sim.virtual import VirtualLoop, VirtualStack, VirtualWorld
from cardhall.stack.in_process import InProcessStack
from tests.support.waiting import until

START = 200_000
NOVICE = "rummy-novice"
WAITING, SEATED, CANCELLED, EXPIRED, FAILED = range(1, 6)
OPERATOR = on_behalf_of(Caller("ops", Role.ROLE_OPERATOR))


def rummy_room(seats, ante=50):
    return f"""
[rooms.{NOVICE}]
name = "Novice"
game = "rummy"
buy_in_min = 5_000
buy_in_default = 50_000
buy_in_max = 150_000
settings = {{ players_max = {seats}, ante = {ante} }}
"""


async def retried(call):
    """Asks until there is an answer, as clients do."""
    for _ in range(200):
        try:
            return await call()
        except Refused as refused:
            if not refused.uncertain:
                raise
        await asyncio.sleep(0.1)
    raise AssertionError("no answer")


async def lost(send):
    raise unavailable("it")


async def reply_lost(send):
    await send()
    raise unavailable("it")


class CallBlocker:
    """A fault that blocks calls until it is released."""

    def __init__(self):
        self.reached, self.released = asyncio.Event(), asyncio.Event()

    async def __call__(self, send):
        self.reached.set()
        await self.released.wait()
        return await send()


class _FaultyChannel:
    def __init__(self, channel, faults):
        self._channel, self._faults = channel, faults

    async def unary(self, method, request, metadata):
        async def send():
            return await self._channel.unary(method, request, metadata)

        fault = self._faults.get(method.handler_name)
        return await (fault(send) if fault else send())


class MatchmakingHarness(InProcessStack):
    """The three services in one process, with operators' calls and hooks for faults."""

    def __init__(self, data, world, database_url, services, settings):
        shared = {"database_url": database_url}
        super().__init__(
            data, world, services=services, settings={"matchmaking": settings | shared}
        )
        #: By handler name, what happens to matchmaking's calls: `async def fault(send)`.
        self.faults = {}
        #: Wraps each of matchmaking's transactions, if set.
        self.around_commit = None
        self.numbers = count(1)
        self._link = asyncio.Queue()
        self._sessions = {}

    def dial(self, caller, address):
        channel = super().dial(caller, address)
        return _FaultyChannel(channel, self.faults) if caller == "matchmaking" else channel

    async def open_database(self, service, settings):
        kind = InProcessStack if settings.database_url else VirtualStack
        db = await kind.open_database(self, service, settings)
        if service == "matchmaking":
            plain = db.transaction

            def transaction(**options):
                begin = partial(plain, **options)
                return self.around_commit(begin) if self.around_commit else begin()

            db.transaction = transaction
        return db

    def inner(self, service):
        credential = SecretStore(self.data / "secrets", self.world).stack_credential
        return Credentialed(self.channel(service), credential)

    def player(self, name, *, bot=False):
        return PlayerClient(self, f"p_{name}", bot)

    def players(self, how_many):
        return [self.player(next(self.numbers)) for _ in range(how_many)]

    def metric(self, name, **labels):
        return self.running["matchmaking"].env.metrics.get_sample_value(f"cardhall_{name}", labels)

    @property
    def admin(self):
        return MatchmakingAdminClient(self.inner("matchmaking"))

    async def pause(self, ms):
        return await self.admin.pause_offers(admin_pb2.PauseOffersRequest(duration_ms=ms), OPERATOR)

    async def close_table(self, table_id):
        request = table_pb2.CloseTableRequest(table_id=table_id, reason="Closing time")
        await TableAdminClient(self.inner("table")).close_table(request, OPERATOR)

    async def stacks(self):
        """The table service's own word: (player, stack) for each seating."""
        request = table_pb2.FindTablesRequest(page_size=200)
        found = await TableAdminClient(self.inner("table")).find_tables(request, OPERATOR)
        return sorted((s.player.id, s.stack) for table in found.tables for s in table.seatings)

    async def settle(self):
        """Waits until nothing is in escrow, and the wallet's stakes are the tables' stacks."""

        async def settled():
            if (await self.pause(0)).in_flight:
                return False
            ledger = LedgerClient(self.inner("wallet"))
            status = await ledger.get_ledger_status(GetLedgerStatusRequest(), OPERATOR)
            assert status.parked_facts == 0
            staked = sum(stack for _, stack in await self.stacks())
            totals = status.totals
            return not any(t.escrows for t in totals) and sum(t.stakes for t in totals) == staked

        await until(lambda: retried(settled), every_s=0.1)
        assert self.metric("parked_facts") == 0

    async def instruct(self, player_id, **kind):
        """The first frame that answers a command or a watch."""
        session = next(self.numbers)
        self._sessions[session] = frame = asyncio.get_running_loop().create_future()
        instruction = table_pb2.Instruction(session=session, player_id=player_id, **kind)
        self._link.put_nowait(table_pb2.LinkRequest(instructions=[instruction]))
        return await asyncio.wait_for(frame, 30)

    async def stay_linked(self):
        """Stands where a gateway would, so that the tables take commands and run their timers."""

        async def requests():
            while True:
                request = table_pb2.LinkRequest()
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.9):
                        request = await self._link.get()
                yield request

        while True:
            with suppress(Refused):
                async for response in TableClient(self.inner("table")).link(requests()):
                    for delivery in response.deliveries:
                        if waiting := self._sessions.pop(delivery.session, None):
                            waiting.set_result(delivery.frame)
            await asyncio.sleep(0.1)


@asynccontextmanager
async def open_harness(data, database_url="", *, rooms=None, also=(), seed=1, **settings):
    virtual = isinstance(asyncio.get_running_loop(), VirtualLoop)
    if rooms:
        data.mkdir(exist_ok=True)
        settings["rooms"] = data / "rooms.toml"
        settings["rooms"].write_text(rooms)
    services = ["table", "wallet", "matchmaking", *also]
    world = VirtualWorld(seed) if virtual else World()
    async with MatchmakingHarness(data, world, database_url, services, settings) as harness:
        link = asyncio.create_task(harness.stay_linked())
        try:
            yield harness
        finally:
            link.cancel()
            await asyncio.wait([link])


class PlayerClient:
    """One player's calls to matchmaking, the wallet and the tables."""

    def __init__(self, harness, player_id, bot):
        self.id = player_id
        self._harness = harness
        self._as_me = on_behalf_of(Caller(player_id, Role.ROLE_PLAYER, bot))
        self.call_at(harness)

    def call_at(self, process):
        channel = process.inner("matchmaking")
        self._match, self._lobby = MatchClient(channel), LobbyClient(channel)

    def _named(self, fields):
        return {"request_id": f"r{next(self._harness.numbers)}"} | fields

    async def ask(self, **fields):
        request = match_pb2.CreateTicketRequest(**self._named(fields))
        return (await self._match.create_ticket(request, self._as_me)).ticket

    async def get(self, ticket, wait_ms=0):
        request = match_pb2.GetTicketRequest(ticket_id=ticket.id, wait_ms=wait_ms)
        return (await self._match.get_ticket(request, self._as_me)).ticket

    async def end_of(self, ticket):
        async with asyncio.timeout(150):
            while (now := await retried(lambda: self.get(ticket, 4_000))).state == WAITING:
                pass
        return now

    async def sit(self, **fields):
        ticket = await self.end_of(await self.ask(**fields or {"room_id": NOVICE}))
        assert ticket.state == SEATED, ticket
        return ticket

    async def cancel(self, ticket):
        request = match_pb2.CancelTicketRequest(ticket_id=ticket.id)
        return (await self._match.cancel_ticket(request, self._as_me)).ticket

    async def top_up(self, table_id, chips, **fields):
        request = match_pb2.TopUpRequest(table_id=table_id, chips=chips, **self._named(fields))
        await self._match.top_up(request, self._as_me)

    async def use_item(self, table_id, move, **fields):
        request = match_pb2.UseItemRequest(table_id=table_id, move=move, **self._named(fields))
        return (await self._match.use_item(request, self._as_me)).item

    async def rooms(self, game=""):
        listed = await self._lobby.list_rooms(lobby_pb2.ListRoomsRequest(game=game), self._as_me)
        return {room.id: room for room in listed.rooms}

    async def counts(self, room_id=NOVICE):
        room = (await self.rooms())[room_id]
        return room.players, room.tables, room.waiting

    async def tables(self, **fields):
        return await self._lobby.list_tables(lobby_pb2.ListTablesRequest(**fields), self._as_me)

    async def get_seats(self):
        return await self._lobby.get_seats(lobby_pb2.GetSeatsRequest(), self._as_me)

    async def vacancies(self):
        request = lobby_pb2.ListVacanciesRequest()
        return (await self._lobby.list_vacancies(request, self._as_me)).vacancies

    async def balance(self):
        wallet = WalletClient(self._harness.inner("wallet"))
        return (await wallet.get_balance(GetBalanceRequest(), self._as_me)).balance

    async def chips(self):
        """In the wallet, and at tables."""
        balance = await self.balance()
        return balance.chips, balance.chips_at_tables

    async def give(self, amount, asset="chips"):
        await self.balance()
        fields = {"player_id": self.id, "asset": asset, "amount": amount, "reason": "A test"}
        wallet = WalletAdminClient(self._harness.inner("wallet"))
        await wallet.adjust_balance(AdjustBalanceRequest(**self._named(fields)), OPERATOR)

    async def look(self, table_id):
        frame = await self._harness.instruct(self.id, watch=play_pb2.Watch(table_id=table_id))
        return frame.updates[-1]

    async def command(self, table_id, **kind):
        command = play_pb2.Command(table_id=table_id, **self._named(kind))
        (answer,) = (await self._harness.instruct(self.id, command=command)).answers
        assert not answer.HasField("refusal"), answer

    async def leave(self, table_id):
        await self.command(table_id, leave={})
