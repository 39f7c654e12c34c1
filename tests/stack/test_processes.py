"""Five real processes and a real nats-server."""

import asyncio
import signal
from random import Random

import httpx
import nats
import pytest
import pytest_asyncio

from cardhall.api.table.v1.table_pb2 import ReadFactsRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.api.wallet.v1.wallet_rpc import WalletClient
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.bots.rummy import play_strong
from cardhall.bots.runner import Bot
from cardhall.client import connect, dial
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.runtime.events.nats_bus import STREAMS
from cardhall.runtime.rpc.credentials import Credentialed
from cardhall.stack.local import local_stack
from cardhall.stack.offline_source import open_offline_source
from cardhall.stack.processes import is_ready
from tests.support.refusals import refused
from tests.support.waiting import until

pytestmark = [pytest.mark.processes, pytest.mark.asyncio(loop_scope="module")]

STARTING_CHIPS = 200_000


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def stack(tmp_path_factory):
    settings = {"gateway": LOAD_TEST_LIMITS, "matchmaking": {"pace": "instant"}}
    async with local_stack(tmp_path_factory.mktemp("stack"), settings=settings) as running:
        assert running.bus == "nats", "These tests need nats-server on PATH."
        yield running


async def reconciled(stack):
    async with open_offline_source(stack.data) as source:
        return await reconcile(source)


async def play_a_hand(stack, after_three_moves=None):
    """Two players play one hand. Returns their clients' acknowledgements and their last chips."""
    acknowledged, moved = [], asyncio.Event()

    def moves_made():
        return sum(each.command.HasField("move") for each in acknowledged)

    def note(acknowledgement):
        acknowledged.append(acknowledgement)
        if moves_made() == 3:
            moved.set()

    def win_later(view, moves, random):
        """A lucky deal could end the hand before the fault."""
        if moves_made() < 6:
            return next(move for move in moves if move.WhichOneof("kind") in ("draw", "discard"))
        return play_strong(view, moves, random)

    async def play(name):
        async with connect(stack.gateway, on_acknowledged=note) as client:
            await client.sign_in(name)
            bot = Bot(client, Random(name), strategy=win_later, pause_s=(0.01, 0.02))
            await bot.play_hands("rummy-novice", 1)

            async def paid_out():
                balance = (await client.wallet.get_balance(GetBalanceRequest())).balance
                return balance.chips_at_tables == 0 and balance

            return (await until(paid_out)).chips

    playing = asyncio.gather(play("Asha"), play("Wei"))
    if after_three_moves:
        await moved.wait()
        await after_three_moves(acknowledged[-1].hand_id)
    chips = await playing

    async with open_offline_source(stack.data) as source:
        assert not (await verify_all(source)).failures
        table_id = acknowledged[0].command.table_id
        records = [record async for table, record in source.records() if table == table_id]
    logged = {record.command.request_id for record in records}
    assert {each.command.request_id for each in acknowledged} <= logged
    settled = [e.settled for record in records for e in record.events if e.HasField("settled")][-1]
    assert not settled.voided
    assert sorted(chips) == sorted(STARTING_CHIPS + seat.chips for seat in settled.seats)
    assert (await reconciled(stack)).balanced
    return records


async def test_a_hand_is_finished_after_the_table_service_is_killed(stack):
    async def kill_the_table(hand_id):
        stack.supervisor.send("table", signal.SIGKILL)
        assert (await reconciled(stack)).balanced

    records = await play_a_hand(stack, kill_the_table)
    acts = [record.act.WhichOneof("kind") for record in records]
    assert "resume" in acts
    assert "time_out" not in acts


async def test_a_settlement_made_while_the_wallet_is_down_is_paid_once(stack):
    async def settle_without_the_wallet(hand_id):
        await stack.supervisor.stop(["wallet"], signal.SIGKILL)

        async def sealed():
            async with open_offline_source(stack.data) as source:
                events = [e async for _, record in source.records() for e in record.events]
            return any(event.sealed.hand_id == hand_id for event in events)

        await until(sealed, every_s=0.3)
        meanwhile = await reconciled(stack)
        assert meanwhile.balanced
        assert meanwhile.in_flight
        stack.supervisor.start("wallet")
        await until(lambda: is_ready(stack.endpoints["wallet"]))

    await play_a_hand(stack, settle_without_the_wallet)


def nats_url(stack, user, secret):
    return f"nats://{user}:{(stack.data / 'secrets' / secret).read_text()}@{stack.nats}"


async def test_an_outsider_hears_every_inner_service_on_nats_and_cannot_publish(stack):
    families, errors = set(), []

    async def hear(message):
        families.add(message.subject.split(".")[1])

    async def note(error):
        errors.append(str(error))

    url = nats_url(stack, "follower", "nats-follower-password")
    async with await nats.connect(url, error_cb=note) as follower:
        await follower.subscribe("cardhall.>", cb=hear)
        await play_a_hand(stack)
        await until(lambda: families >= {"play", "facts", "wallet", "matchmaking", "leaderboard"})
        await follower.publish("cardhall.facts.0", b"forged")
        await until(lambda: any("permissions violation" in error for error in errors))
    async with await nats.connect(nats_url(stack, "cardhall", "nats-password")) as inside:
        for name in STREAMS:
            stream = await inside.jetstream().stream_info(name)
            assert min(stream.state.messages, stream.config.max_bytes, stream.config.max_age) > 0


async def test_inner_services_refuse_callers_without_the_stacks_credential(stack):
    async with dial(stack.endpoints["table"].address) as channel:
        with refused("UNAUTHENTICATED"):
            await TableClient(channel).read_facts(ReadFactsRequest())
    async with dial(stack.endpoints["wallet"].address) as channel:
        with refused("UNAVAILABLE", "another stack-credential"):
            await WalletClient(Credentialed(channel, "a guess")).get_balance(GetBalanceRequest())


async def test_every_service_serves_metrics_and_health(stack):
    async with httpx.AsyncClient(trust_env=False) as http:
        for endpoint in stack.endpoints.values():
            metrics = await http.get(f"http://{endpoint.metrics}/metrics")
            assert "cardhall_event_loop_lag_seconds_count" in metrics.text
            assert (await http.get(f"http://{endpoint.metrics}/healthz")).status_code == 200
            assert (await http.get(f"http://{endpoint.metrics}/other")).status_code == 404
