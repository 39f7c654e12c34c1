import asyncio
from itertools import permutations

import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.runtime.settings import SettingsError
from tests.support.refusals import refused
from tests.wallet.bank import kinds, outcome_name, player
from tests.wallet.providers import Apple, Site, new_key


@pytest.fixture
def apple():
    return Apple()


@pytest.fixture
async def shop(open_bank, apple, database_url, tmp_path):
    return await open_bank(database_url=database_url, app_store=apple.settings(tmp_path))


async def token_of(bank, who="ann"):
    return (await bank.catalogue(who)).app_account_token


async def redeem(bank, signed, who="ann"):
    request = pb.RedeemAppStorePurchaseRequest(signed_transaction=signed)
    return await bank.store.redeem_app_store_purchase(request, player(who))


async def notify(bank, body):
    request = pb.ReceiveAppStoreNotificationRequest(body=body)
    return outcome_name(await bank.callbacks.receive_app_store_notification(request))


async def test_a_purchase_is_credited_once_and_only_to_its_buyer(shop, apple):
    token = await token_of(shop)
    signed = apple.transaction(token.upper(), productId="coins_22", quantity=2)
    await shop.balance("bob")
    with refused("INVALID_RECEIPT", "not made for this account"):
        await redeem(shop, signed, "bob")
    answers = await asyncio.gather(*(redeem(shop, signed) for _ in range(10)))
    assert sorted(answer.already_credited for answer in answers) == [False] + [True] * 9
    await shop.stack.restart("wallet")
    assert await notify(shop, apple.notification("ONE_TIME_CHARGE", signed)) == "repeated"
    with refused("INVALID_RECEIPT", "not made for this account"):
        await redeem(shop, signed, "bob")
    assert (await shop.coins("ann"), await shop.coins("bob")) == ((44, 0), (0, 0))


async def test_a_pending_refunded_foreign_or_forged_receipt_grants_nothing(shop, apple):
    token = await token_of(shop)
    impostor = Apple()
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
        ("not made for this account", apple.transaction(None)),
        ("did not sign", own_chain),
        ("did not sign", impostor.transaction(token)),
        ("did not sign", f"{header}.{richer}.{signature}"),
        ("did not sign", apple.transaction(token, signedDate=apple.now_ms + 10**10)),
        ("did not sign", "ünsigned"),
        ("at most", "x" * 70_000),
    ):
        with refused("INVALID_RECEIPT", saying):
            await redeem(shop, signed)
    assert kinds(await shop.transfers()) == ["STARTING_CHIPS"]


async def test_refunded_coins_that_were_spent_become_a_debt_that_blocks_spending(shop, apple):
    token = await token_of(shop)
    bought = apple.transaction(token)
    await redeem(shop, bought)
    await shop.buy_item("ann", "hammer", 3)
    refund = apple.refund(token)
    assert [await notify(shop, refund), await notify(shop, refund)] == ["applied", "repeated"]
    assert await shop.coins("ann") == (0, 6)
    with refused("INVALID_RECEIPT", "refunded"):
        await redeem(shop, bought)
    with refused("IN_DEBT", "owe 6"):
        await shop.buy_item("ann", "redraw")
    with refused("IN_DEBT"):
        await shop.hold("use", "ann", item="hammer")
    await shop.hold("buy-in", "ann", chips=5_000)

    await shop.adjust("ann", 2, "coins")
    assert await shop.coins("ann") == (0, 4)
    await redeem(shop, apple.transaction(token, transactionId="2000000002"))
    assert await shop.coins("ann") == (6, 0)
    await shop.hold("use-again", "ann", item="hammer")


