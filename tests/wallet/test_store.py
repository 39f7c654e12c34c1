import asyncio
import re
from pathlib import Path

import pytest

from cardhall.refusals import Refused
from cardhall.runtime.settings import SettingsError, load_settings
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.wallet.settings import Settings
from tests.support.refusals import refused
from tests.support.waiting import simulated
from tests.wallet.harness import WalletHarness


async def test_the_default_store_has_five_tiers_two_items_and_nothing_for_free(open_harness):
    harness = await open_harness()
    catalogue = await harness.catalogue("ann")
    assert [(tier.coins, tier.price_usd_cents) for tier in catalogue.tiers] == [
        (10, 600),
        (22, 1_200),
        (60, 3_000),
        (140, 6_800),
        (280, 12_800),
    ]
    assert {item.id: item.price_coins for item in catalogue.items} == {"redraw": 1, "hammer": 2}
    assert not any([catalogue.test_store, catalogue.test_store_label, catalogue.app_store])
    with refused("NOT_ENABLED", "test_store"):
        await harness.buy_coins("ann")
    assert [field.name for field, _ in (await harness.placements("ann")).ListFields()] == [
        "reward_user_id"
    ]


async def test_the_test_store_is_labelled_in_the_catalogue_and_in_history(harness):
    assert "Test store" in (await harness.catalogue("ann")).test_store_label
    first = await harness.buy_coins("ann", "coins_22", "r")
    assert await harness.buy_coins("ann", "coins_22", "r") == first
    assert await harness.coins("ann") == (22, 0)
    assert (await harness.history("ann"))[0].description == "Test store, no money paid: coins_22"
    assert (await harness.buy_coins("bob", "coins_10", "r")).balance.coins == 10


async def test_items_cost_coins_and_a_retry_buys_no_more(harness):
    await harness.buy_coins("ann")
    first = await harness.buy_item("ann", "hammer", 3, "r")
    await harness.buy_item("ann", "redraw")
    assert await harness.buy_item("ann", "hammer", 3, "r") == first
    assert first.coins_spent == 6
    assert await harness.items("ann") == {"hammer": 3, "redraw": 1}
    assert (await harness.coins("ann"), await harness.chips("ann")) == ((3, 0), (200_000, 0))


async def test_concurrent_purchases_spend_no_more_coins_than_there_are(harness):
    await harness.buy_coins("ann")
    tries = (harness.buy_item("ann", "hammer") for _ in range(20))
    answers = await asyncio.gather(*tries, return_exceptions=True)
    assert sum(isinstance(answer, Refused) for answer in answers) == 15
    assert (await harness.items("ann"), await harness.coins("ann")) == ({"hammer": 5}, (0, 0))


async def test_a_purchase_that_cannot_be_made_says_why(harness):
    await harness.buy_coins("ann")
    with refused("NOT_FOUND", "It has: redraw, hammer"):
        await harness.buy_item("ann", "sword")
    with refused("NOT_FOUND", "coins_280"):
        await harness.buy_coins("ann", "chips_1000")
    with refused("INSUFFICIENT_FUNDS", "takes 12 coins, and the wallet holds 10"):
        await harness.buy_item("ann", "hammer", 6)
    for number in (-1, 101):
        with refused("INVALID_REQUEST", "between 1 and 100"):
            await harness.buy_item("ann", "redraw", number)
    assert await harness.coins("ann") == (10, 0)


async def test_the_catalogue_and_the_placements_come_from_settings(open_harness):
    harness = await open_harness(
        test_store=True,
        tiers=[{"product_id": "com.example.bag", "coins": 7, "price_usd_cents": 99}],
        items=[{"id": "hammer", "title": "Mallet", "price_coins": 7}],
        ads={"banner": {"unit_id": "top"}, "interstitial": {"unit_id": "full", "every_runs": 5}},
    )
    await harness.buy_coins("ann", "com.example.bag")
    assert (await harness.buy_item("ann", "hammer")).balance.coins == 0
    ads = await harness.placements("ann")
    assert (ads.banner.unit_id, ads.interstitial.unit_id) == ("top", "full")
    assert (ads.interstitial.every_runs, ads.interstitial.interval_min_ms) == (5, 120_000)
    assert not ads.HasField("offer_wall")


APP = {"bundle_id": "b", "root_certificates": ["root.cer"]}


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ({"starting_chips": -1}, "starting_chips"),
        ({"items": [{"id": "a", "title": "A", "price_coins": 1}] * 2}, "a is listed more than"),
        ({"items": [{"id": "a", "title": "A", "price_coins": 0}]}, "items.0.price_coins"),
        ({"ads": {"baner": {"unit_id": "x"}}}, "ads.baner"),
        ({"ads": {"rewarded": {"unit_id": "x", "keys_url": "http://keys.invalid/"}}}, "https://"),
        ({"ads": {"rewarded": {"unit_id": "x", "keys_url": "https://x:port/"}}}, "keys_url"),
        ({"app_store": APP}, "needs app_apple_id"),
        # Apple's library checks no signature in this environment.
        ({"app_store": APP | {"environments": ["Xcode"]}}, "'Production' or 'Sandbox'"),
    ],
)
def test_a_bad_setting_is_named(settings, saying):
    with pytest.raises(SettingsError, match=saying):
        load_settings(Settings, "wallet", overrides=settings)


def test_the_settings_in_the_manual_load(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "store.md").read_text()
    file = tmp_path / "cardhall.toml"
    file.write_text("\n".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)))
    settings = load_settings(Settings, "wallet", file)
    assert settings.item("hammer").price_coins == 3
    assert settings.app_store.environments == ("Production", "Sandbox")
    assert settings.ads.offer_wall.unit_id == "main"


def test_a_variable_changes_one_key_of_a_table_and_keeps_the_others(tmp_path, monkeypatch):
    file = tmp_path / "cardhall.toml"
    file.write_text('[wallet.ads]\ninterstitial = { unit_id = "full" }\ndaily_coins_max = 9')
    monkeypatch.setenv("CARDHALL_ADS__INTERSTITIAL__EVERY_RUNS", "5")
    ads = load_settings(Settings, "wallet", file).ads
    assert (ads.interstitial.unit_id, ads.interstitial.every_runs) == ("full", 5)
    assert ads.daily_coins_max == 9


@simulated
async def test_one_account_cannot_fill_the_ledger_with_purchases(tmp_path):
    settings = {"wallet": {"test_store": True}}
    async with VirtualStack(
        tmp_path, VirtualWorld(1), services=["wallet"], settings=settings
    ) as stack:
        harness = WalletHarness(stack)
        first = await harness.buy_coins("ann", "coins_280", "first")
        for _ in range(299):
            await harness.buy_coins("ann")
            await harness.buy_item("ann", "redraw")
        await harness.buy_item("ann", "redraw")
        with refused("RATE_LIMITED", "store purchases"):
            await harness.buy_coins("ann")
        with refused("RATE_LIMITED", "store purchases"):
            await harness.buy_item("ann", "redraw")
        assert await harness.buy_coins("ann", "coins_280", "first") == first
        await harness.buy_coins("bob")
