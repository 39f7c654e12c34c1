"""What enters the public log, and when, on a whole stack under the virtual clock."""

import asyncio
import json
from base64 import b64decode
from contextlib import asynccontextmanager

import pytest

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.table.v1 import public_log_pb2 as pb
from cardhall.api.table.v1.history_pb2 import ExportHandRequest, ListHandsRequest
from cardhall.api.table.v1.public_log_rpc import PublicLogClient
from cardhall.api.table.v1.table_pb2 import CloseTableRequest
from cardhall.api.table.v1.table_rpc import TableAdminClient
from cardhall.publiclog.checkpoints import verify_note
from cardhall.publiclog.leaves import HandLeaf
from cardhall.publiclog.proofs import verify_inclusion
from cardhall.refusals import Reason, Refused
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_checkpoint import update_stopped_log
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.handlers.public_log import PublicLogService
from cardhall.table.keyring import make_key
from cardhall.table.public_log.read_limit import WAITING_MAX
from cardhall.table.public_log.tree_store import rebuild_hashes
from tests.audit.sample_data import seat_all, staff_token
from tests.publiclog.reading import check_extends, covers_all, read_log, verified
from tests.support.players import Players
from tests.support.waiting import simulated, until


@asynccontextmanager
async def running(data, seed=1):
    async with (
        VirtualStack(data, VirtualWorld(seed)) as stack,
        Players(stack) as players,
        open_offline_source(data, world=stack.world) as source,
    ):
        yield stack, players, source


async def void_a_hand(stack, players):
    _, tables = await seat_all(players, ["Asha", "Ben"])
    hand_id = tables[0].view.hand.id
    operator = players.client(token=staff_token(stack, Role.ROLE_OPERATOR))
    closing = CloseTableRequest(table_id=tables[0].id, reason="A fire drill")
    await TableAdminClient(operator.channel).close_table(closing)
    return hand_id


async def reason_of(call):
    try:
        await call
    except Refused as refused:
        return refused.reason
    return None


def lag_s(stack, source):
    metrics = stack.running["table"].env.metrics
    return metrics.get_sample_value("cardhall_public_log_lag_seconds", {"source": source})


@simulated
async def test_within_seconds_anyone_can_prove_each_sealed_hand_from_its_file(tmp_path):
    async with running(tmp_path) as (stack, players, source):
        bots = await players.play("thirty-spades", bots=3)
        earlier, _ = await read_log(source)
        await players.play("trail-joker", bots=1)
        await void_a_hand(stack, players)
        clients, tables = await seat_all(players, ["Chandra", "Dara"])
        await until(lambda: covers_all(source), timeout_s=4, every_s=1)
        await check_extends(source, earlier)

        stranger = PublicLogClient(stack.channel())
        hand_ids = [hand_id async for hand_id in source.hand_ids(ListHandsRequest())]
        assert len(hand_ids) >= 3
        for hand_id in hand_ids:
            file = await source.history.export_hand(ExportHandRequest(hand_id=hand_id))
            leaf = HandLeaf.of(hand_id, b64decode(json.loads(file.text)["stored"][-1])).encode()
            proof = await stranger.get_inclusion_proof(pb.GetInclusionProofRequest(hand_id=hand_id))
            checkpoint = await verified(source, proof.checkpoint)
            verify_inclusion(leaf, proof.index, proof.hashes, checkpoint)
        live = pb.GetInclusionProofRequest(hand_id=tables[0].view.hand.id)
        assert await reason_of(stranger.get_inclusion_proof(live)) == Reason.REASON_NOT_FOUND

        shown = b"".join((await stranger.list_leaves(pb.ListLeavesRequest())).leaves)
        for client in [*clients, *(bot.client for bot in bots)]:
            assert client.player.id.encode() not in shown


@simulated
async def test_a_rotated_key_signs_the_same_tree_again(tmp_path):
    async with running(tmp_path) as (stack, players, source):
        await players.person("Asha")
        await asyncio.sleep(3)
        before, _ = await read_log(source)
        key = make_key(tmp_path / "secrets", stack.world).public.public_key
        await asyncio.sleep(4)
        note = (await source.public_log.get_checkpoint(pb.GetCheckpointRequest())).checkpoint
        assert verify_note(note, [key]) == (before, key)


