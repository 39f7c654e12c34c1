import asyncio
import sqlite3
from contextlib import aclosing

import asyncpg
import pytest

from cardhall.api.wallet.v1 import ledger_pb2 as pb
from cardhall.api.wallet.v1.admin_pb2 import GetPlayerWalletRequest
from cardhall.api.wallet.v1.events_pb2 import Transferred
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.rpc import Caller
from cardhall.wallet.handlers.ledger import LedgerService
from cardhall.wallet.ledger.accounts import CHIPS, HOUSE, ISSUER, move, stake_of, wallet_of
from cardhall.wallet.ledger.ledger import BALANCE_MAX, Ledger, LedgerError
from tests.support.refusals import refused
from tests.support.waiting import until
from tests.wallet.harness import OPERATOR, all_pages, kinds


class NoOutbox:
    async def add(self, *event):
        """These tests post beside the service, whose own outbox has the metric's name."""


async def post(harness, key, entries):
    draft = pb.Transfer(key=key, kind=pb.TRANSFER_KIND_ADJUSTMENT, entries=entries)
    async with harness.env.db.transaction() as tx:
        return await Ledger(harness.world, NoOutbox()).post(tx, draft)


async def post_all(harness, *keyed):
    drafts = [
        pb.Transfer(key=key, kind=pb.TRANSFER_KIND_ADJUSTMENT, entries=entries)
        for key, entries in keyed
    ]
    async with harness.env.db.transaction() as tx:
        return await Ledger(harness.world, NoOutbox()).post_all(tx, drafts)


async def test_transfers_posted_together_follow_on_from_each_other_and_happen_once(harness):
    await harness.balance("ann")
    out, back = move(5, CHIPS, wallet_of("ann"), HOUSE), move(5, CHIPS, HOUSE, wallet_of("ann"))
    early = await post(harness, "a", out)
    made = await post_all(harness, ("b", out), ("a", out), ("c", back), ("b", out), ("d", back))
    assert made[1] == early
    assert [transfer.number - early.number for transfer in made] == [1, 0, 2, 1, 3]
    assert [transfer.entries[-1].balance for transfer in made] == [10, 5, 5, 10, 0]
    assert (await harness.transfers())[-3:] == [made[0], made[2], made[4]]
    assert await harness.chips("ann") == (200_000, 0)


async def test_an_overdraft_is_refused_even_if_a_later_transfer_would_make_it_good(harness):
    await harness.balance("ann")
    out, back = move(5, CHIPS, wallet_of("ann"), HOUSE), move(5, CHIPS, HOUSE, wallet_of("ann"))
    with refused("INSUFFICIENT_FUNDS", "the house holds 0"):
        await post_all(harness, ("a", out), ("b", back), ("c", back), ("d", out))
    with pytest.raises(LedgerError, match="another transfer"):
        await post_all(harness, ("a", out), ("a", back))
    assert kinds(await harness.transfers()) == ["STARTING_CHIPS"]


async def test_a_retried_transfer_returns_the_first_result_and_its_key_serves_no_other(harness):
    await harness.balance("ann")
    first = await post(harness, "k", move(5, CHIPS, wallet_of("ann"), HOUSE))
    harness.world.time_ms += 1000
    assert await post(harness, "k", move(5, CHIPS, wallet_of("ann"), HOUSE)) == first
    with pytest.raises(LedgerError, match="another transfer"):
        await post(harness, "k", move(6, CHIPS, wallet_of("ann"), HOUSE))
    assert await harness.chips("ann") == (199_995, 0)


async def test_a_transfer_that_breaks_a_rule_changes_nothing(harness):
    await harness.balance("ann")
    gift = move(5, CHIPS, ISSUER, wallet_of("ann"))
    with refused("NOT_FOUND", "'nobody' has no wallet"):
        await post(harness, "k", gift + move(5, CHIPS, ISSUER, wallet_of("nobody")))
    with refused("NOT_FOUND", "has no stake 's'"):
        await post(harness, "k", gift + move(5, CHIPS, ISSUER, stake_of("s", "ann")))
    with refused("INSUFFICIENT_FUNDS", "the house holds 0"):
        await post(harness, "k", gift + move(1, CHIPS, HOUSE, ISSUER))
    with refused("LIMIT_REACHED"):
        await post(harness, "k", move(BALANCE_MAX, CHIPS, ISSUER, wallet_of("ann")))
    with pytest.raises(LedgerError, match="does not balance"):
        await post(harness, "k", gift[1:])
    with pytest.raises(LedgerError, match="does not balance"):
        await post(harness, "k", [gift[0], pb.Entry(account=HOUSE, asset="coins", amount=5)])
    assert kinds(await harness.transfers()) == ["STARTING_CHIPS"]


async def test_the_database_itself_refuses_rewrites_and_overdrafts(harness):
    await harness.balance("ann")
    for statement in (
        "UPDATE entries SET amount = 0",
        "DELETE FROM entries",
        "UPDATE transfers SET memo = 'x'",
        "DELETE FROM transfers",
        "UPDATE balances SET amount = -1 WHERE player_id = 'ann'",
    ):
        with pytest.raises((sqlite3.Error, asyncpg.PostgresError), match=r"(?i)append-only|check"):
            async with harness.env.db.transaction() as tx:
                await tx.execute(statement)