async def test_notifications_come_to_the_same_in_every_order(shop, apple):
    for number, order in enumerate([*permutations(range(2)), *permutations(range(3))]):
        who, which = f"p{number}", {"transactionId": str(number)}
        token = await token_of(shop, who)
        sent = [
            apple.notification("ONE_TIME_CHARGE", apple.transaction(token, **which)),
            apple.refund(token, **which),
            apple.notification("REFUND_REVERSED", apple.transaction(token, **which)),
        ]
        for place in order * 2:
            await notify(shop, sent[place])
        assert await shop.coins(who) == (10 if 2 in order else 0, 0), order
    told = ["PURCHASE_RESTORED", "PURCHASE_REFUND", "PURCHASE", "STARTING_CHIPS"]
    assert kinds(await shop.history("p2")) == told


async def test_a_refund_that_comes_first_voids_the_receipt(shop, apple):
    token = await token_of(shop)
    bought = apple.transaction(token)
    await notify(shop, apple.refund(token))
    with refused("INVALID_RECEIPT", "refunded"):
        await redeem(shop, bought)
    assert await shop.coins("ann") == (0, 0)


async def test_a_prorated_refund_takes_back_its_share(shop, apple):
    token = await token_of(shop)
    await redeem(shop, apple.transaction(token))
    await notify(shop, apple.refund(token, revocationPercentage=67_932))
    assert await shop.coins("ann") == (4, 0)


async def test_a_false_or_idle_notification_changes_nothing(shop, apple):
    token = await token_of(shop)
    bought = apple.transaction(token)
    await redeem(shop, bought)
    for body in (
        Apple().refund(token),
        apple.notification("REFUND", Apple().transaction(token)),
        apple.notification("REFUND", bought, appAppleId=1),
    ):
        with refused("INVALID_RECEIPT"):
            await notify(shop, body)
    for body in (b"", b"\xff", b"[]", b'{"signedPayload": 5}', b"[" * 50_000):
        with refused("INVALID_REQUEST", "signedPayload"):
            await notify(shop, body)
    for body in (
        apple.notification("TEST"),
        apple.notification("REFUND_DECLINED", bought),
        apple.refund(None, transactionId="7"),
    ):
        assert await notify(shop, body) == "ignored"
    assert await shop.coins("ann") == (10, 0)


async def test_the_sandbox_can_be_accepted_beside_production(open_bank, apple, tmp_path):
    both = apple.settings(tmp_path, environments=["Production", "Sandbox"])
    bank = await open_bank(app_store=both)
    token = await token_of(bank)
    await redeem(bank, apple.transaction(token))
    await redeem(bank, apple.transaction(token, environment="Sandbox"))
    assert await bank.coins("ann") == (20, 0)


async def test_a_revocation_check_that_gets_no_answer_asks_for_a_retry(open_bank, tmp_path):
    async with Site().serving() as responder:
        responder.status = 503
        apple = Apple(ocsp_url=responder.url)
        bank = await open_bank(app_store=apple.settings(tmp_path, online_checks=True))
        with refused("UNAVAILABLE", "Apple"):
            await redeem(bank, apple.transaction(await token_of(bank)))
    assert (responder.requests, await bank.coins("ann")) == (1, (0, 0))


async def test_without_its_settings_the_app_store_is_off(open_bank, apple):
    bank = await open_bank()
    with refused("NOT_ENABLED", "app_store"):
        await redeem(bank, apple.transaction(await token_of(bank)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_root_can_be_pem_as_any_editor_saves_it(open_bank, apple, tmp_path, encoding):
    pem = tmp_path / "roots.pem"
    text = "".join(a.root.public_bytes(Encoding.PEM).decode() for a in (Apple(), apple))
    pem.write_bytes(text.replace("\n", " \r\n\r\n").encode(encoding))
    bank = await open_bank(app_store=apple.settings(tmp_path, root_certificates=[pem]))
    assert (await redeem(bank, apple.transaction(await token_of(bank)))).coins == 10


async def test_a_root_that_cannot_be_read_stops_the_start(open_bank, apple, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("<html>")
    for path, saying in ((page, "not a DER or PEM"), (tmp_path / "absent.cer", "No such file")):
        with pytest.raises(SettingsError, match=saying):
            await open_bank(app_store=apple.settings(tmp_path, root_certificates=[path]))