@simulated
async def test_without_the_wallet_hands_still_enter_and_the_ledger_lags(tmp_path):
    async with running(tmp_path) as (stack, players, source):
        hand_id = await void_a_hand(stack, players)
        await stack.kill("wallet")
        await asyncio.sleep(30)
        await source.public_log.get_inclusion_proof(pb.GetInclusionProofRequest(hand_id=hand_id))
        assert lag_s(stack, "tables") < 2
        assert lag_s(stack, "ledger") >= 30
        await stack.start("wallet")
        await asyncio.sleep(8)
        assert await covers_all(source)
        assert lag_s(stack, "ledger") < 3


@pytest.mark.parametrize(
    "damage", ["DELETE FROM public_log_hashes", "UPDATE public_log_hashes SET hash = zeroblob(32)"]
)
@simulated
async def test_damaged_hashes_sign_no_fork_and_can_be_rebuilt(tmp_path, damage):
    async with running(tmp_path) as (stack, players, source):
        await void_a_hand(stack, players)
        await asyncio.sleep(5)
        before, _ = await read_log(source)
        db = stack.running["table"].env.db
        async with db.transaction() as tx:
            await tx.execute(damage)
        await void_a_hand(stack, players)
        await asyncio.sleep(10)
        assert (await read_log(source))[0] == before
        assert lag_s(stack, "tables") >= 10
        async with db.transaction() as tx:
            await rebuild_hashes(tx)
        await until(lambda: covers_all(source), timeout_s=5, every_s=1)
        await check_extends(source, before)


@simulated
async def test_a_killed_stacks_log_is_completed_offline_and_the_stack_goes_on_from_it(tmp_path):
    async with running(tmp_path) as (stack, players, _):
        await void_a_hand(stack, players)
    async with open_offline_source(tmp_path, world=stack.world) as source:
        assert not await covers_all(source)
        make_key(other_keys := tmp_path / "other", stack.world)
        left_out = await update_stopped_log(tmp_path, other_keys, world=stack.world)
        assert "does not hold the stack's signing key" in left_out
        assert not await covers_all(source)

        assert await update_stopped_log(tmp_path, world=stack.world) == ""
        assert await covers_all(source)
        offline, _ = await read_log(source)
        assert await update_stopped_log(tmp_path, other_keys, world=stack.world) == ""
    async with running(tmp_path, seed=2) as (stack, players, source):
        await void_a_hand(stack, players)
        await until(lambda: covers_all(source), timeout_s=5, every_s=1)
        await check_extends(source, offline)


@simulated
async def test_a_clean_stop_leaves_nothing_outside_the_log(tmp_path):
    async with running(tmp_path) as (stack, players, source):
        await void_a_hand(stack, players)
        await stack.kill("matchmaking")
        await stack.running["table"].app.drain()
        assert await covers_all(source)


@simulated
async def test_reads_are_limited_for_an_address_and_for_all_together(tmp_path):
    async with running(tmp_path) as (stack, _, _):
        await asyncio.sleep(1)
        stranger, request = PublicLogClient(stack.channel()), pb.GetCheckpointRequest()
        calls = [stranger.get_checkpoint(request) for _ in range(300)]
        reasons = await asyncio.gather(*map(reason_of, calls))
        assert (reasons.count(None), reasons.count(Reason.REASON_RATE_LIMITED)) == (200, 100)

        service, clock = PublicLogService(stack.running["table"].env.db), asyncio.get_running_loop()
        started_s = clock.time()
        calls = [service.list_leaves(pb.ListLeavesRequest(), None) for _ in range(WAITING_MAX + 9)]
        reasons = await asyncio.gather(*map(reason_of, calls))
        assert reasons == [None] * WAITING_MAX + [Reason.REASON_OVERLOADED] * 9
        assert clock.time() - started_s > 2