async def test_an_adjustment_keeps_its_reason_and_operator_and_happens_once(harness):
    await harness.balance("ann")
    first = await harness.adjust("ann", -500, reason="won by a {bug}", request_id="r")
    await harness.adjust("ann", 3, "Item:Hammer")
    await harness.stack.restart("wallet")
    assert await harness.adjust("ann", -500, reason="won by a {bug}", request_id="r") == first
    with refused("REQUEST_ID_REUSED"):
        await harness.adjust("ann", -501, reason="won by a {bug}", request_id="r")

    transfer = (await harness.transfers())[first.transfer - 1]
    assert (transfer.memo, transfer.operator) == ("won by a {bug}", "night-shift")
    await harness.hold("o", "ann", chips=1_000)
    seen = await harness.admin.get_player_wallet(GetPlayerWalletRequest(player_id="ann"), OPERATOR)
    assert seen.balance == await harness.balance("ann")
    assert seen.history[2].description == "Adjusted by an operator: won by a {bug}"
    assert [(held.account.id, held.asset, held.amount) for held in seen.accounts] == [
        ("ann", "chips", 198_500),
        ("ann", "item:hammer", 3),
        ("o", "chips", 1_000),
    ]


async def test_an_operator_cannot_open_overdraw_or_mistype_a_wallet(harness):
    await harness.balance("ann")
    for nobody in ("typo", ""):
        with refused("NOT_FOUND", "no wallet"):
            await harness.adjust(nobody, 5)
        with refused("NOT_FOUND", "no wallet"):
            await harness.admin.get_player_wallet(
                GetPlayerWalletRequest(player_id=nobody), OPERATOR
            )
    with refused("INSUFFICIENT_FUNDS", "holds 200,000"):
        await harness.adjust("ann", -200_001)
    for saying, change in (
        ("other than 0", {"amount": 0}),
        ("at most", {"amount": -(2**63)}),
        ("item:hammer", {"asset": "gold"}),
        ("reason", {"reason": " "}),
        ("reason", {"reason": "two\nlines"}),
        ("request_id", {"request_id": ""}),
        ("request_id", {"request_id": "x" * 65}),
    ):
        with refused("INVALID_REQUEST", saying):
            await harness.adjust("ann", **{"amount": 5} | change)
    assert len(await harness.transfers()) == 1


async def test_an_auditor_pages_and_filters_transfers_and_offers(harness):
    for number in range(5):
        await harness.hold(f"o{number}", "ann" if number % 2 else "bob", chips=10)
    await harness.refund("o1")

    async def numbers(**filters):
        return [transfer.number for transfer in await harness.transfers(page_size=2, **filters)]

    async def offers(state):
        request = pb.ListOffersRequest(page_size=2, state=state)
        return [
            offer.id for offer in await all_pages(harness.ledger.list_offers, request, "offers")
        ]

    assert await numbers(player_id="ann") == [3, 4, 6, 8]
    assert await numbers(player_id="ann", last_transfer=6) == [3, 4, 6]
    assert await numbers(last_transfer=3) == [1, 2, 3]
    assert await offers(pb.OFFER_STATE_UNSPECIFIED) == ["o0", "o1", "o2", "o3", "o4"]
    assert await offers(pb.OFFER_STATE_HELD) == ["o0", "o2", "o3", "o4"]
    for bad in ({"page_token": "x"}, {"last_transfer": -1}):
        with refused("INVALID_REQUEST"):
            await numbers(**bad)
    with refused("INVALID_REQUEST"):
        await offers(99)


async def test_the_ledger_can_be_audited_over_a_read_only_database(harness):
    await harness.hold("o", "ann", chips=70)
    settings = harness.env.settings
    db = await open_database(
        "wallet", settings.data, settings.database_url, harness.world, read_only=True
    )
    status = await LedgerService(db).get_ledger_status(pb.GetLedgerStatusRequest(), Caller())
    await db.close()
    assert status.last_transfer == 2
    assert list(status.totals) == [
        pb.AssetTotals(asset="chips", players=199_930, escrows=70, issuer=-200_000)
    ]


async def test_every_transfer_is_published(harness):
    async with aclosing(harness.stack.bus.subscribe("cardhall.wallet")) as envelopes:
        first = asyncio.ensure_future(anext(envelopes))
        await asyncio.sleep(0)
        await harness.hold("o", "ann", chips=70)
        heard = [await first, await anext(envelopes)]
    assert {envelope.subject for envelope in heard} == {"cardhall.wallet.transferred"}
    assert [Transferred.FromString(e.body).transfer for e in heard] == await harness.transfers()


async def test_a_balance_changed_behind_the_ledgers_back_shows_as_an_imbalance(harness):
    async def forge(chips):
        async with harness.env.db.transaction() as tx:
            await tx.execute(
                "UPDATE balances SET amount = amount + $1 WHERE account_id = 'ann'", chips
            )

    await harness.hold("o", "ann", chips=70)
    await forge(9)
    harness.world.time_ms += 30_000
    await harness.stack.restart("wallet")
    await until(lambda: harness.metric("escrows_held"))
    assert harness.metric("ledger_imbalance") == 9
    assert harness.metric("chips_in_play") == 70
    assert harness.metric("oldest_escrow_age_seconds") == 30
    await forge(-9)
