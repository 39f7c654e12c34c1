import asyncio
from itertools import permutations
from uuid import uuid4

import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.runtime.settings import SettingsError
from tests.support.refusals import refused
from tests.wallet.fake_providers import FakeApple, StubHttpServer, new_key
from tests.wallet.harness import kinds, outcome_name, player


@pytest.fixture
def apple():
    return FakeApple()


@pytest.fixture
async def harness(open_harness, apple, database_url, tmp_path):
    return await open_harness(database_url=database_url, app_store=apple.settings(tmp_path))


async def token_of(harness, who="ann"):
    return (await harness.catalogue(who)).app_account_token


async def redeem(harness, signed, who="ann"):
    request = pb.RedeemAppStorePurchaseRequest(signed_transaction=signed)
    return await harness.store.redeem_app_store_purchase(request, player(who))


async def notify(harness, body):
    request = pb.ReceiveAppStoreNotificationRequest(body=body)
    return outcome_name(await harness.callbacks.receive_app_store_notification(request))


async def test_a_purchase_is_credited_once_and_only_to_its_buyer(harness, apple):
    token = await token_of(harness)
    signed = apple.transaction(token.upper(), productId="coins_22", quantity=2)
    await harness.balance("bob")
    with refused("INVALID_RECEIPT", "not made for this account"):
        await redeem(harness, signed, "bob")
    answers = await asyncio.gather(*(redeem(harness, signed) for _ in range(10)))
    assert sorted(answer.already_credited for answer in answers) == [False] + [True] * 9
    await harness.stack.restart("wallet")
    assert await notify(harness, apple.notification("ONE_TIME_CHARGE", signed)) == "repeated"
    with refused("INVALID_RECEIPT", "not made for this account"):
        await redeem(harness, signed, "bob")
    assert (await harness.coins("ann"), await harness.coins("bob")) == ((44, 0), (0, 0))


async def test_a_pending_refunded_foreign_or_forged_receipt_grants_nothing(harness, apple):
    token = await token_of(harness)
    impostor = FakeApple()
    own_chain = impostor.transaction(token)
    impostor.chain, impostor.key = apple.chain, new_key()
    header, _, signature = apple.transaction(token).split(".")
    richer = apple.transaction(token, productId="coins_280").split(".")[1]
    for saying, signed in (
        ("pending", ""),
        ("not a completed purchase", apple.transaction(token, purchaseDate=None)),
        ("refunded", apple.transaction(token, revocationDate=apple.now_ms)),
        ("another app", apple.transaction(token, bundleId="com.example.other")),
        ("environment", apple.transaction(token, environment="Sandbox")),
        ("environment", apple.transaction(token, environment="Xcode")),
        ("not a pack of coins", apple.transaction(token, productId="gems")),
        ("not a pack of coins", apple.transaction(token, type="Non-Consumable")),
        ("not made for this account", apple.transaction(str(uuid4()))),
        ("did not sign", own_chain),
        ("did not sign", impostor.transaction(token)),
        ("did not sign", f"{header}.{richer}.{signature}"),
        ("did not sign", apple.transaction(token, signedDate=apple.now_ms + 10**10)),
        ("did not sign", "ünsigned"),
        ("at most", "x" * 70_000),
    ):
        with refused("INVALID_RECEIPT", saying):
            await redeem(harness, signed)
    assert kinds(await harness.transfers()) == ["STARTING_CHIPS"]


async def test_refunded_coins_that_were_spent_become_a_debt_that_blocks_spending(harness, apple):
    token = await token_of(harness)
    bought = apple.transaction(token)
    await redeem(harness, bought)
    await harness.buy_item("ann", "hammer", 3)
    refund = apple.refund(token)
    assert [await notify(harness, refund), await notify(harness, refund)] == ["applied", "repeated"]
    assert await harness.coins("ann") == (0, 6)
    with refused("INVALID_RECEIPT", "refunded"):
        await redeem(harness, bought)
    with refused("IN_DEBT", "owe 6"):
        await harness.buy_item("ann", "redraw")
    with refused("IN_DEBT"):
        await harness.hold("use", "ann", item="hammer")
    await harness.hold("buy-in", "ann", chips=5_000)

    await harness.adjust("ann", 2, "coins")
    assert await harness.coins("ann") == (0, 4)
    await redeem(harness, apple.transaction(token, transactionId="2000000002"))
    assert await harness.coins("ann") == (6, 0)
    await harness.hold("use-again", "ann", item="hammer")


async def test_notifications_come_to_the_same_in_every_order(harness, apple):
    for number, order in enumerate([*permutations(range(2)), *permutations(range(3))]):
        who, which = f"p{number}", {"transactionId": str(number)}
        token = await token_of(harness, who)
        sent = [
            apple.notification("ONE_TIME_CHARGE", apple.transaction(token, **which)),
            apple.refund(token, **which),
            apple.notification("REFUND_REVERSED", apple.transaction(token, **which)),
        ]
        for place in order * 2:
            await notify(harness, sent[place])
        assert await harness.coins(who) == (10 if 2 in order else 0, 0), order
    told = ["PURCHASE_RESTORED", "PURCHASE_REFUND", "PURCHASE", "STARTING_CHIPS"]
    assert kinds(await harness.history("p2")) == told


