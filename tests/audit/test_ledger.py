"""Reconciling the wallet with the tables."""

import asyncio

import pytest

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.api.table.v1.table_pb2 import CloseTableRequest
from cardhall.api.table.v1.table_rpc import TableAdminClient
from cardhall.api.wallet.v1 import ledger_pb2 as pb
from cardhall.audit.data_source import DataSource
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_source import open_offline_source
from tests.audit.sample_data import (
    SETTINGS,
    auditor,
    end_by_leaving,
    seat_all,
    staff_token,
    unguarded,
)
from tests.support.players import Players
from tests.support.waiting import simulated, until


def first(kind):
    return f"(SELECT min(number) FROM transfers WHERE kind = {kind})"


SETTLEMENT = first(pb.TRANSFER_KIND_SETTLEMENT)
NEXT = "(SELECT max(number) + 1 FROM transfers)"


async def reconciled(data):
    async with open_offline_source(data, world=VirtualWorld(0)) as source:
        return await reconcile(source)


async def test_honest_play_balances_in_chips_coins_and_items(sample):
    reconciliation = await reconciled(sample.data)
    assert reconciliation.discrepancies == reconciliation.in_flight == []
    assert (reconciliation.settlements, reconciliation.stakes) == (5, 2)
    assert {totals.asset for totals in reconciliation.totals} >= {"chips", "coins"}


FORGERIES = {
    "has no transfer": f"UPDATE transfers SET kind = 4 WHERE number = {SETTLEMENT}",
    "never was or was booked before": f"""
        INSERT INTO transfers SELECT {NEXT}, 'again', kind, time_ms, offer_id, table_id,
            fact_number, game, hand_id, memo, operator FROM transfers
        WHERE number = {SETTLEMENT}""",
    "differs from the settlement": f"""
        UPDATE entries SET amount = -amount WHERE transfer = {SETTLEMENT}""",
    "differs from the item use": f"""
        UPDATE entries SET asset = 'item:other' WHERE transfer = {first(14)}""",
    "does not balance": "UPDATE entries SET amount = amount + 1 WHERE account_kind = 5",
    "its entries come to": "UPDATE entries SET balance = balance + 1 WHERE transfer = 1",
    "transfer 2 is missing": "DELETE FROM transfers WHERE number = 2",
    "that its kind may not": f"UPDATE transfers SET kind = 25 WHERE number = {first(1)}",
    "the stored balance is": """
        UPDATE balances SET amount = amount + iif(account_kind = 4, 5, -5)
        WHERE account_kind IN (4, 5) AND asset = 'chips'""",
    "coins sum to": "UPDATE balances SET amount = amount - 1 WHERE account_kind = 5",
    "it has no seat": f"DELETE FROM entries WHERE transfer = {first(16)}",
    "no offer is open": f"DELETE FROM entries WHERE transfer = {first(12)}",
    "its offer is for": "UPDATE offers SET state = 1",
    "is parked: a cause": "INSERT INTO parked_facts VALUES ('t_1', 1, x'', 'a cause')",
    "the tables have only": "UPDATE fact_positions SET number = number + 1",
}


@pytest.mark.parametrize("complaint", FORGERIES)
async def test_a_forged_ledger_does_not_balance(data, complaint):
    with unguarded(data, "wallet") as db:
        db.execute(FORGERIES[complaint])
    reconciliation = await reconciled(data)
    assert not reconciliation.balanced
    assert complaint in "\n".join(reconciliation.discrepancies)


async def test_a_fact_that_is_not_what_the_signed_log_says_is_named(data):
    with unguarded(data, "table") as db:
        facts = [Fact.FromString(body) for (body,) in db.execute("SELECT body FROM facts")]
        fact = next(fact for fact in facts if fact.events[0].HasField("settled"))
        fact.events[0].settled.seats[0].score += 1
        row = (fact.SerializeToString(), fact.shard, fact.number)
        db.execute("UPDATE facts SET body = ? WHERE shard = ? AND number = ?", row)
    assert (await reconciled(data)).discrepancies == [
        f"the facts of table {fact.table.id} differ from its log at record {fact.sequence}"
    ]


async def test_money_that_moved_for_a_log_that_is_gone_is_named(data):
    with unguarded(data, "table") as db:
        db.execute("DELETE FROM records")
    assert "has no record in the log" in (await reconciled(data)).discrepancies[0]


@simulated
async def test_what_a_stopped_wallet_has_not_heard_of_is_in_flight(tmp_path):
    async with (
        VirtualStack(tmp_path, VirtualWorld(1), settings=SETTINGS) as stack,
        Players(stack) as players,
    ):
        _, tables = await seat_all(players, ["Asha", "Ben"])
        await stack.kill("wallet")
        await end_by_leaving(tables)
        reconciliation = await reconciled(tmp_path)
        assert reconciliation.balanced
        assert reconciliation.settlements == 0
        assert "the settlement of h_" in "\n".join(reconciliation.in_flight)

        async def landed():
            return not (await reconciled(tmp_path)).in_flight

        await stack.start("wallet")
        await until(landed, every_s=1)
        assert (await reconciled(tmp_path)).settlements == 1


@simulated
async def test_play_that_goes_on_during_the_audit_is_never_a_discrepancy(tmp_path):
    async with (
        VirtualStack(tmp_path, VirtualWorld(1), settings=SETTINGS) as stack,
        Players(stack) as players,
    ):
        play = players.background(players.play("rummy-novice", bots=4, hands=2))
        direct, transfers_seen = auditor(stack, players).history.channel, []

        class Slow:
            async def unary(self, method, request, metadata):
                await asyncio.sleep(0 if method.handler_name == "list_facts" else 0.4)
                return await direct.unary(method, request, metadata)

        while not play.done():
            reconciliation = await reconcile(DataSource.over(Slow()))
            assert reconciliation.discrepancies == []
            transfers_seen.append(reconciliation.transfers)
            assert len(transfers_seen) < 100
        assert len(set(transfers_seen)) > 1


@simulated
async def test_a_damaged_table_that_an_operator_closed_is_paid_out_in_balance(tmp_path):
    async with (
        VirtualStack(tmp_path, VirtualWorld(1), settings=SETTINGS) as stack,
        Players(stack) as players,
    ):
        _, tables = await seat_all(players, ["Asha", "Ben", "Chandra"])
        await tables[0].leave()
        await stack.kill("table")
        with unguarded(tmp_path, "table") as db:
            db.execute("UPDATE records SET body = x'ff' WHERE sequence = 6")
        await stack.start("table")
        operator = players.client(token=staff_token(stack, Role.ROLE_OPERATOR))
        closing = CloseTableRequest(table_id=tables[1].id, reason="Damaged")
        await TableAdminClient(operator.channel).close_table(closing)
        await asyncio.sleep(10)
        reconciliation = await reconciled(tmp_path)
        assert reconciliation.discrepancies == reconciliation.in_flight == []
        assert reconciliation.totals[0].stakes == 0
        report = await verify_all(auditor(stack, players))
        assert report.unsealed == 1
        assert "set this table aside" in report.failures[0].problem
