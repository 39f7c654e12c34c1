import asyncio

from cardhall.refusals import Refused
from tests.support.refusals import refused
from tests.wallet.harness import HOUR_MS, kinds


async def test_a_wallet_opens_once_with_the_starting_chips(harness):
    assert await asyncio.gather(*(harness.chips("ann") for _ in range(10))) == [(200_000, 0)] * 10
    assert kinds(await harness.history("ann")) == ["STARTING_CHIPS"]


async def test_history_pages_newest_first_and_explains_every_balance(harness):
    for number in range(4):
        await harness.hold(f"o{number}", "ann", chips=100 + number)
        await harness.hold(f"other{number}", "bob", chips=1)
    await harness.refund("o0")
    history = await harness.history("ann", page_size=2)
    assert kinds(history) == ["REFUND", *["HOLD"] * 4, "STARTING_CHIPS"]
    in_wallet = at_tables = 0
    for entry in reversed(history):
        [change] = entry.changes
        in_wallet, at_tables = in_wallet + change.in_wallet, at_tables + change.at_tables
        assert change.wallet_balance == in_wallet
    assert await harness.chips("ann") == (in_wallet, at_tables) == (199_694, 306)


async def test_the_daily_claim_is_for_those_below_the_line_with_their_stacks_counted(harness):
    await harness.hold("o", "ann", chips=4_999)
    await harness.adjust("ann", -195_000)
    with refused("CLAIM_NOT_DUE", "You have 5,000 chips"):
        await harness.claim("ann", "r")
    await harness.adjust("ann", -1)
    assert (await harness.balance("ann")).daily_claim.due
    first = await harness.claim("ann", "r")
    assert (first.chips, first.balance.chips) == (50_000, 50_000)
    assert await harness.claim("ann", "r") == first
    with refused("REQUEST_ID_REUSED"):
        await harness.buy_coins("ann", request_id="r")


async def test_the_daily_claim_comes_once_in_a_utc_day_whatever_the_clock_does(harness):
    await harness.balance("ann")
    await harness.adjust("ann", -200_000)
    answers = await asyncio.gather(
        *(harness.claim("ann") for _ in range(10)), return_exceptions=True
    )
    assert sum(isinstance(answer, Refused) for answer in answers) == 9
    await harness.adjust("ann", -50_000)
    noon_ms = harness.world.time_ms
    for hours in (0, 11, -48):
        harness.world.time_ms = noon_ms + hours * HOUR_MS
        with refused("CLAIM_NOT_DUE", "midnight") as caught:
            await harness.claim("ann")
        assert caught.value.retry_after_ms == (12 - hours) * HOUR_MS
    harness.world.time_ms = noon_ms + 12 * HOUR_MS
    assert (await harness.claim("ann")).balance.chips == 50_000


async def test_a_bot_that_runs_low_is_refilled_through_the_ledger_and_a_person_is_not(harness):
    for who in ("bot", "ann"):
        await harness.hold(f"all-in-{who}", who, chips=200_000)
        assert await harness.chips(who) == (0, 200_000)
        await harness.refund(f"all-in-{who}")
        await harness.adjust(who, -150_000)
    assert await harness.chips("ann") == (50_000, 0)
    assert await harness.chips("bot") == (250_000, 0)
    await harness.adjust("bot", -250_000)
    assert await harness.chips("bot") == (200_000, 0)
    await harness.hold("again", "bot", chips=50_000)
    assert kinds(await harness.history("bot"))[:4] == [
        "HOLD",
        "BOT_REFILL",
        "ADJUSTMENT",
        "BOT_REFILL",
    ]


async def test_a_house_bot_is_refilled_only_so_often_in_a_day(harness):
    for _ in range(6):
        assert await harness.chips("bot") == (200_000, 0)
        await harness.adjust("bot", -200_000)
    assert await harness.chips("bot") == (0, 0)
    harness.world.time_ms += 86_400_000
    assert await harness.chips("bot") == (200_000, 0)
