"""Apple's OCSP responder, when it answers, fails or hangs."""

import asyncio

import pytest
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import ocsp
from structlog.testing import capture_logs

from cardhall.refusals import Reason, Refused
from cardhall.wallet.providers import app_store
from tests.support.refusals import refused
from tests.support.waiting import until
from tests.wallet.fake_providers import FakeApple, FakeOcspResponder
from tests.wallet.test_app_store import notify, redeem, token_of


def failure(status):
    return ocsp.OCSPResponseBuilder.build_unsuccessful(status).public_bytes(Encoding.DER)


TRY_LATER = failure(ocsp.OCSPResponseStatus.TRY_LATER)


@pytest.fixture
async def responder():
    async with FakeOcspResponder().serving() as responder:
        responder.apple = FakeApple(ocsp_url=responder.url)
        yield responder


@pytest.fixture
async def harness(open_harness, responder, tmp_path):
    return await open_harness(app_store=responder.apple.settings(tmp_path, online_checks=True))


@pytest.fixture
async def signed(harness, responder):
    return responder.apple.transaction(await token_of(harness))


@pytest.mark.parametrize(
    "body",
    [TRY_LATER, failure(ocsp.OCSPResponseStatus.INTERNAL_ERROR), b"<html>"],
    ids=["tryLater", "internalError", "a page"],
)
async def test_an_answer_without_a_verdict_asks_for_a_retry(harness, responder, signed, body):
    responder.body = body
    with refused("UNAVAILABLE", "Apple"):
        await redeem(harness, signed)
    assert await harness.coins("ann") == (0, 0)


async def test_a_revoked_certificate_signs_nothing(harness, responder, signed):
    responder.verdict = ocsp.OCSPCertStatus.REVOKED
    with refused("INVALID_RECEIPT", "did not sign"):
        await redeem(harness, signed)


async def test_apple_is_asked_once_about_a_certificate_whatever_comes_with_it(harness, responder):
    apple, token = responder.apple, await token_of(harness)
    for number in range(5):
        apple.chain[2] = FakeApple().root if number else apple.root
        await redeem(harness, apple.transaction(token, transactionId=str(number)))
    assert (responder.requests, await harness.coins("ann")) == (2, (50, 0))


async def test_a_hung_responder_holds_up_nothing_else(harness, responder, signed, monkeypatch):
    monkeypatch.setattr(app_store, "VERIFY_TIMEOUT_S", 1, raising=False)
    await harness.stack.restart("wallet")
    responder.answering.clear()
    calls = asyncio.gather(*(redeem(harness, signed) for _ in range(40)), return_exceptions=True)
    try:
        await until(lambda: responder.requests)
        async with asyncio.timeout(10):
            await harness.adjust("ann", 5)
            await asyncio.to_thread(int)  # asyncio's own pool, which resolves host names
            answers = await asyncio.shield(calls)
    finally:
        responder.answering.set()
    assert {answer.reason for answer in answers} == {Reason.REASON_UNAVAILABLE}
    assert (await redeem(harness, signed)).coins == 10


async def test_refused_notifications_are_counted_and_logged(harness, responder):
    responder.body = TRY_LATER
    with capture_logs() as lines:
        for sender in (responder.apple, *[FakeApple()] * 3):
            with pytest.raises(Refused):
                await notify(harness, sender.notification("TEST"))
    logged = [line["cause"] for line in lines if line["event"] == "refused a callback"]
    assert logged == ["unavailable", "invalid"]
    counts = [
        harness.metric("callbacks_refused_total", provider="app_store", cause=cause)
        for cause in logged
    ]
    assert counts == [1, 3]
