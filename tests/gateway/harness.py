"""A gateway under test, raw callers of its API, and a table for them to sit at."""

import asyncio
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from itertools import count

from cardhall.api.common.v1.common_pb2 import Player, Role
from cardhall.api.gateway.v1.account_pb2 import SignInRequest
from cardhall.api.gateway.v1.account_rpc import AccountClient
from cardhall.api.gateway.v1.play_pb2 import PlayRequest
from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.api.rummy.v1 import rummy_pb2
from cardhall.api.table.v1.events_pb2 import Pace, TableInfo
from cardhall.api.table.v1.log_pb2 import BuyIn, Offer
from cardhall.api.table.v1.play_pb2 import Command, Move, PromptKind, Watch
from cardhall.api.table.v1.table_pb2 import MakeOfferRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.games.registry import find_game
from cardhall.gateway.auth.tokens import TokenSigner
from cardhall.gateway.proxied_methods import api_services
from cardhall.refusals import Refused
from cardhall.runtime import rpc
from cardhall.runtime.world import World
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.in_process import InProcessStack
from tests.support.waiting import until

TABLE = "t_gateway"
METHODS = {
    method.path.rpartition(".")[2]: method
    for service in api_services()
    for method in rpc.methods_of(service)
}


def virtual(data, *services, **settings):
    return VirtualStack(
        data, VirtualWorld(1), services=[*services, "gateway"], settings={"gateway": settings}
    )


class MovableWorld(World):
    ahead_ms = 0

    def now_ms(self):
        return super().now_ms() + self.ahead_ms


def real(data, *services, **settings):
    settings = {"gateway": {"http_listen": "127.0.0.1:0", **settings}}
    return InProcessStack(data, MovableWorld(), services=[*services, "gateway"], settings=settings)


class Replica(InProcessStack):
    """A second process of one service, on the first stack's network."""

    def __init__(self, first, service, **settings):
        super().__init__(first.data, first.world, services=[service], settings={service: settings})
        self.nodes, self.bus, self._replicated = first.nodes, first.bus, service

    def address_of(self, service):
        return "127.0.0.1:9000" if service == self._replicated else super().address_of(service)


def metric(stack, name, **labels):
    return stack.running["gateway"].env.metrics.get_sample_value(name, labels) or 0


class Caller:
    """`await caller("AccountService/Rename", nickname="Mei")`"""

    def __init__(self, channel, token="", session=None):
        self.channel, self.session = channel, session
        self.token = session.access_token if session else token
        self.id = session.player.id if session else None

    @property
    def metadata(self):
        return [("authorization", f"Bearer {self.token}")] if self.token else []

    def via(self, channel):
        return Caller(channel, self.token, self.session)

    async def __call__(self, name, /, **fields):
        method = METHODS[name]
        return await self.channel.unary(method, method.request_type(**fields), self.metadata)

    async def signing_in(self, name, /, **fields):
        return Caller(
            self.channel, session=(await self(f"AccountService/{name}", **fields)).session
        )

    async def account(self):
        return (await self("AccountService/GetAccount")).account


def nobody(stack):
    return Caller(stack.channel())


async def guest(stack, nickname="Asha", *, bot=False, metadata=()):
    request = SignInRequest(
        retry_key=stack.world.random_bytes(16).hex(), nickname=nickname, bot=bot
    )
    response = await AccountClient(stack.channel()).sign_in(request, metadata)
    return Caller(stack.channel(), session=response.session)


def staff(stack, role="operator", name="night shift"):
    tokens = TokenSigner(stack.running["gateway"].env.secrets, stack.world)
    return Caller(
        stack.channel(), tokens.for_staff(name, Role.Value(f"ROLE_{role.upper()}"), 10**9)
    )


