import asyncio
from collections import Counter
from urllib.parse import quote, quote_plus

import pytest

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.wallet.providers import admob
from cardhall.wallet.settings import Rewarded
from tests.support.refusals import refused
from tests.support.waiting import simulated, until
from tests.wallet.fake_providers import AD_UNIT, FakeAdMob, new_key, offer_wall_callback
from tests.wallet.harness import HOUR_MS, outcome_name


@pytest.fixture
async def google():
    async with FakeAdMob().serving() as google:
        yield google


@pytest.fixture
async def ads(open_harness, database_url, google):
    rewarded = {"unit_id": AD_UNIT, "keys_url": google.url}
    settings = {"rewarded": rewarded, "offer_wall": {"unit_id": "wall"}, "daily_coins_max": 8}
    harness = await open_harness(database_url=database_url, ads=settings)
    await harness.placements("ann")
    return harness


async def from_admob(harness, query):
    request = pb.ReceiveAdMobRewardRequest(query=query.encode())
    return outcome_name(await harness.callbacks.receive_ad_mob_reward(request))


async def from_wall(harness, query):
    request = pb.ReceiveOfferWallRewardRequest(query=query.encode())
    return outcome_name(await harness.callbacks.receive_offer_wall_reward(request))


def task(harness, user_id="ann", **fields):
    return offer_wall_callback(harness.env.secrets.get("offer-wall-secret"), user_id, **fields)


async def test_one_callback_delivered_100_times_at_once_pays_once(ads, google):
    for send, query in ((from_admob, google.callback("ann")), (from_wall, task(ads))):
        outcomes = await asyncio.gather(*(send(ads, query) for _ in range(100)))
        assert Counter(outcomes) == {"applied": 1, "repeated": 99}
    assert (await ads.coins("ann"), google.requests) == ((7, 0), 1)
    assert ads.metric("callbacks_total", provider="admob", outcome="repeated") == 99


async def test_a_forged_signature_grants_nothing(ads, google):
    genuine, signed = google.callback("ann"), task(ads)
    for query in (
        google.callback("ann", key=new_key()),
        genuine.replace("reward_amount=2", "reward_amount=8"),
        genuine.replace(f"key_id={google.key_id}", "key_id=1"),
        genuine.partition("&signature")[0],
        genuine.partition("&signature")[0] + f"&signature=a&key_id={google.key_id}",
        genuine + "&reward_amount=8",
        "",
    ):
        with refused("INVALID_RECEIPT", "signature"):
            await from_admob(ads, query)
    for query in (
        offer_wall_callback("a guess", "ann"),
        signed.replace("coins=5", "coins=8"),
        signed.partition("&signature")[0],
        signed + "&coins=8",
        signed[:-1] + "é",
        "",
    ):
        with refused("INVALID_RECEIPT", "signature"):
            await from_wall(ads, query)
    assert (await ads.coins("ann"), google.requests) == ((0, 0), 1)


async def test_a_genuine_callback_for_another_publisher_or_for_nobody_pays_nothing(ads, google):
    assert await from_admob(ads, google.callback("ann", ad_unit="9999")) == "ignored"
    assert await from_admob(ads, google.callback("")) == "ignored"
    smuggled = google.callback("ann", ad_unit="9999", custom_data="x&ad_unit=2222")
    with refused("INVALID_REQUEST", "'ad_unit' twice"):
        await from_admob(ads, smuggled)
    with refused("NOT_FOUND", "no wallet"):
        await from_admob(ads, google.callback("typo"))
    assert await ads.coins("ann") == (0, 0)
    assert await from_admob(ads, google.callback("ann", custom_data='{"run": "é+1"}')) == "applied"


async def test_a_signed_but_malformed_reward_names_the_field(ads):
    for coins in (0, -3, "2.5", "", "٣", "9" * 30):
        with refused("INVALID_REQUEST", "coins"):
            await from_wall(ads, task(ads, coins=coins))
    for transaction_id in ("", "a\0b", "x" * 201):
        with refused("INVALID_REQUEST", "transaction_id"):
            await from_wall(ads, task(ads, transaction_id=transaction_id))
    assert await ads.coins("ann") == (0, 0)