async def test_a_refund_that_comes_first_voids_the_receipt(harness, apple):
    token = await token_of(harness)
    bought = apple.transaction(token)
    await notify(harness, apple.refund(token))
    with refused("INVALID_RECEIPT", "refunded"):
        await redeem(harness, bought)
    assert await harness.coins("ann") == (0, 0)


async def test_a_purchase_without_a_token_is_credited_once_to_its_first_redeemer(harness, apple):
    signed = apple.transaction(None)
    assert await notify(harness, apple.notification("ONE_TIME_CHARGE", signed)) == "ignored"
    assert not (await redeem(harness, signed)).already_credited
    assert (await redeem(harness, signed)).already_credited
    with refused("INVALID_RECEIPT", "not made for this account"):
        await redeem(harness, signed, "bob")
    assert (await harness.coins("ann"), await harness.coins("bob")) == ((10, 0), (0, 0))
    assert await notify(harness, apple.refund(None)) == "applied"
    assert await harness.coins("ann") == (0, 0)


async def test_a_refund_holds_for_a_purchase_that_nobody_has_redeemed(harness, apple):
    signed = apple.transaction(None)
    await notify(harness, apple.refund(None, revocationPercentage=50_000))
    with refused("INVALID_RECEIPT", "refunded"):
        await redeem(harness, signed, "bob")
    await notify(harness, apple.notification("REFUND_REVERSED", signed))
    assert (await redeem(harness, signed)).balance.coins == 10


async def test_a_prorated_refund_takes_back_its_share(harness, apple):
    token = await token_of(harness)
    await redeem(harness, apple.transaction(token))
    await notify(harness, apple.refund(token, revocationPercentage=67_932))
    assert await harness.coins("ann") == (4, 0)


async def test_a_false_or_idle_notification_changes_nothing(harness, apple):
    token = await token_of(harness)
    bought = apple.transaction(token)
    await redeem(harness, bought)
    for body in (
        FakeApple().refund(token),
        apple.notification("REFUND", FakeApple().transaction(token)),
        apple.notification("REFUND", bought, appAppleId=1),
    ):
        with refused("INVALID_RECEIPT"):
            await notify(harness, body)
    for body in (b"", b"\xff", b"[]", b'{"signedPayload": 5}', b"[" * 50_000):
        with refused("INVALID_REQUEST", "signedPayload"):
            await notify(harness, body)
    for body in (
        apple.notification("TEST"),
        apple.notification("REFUND_DECLINED", bought),
        apple.refund(str(uuid4()), transactionId="7"),
    ):
        assert await notify(harness, body) == "ignored"
    assert await harness.coins("ann") == (10, 0)


async def test_the_sandbox_can_be_accepted_beside_production(open_harness, apple, tmp_path):
    both = apple.settings(tmp_path, environments=["Production", "Sandbox"])
    harness = await open_harness(app_store=both)
    token = await token_of(harness)
    await redeem(harness, apple.transaction(token))
    await redeem(harness, apple.transaction(token, environment="Sandbox"))
    assert await harness.coins("ann") == (20, 0)


async def test_a_revocation_check_that_gets_no_answer_asks_for_a_retry(open_harness, tmp_path):
    async with StubHttpServer().serving() as responder:
        responder.status = 503
        apple = FakeApple(ocsp_url=responder.url)
        harness = await open_harness(app_store=apple.settings(tmp_path, online_checks=True))
        with refused("UNAVAILABLE", "Apple"):
            await redeem(harness, apple.transaction(await token_of(harness)))
    assert (responder.requests, await harness.coins("ann")) == (1, (0, 0))


async def test_without_its_settings_the_app_store_is_off(open_harness, apple):
    harness = await open_harness()
    with refused("NOT_ENABLED", "app_store"):
        await redeem(harness, apple.transaction(await token_of(harness)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_root_can_be_pem_as_any_editor_saves_it(open_harness, apple, tmp_path, encoding):
    pem = tmp_path / "roots.pem"
    text = "".join(a.root.public_bytes(Encoding.PEM).decode() for a in (FakeApple(), apple))
    pem.write_bytes(text.replace("\n", " \r\n\r\n").encode(encoding))
    harness = await open_harness(app_store=apple.settings(tmp_path, root_certificates=[pem]))
    assert (await redeem(harness, apple.transaction(await token_of(harness)))).coins == 10


async def test_a_root_that_cannot_be_read_stops_the_start(open_harness, apple, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("<html>")
    for path, saying in ((page, "not a DER or PEM"), (tmp_path / "absent.cer", "No such file")):
        with pytest.raises(SettingsError, match=saying):
            await open_harness(app_store=apple.settings(tmp_path, root_certificates=[path]))