class Stream(AsyncExitStack):
    """A Play stream that keeps all it gets. Clear `reading` to leave frames unread."""

    def __init__(self, caller):
        super().__init__()
        self.caller = caller
        self.frames, self.updates, self.answers, self.ended = [], [], [], []
        self.refusal = None
        self.reading = asyncio.Event()
        self.reading.set()
        self._requests = asyncio.Queue()
        self._numbers = count()

    async def __aenter__(self):
        self.reader = asyncio.create_task(self._read())
        self.push_async_callback(asyncio.wait, [self.reader])
        self.callback(self.reader.cancel)
        await until(lambda: self.frames or self.refusal)
        return self

    def send(self, **fields):
        self._requests.put_nowait(PlayRequest(**fields))

    def stop_sending(self):
        self._requests.put_nowait(None)

    async def watch(self, cursor=""):
        """Returns once the watch has come up to the present."""
        had = len(self.updates)
        self.send(watch=Watch(table_id=TABLE, cursor=cursor))
        await until(lambda: any(not update.events for update in self.updates[had:]))

    async def answer_to(self, command):
        had = len(self.answers)
        self.send(command=command)
        return (await until(lambda: self.answers[had:]))[0]

    async def end(self):
        return rpc.reason_name((await until(lambda: self.refusal)).reason)

    @property
    def prompt(self):
        return self.updates[-1].prompt

    @property
    def to_move(self):
        return self.prompt.kind == PromptKind.PROMPT_KIND_MOVE

    def next_move(self):
        """A draw or a discard, so that the hand goes on."""
        for packed in self.prompt.legal_moves:
            packed.Unpack(legal := rummy_pb2.Command())
            if legal.HasField("draw") or legal.HasField("discard"):
                move = Move(prompt_id=self.prompt.id, command=packed)
                request_id = f"{self.updates[-1].cursor}/{next(self._numbers)}"
                return Command(request_id=request_id, table_id=TABLE, move=move)
        raise AssertionError("no draw or discard is legal")

    async def _sent(self):
        while request := await self._requests.get():
            yield request

    async def _read(self):
        responses = PlayClient(self.caller.channel).play(self._sent(), self.caller.metadata)
        try:
            async with aclosing(responses):
                async for response in responses:
                    self.frames.append(response.frame)
                    self.updates += response.frame.updates
                    self.answers += response.frame.answers
                    self.ended += response.frame.ended
                    await self.reading.wait()
        except Refused as refused:
            self.refusal = refused


async def seat(stack, *callers, table_id=TABLE, private=False):
    """At a Rummy table, as matchmaking would."""
    info = TableInfo(
        id=table_id,
        game="rummy",
        rules_version=find_game("rummy").rules_version,
        room_id="rummy-novice",
        private=private,
        pace=Pace(start_wait_ms=50, next_hand_ms=50, entropy_wait_ms=50, idle_wait_ms=10**7),
        stack_max=10**9,
    )
    info.settings.Pack(find_game("rummy").default_settings())
    tables = TableClient(stack.running["gateway"].env.peer("table"))
    await until(lambda: not metric(stack, "cardhall_shards_unreachable"))
    for caller in callers:
        offer = Offer(
            id=f"o_{caller.id}{table_id}",
            table_id=table_id,
            player=Player(id=caller.id, bot=caller.session.player.bot),
            buy_in=BuyIn(table=info, chips=50_000),
        )
        response = await tables.make_offer(MakeOfferRequest(offer=offer))
        assert not response.HasField("refusal"), response


@asynccontextmanager
async def hand(stack):
    """The streams of two players who have been dealt in."""
    asha, mei = await guest(stack, "आशा"), await guest(stack, "美玲")
    await seat(stack, asha, mei)
    async with Stream(asha) as first, Stream(mei) as second:
        await first.watch()
        await second.watch()
        await mover(first, second)
        yield first, second


async def mover(*streams):
    return await until(lambda: next((each for each in streams if each.to_move), None))


async def play(moves, *streams):
    for _ in range(moves):
        stream = await mover(*streams)
        answer = await stream.answer_to(stream.next_move())
        assert not answer.HasField("refusal"), answer


def event_cursors(updates):
    """The cursors of the updates that have events."""
    return [update.cursor for update in updates if update.events]


def reason(outcome):
    """Of an Answer or a WatchEnded."""
    return rpc.reason_name(outcome.refusal.reason) if outcome.HasField("refusal") else "OK"