async def test_rewards_share_a_daily_cap_and_a_capped_one_never_pays_later(ads, google):
    await from_admob(ads, google.callback("ann"))
    assert (await ads.placements("ann")).reward_coins_left_today == 6
    tasks = [task(ads, transaction_id=f"task-{number}") for number in range(4)]
    outcomes = await asyncio.gather(*(from_wall(ads, query) for query in tasks))
    assert Counter(outcomes) == {"applied": 2, "capped": 2}
    assert await ads.coins("ann") == (8, 0)
    assert (await ads.placements("ann")).reward_coins_left_today == 0

    ads.world.time_ms += 12 * HOUR_MS
    assert [await from_wall(ads, query) for query in tasks] == ["repeated"] * 4
    assert await from_wall(ads, task(ads, transaction_id="tomorrow")) == "applied"
    assert await ads.coins("ann") == (13, 0)


async def test_admobs_keys_are_fetched_again_when_they_rotate_or_age(ads, google, monkeypatch):
    monkeypatch.setattr(admob, "FETCH_PAUSE_S", 0)
    monkeypatch.setattr(admob, "RETRY_PAUSE_S", 0)
    assert await from_admob(ads, google.callback("")) == "ignored"
    google.rotate()
    keys = google.body
    for google.status, google.body in (
        (503, keys),
        (200, b"<html>"),
        (200, b'{"keys": [1]}'),
        (200, keys + b" " * 2**20),
    ):
        with refused("UNAVAILABLE", "AdMob"):
            await from_admob(ads, google.callback("ann"))
    google.body = keys
    assert await from_admob(ads, google.callback("ann")) == "applied"
    google.rotate()
    assert await from_admob(ads, google.callback("ann", transaction_id="b")) == "applied"

    by_a_retired_key = google.callback("ann", transaction_id="c")
    google.rotate()
    monkeypatch.setattr(admob, "KEYS_KEPT_S", 0)
    with refused("INVALID_RECEIPT"):
        await from_admob(ads, by_a_retired_key)


async def test_rewards_are_off_until_their_placements_are_set(open_harness, google):
    harness = await open_harness()
    with refused("NOT_ENABLED", "ads.rewarded"):
        await from_admob(harness, google.callback("ann"))
    with refused("NOT_ENABLED", "ads.offer_wall"):
        await from_wall(harness, offer_wall_callback("", "ann"))


@pytest.mark.parametrize("quote_via", [quote_plus, quote, lambda text, *_: quote(text, safe="+")])
async def test_admob_may_send_a_space_as_a_plus(ads, google, quote_via):
    query = google.callback("ann", quote_via=quote_via, reward_item="Gold Coins", custom_data="1+1")
    assert [await from_admob(ads, query), await from_admob(ads, query)] == ["applied", "repeated"]


async def test_admobs_keys_are_fetched_at_start_and_again_after_a_failure(open_harness, google):
    google.status = 503
    harness = await open_harness(ads={"rewarded": {"unit_id": AD_UNIT, "keys_url": google.url}})
    await harness.placements("ann")
    await until(lambda: google.requests, timeout_s=5)
    with refused("UNAVAILABLE", "AdMob"):
        await from_admob(harness, google.callback("ann"))
    google.status, failed = 200, google.requests
    await until(lambda: google.requests > failed, timeout_s=5)
    assert await from_admob(harness, google.callback("ann")) == "applied"


@simulated
async def test_admobs_retries_outlast_a_failed_fetch_and_keys_are_kept_for_a_day(monkeypatch):
    google, answering = FakeAdMob(), False

    async def fetch_keys(*_):
        return {google.key_id: google.key.public_key()} if answering else {}

    monkeypatch.setattr(admob, "_fetch_keys", fetch_keys)
    verifier = admob.AdMob(Rewarded(unit_id=AD_UNIT, keys_url="http://127.0.0.1:1/"))
    query = google.callback("ann", reward_item="coins").encode()
    with refused("UNAVAILABLE"):
        await verifier.reward(query)
    answering = True
    await asyncio.sleep(1)
    assert await verifier.reward(query)
    answering = False
    await asyncio.sleep(24 * 3600 - 1)
    assert await verifier.reward(query)
    await asyncio.sleep(2)
    with refused("UNAVAILABLE"):
        await verifier.reward(query)
