import asyncio

from cardhall.refusals import Refused
from tests.support.refusals import refused
from tests.wallet.bank import HOUR_MS, kinds


async def test_a_wallet_opens_once_with_the_starting_chips(bank):
    assert await asyncio.gather(*(bank.chips("ann") for _ in range(10))) == [(200_000, 0)] * 10
    assert kinds(await bank.history("ann")) == ["STARTING_CHIPS"]


async def test_history_pages_newest_first_and_explains_every_balance(bank):
    for number in range(4):
        await bank.hold(f"o{number}", "ann", chips=100 + number)
        await bank.hold(f"other{number}", "bob", chips=1)
    await bank.refund("o0")
    history = await bank.history("ann", page_size=2)
    assert kinds(history) == ["REFUND", *["HOLD"] * 4, "STARTING_CHIPS"]
    in_wallet = at_tables = 0
    for entry in reversed(history):
        [change] = entry.changes
        in_wallet, at_tables = in_wallet + change.in_wallet, at_tables + change.at_tables
        assert change.wallet_balance == in_wallet
    assert await bank.chips("ann") == (in_wallet, at_tables) == (199_694, 306)


async def test_the_daily_claim_is_for_those_below_the_line_with_their_stacks_counted(bank):
    await bank.hold("o", "ann", chips=4_999)
    await bank.adjust("ann", -195_000)
    with refused("CLAIM_NOT_DUE", "You have 5,000 chips"):
        await bank.claim("ann", "r")
    await bank.adjust("ann", -1)
    assert (await bank.balance("ann")).daily_claim.due
    first = await bank.claim("ann", "r")
    assert (first.chips, first.balance.chips) == (50_000, 50_000)
    assert await bank.claim("ann", "r") == first
    with refused("REQUEST_ID_REUSED"):
        await bank.buy_coins("ann", request_id="r")


async def test_the_daily_claim_comes_once_in_a_utc_day_whatever_the_clock_does(bank):
    await bank.balance("ann")
    await bank.adjust("ann", -200_000)
    answers = await asyncio.gather(*(bank.claim("ann") for _ in range(10)), return_exceptions=True)
    assert sum(isinstance(answer, Refused) for answer in answers) == 9
    await bank.adjust("ann", -50_000)
    noon_ms = bank.world.time_ms
    for hours in (0, 11, -48):
        bank.world.time_ms = noon_ms + hours * HOUR_MS
        with refused("CLAIM_NOT_DUE", "midnight") as caught:
            await bank.claim("ann")
        assert caught.value.retry_after_ms == (12 - hours) * HOUR_MS
    bank.world.time_ms = noon_ms + 12 * HOUR_MS
    assert (await bank.claim("ann")).balance.chips == 50_000


async def test_a_bot_that_runs_low_is_refilled_through_the_ledger_and_a_person_is_not(bank):
    for who in ("bot", "ann"):
        await bank.hold(f"all-in-{who}", who, chips=200_000)
        assert await bank.chips(who) == (0, 200_000)
        await bank.refund(f"all-in-{who}")
        await bank.adjust(who, -150_000)
    assert await bank.chips("ann") == (50_000, 0)
    assert await bank.chips("bot") == (250_000, 0)
    await bank.adjust("bot", -250_000)
    await bank.hold("again", "bot", chips=50_000)
    assert kinds(await bank.history("bot"))[:4] == [
        "HOLD",
        "BOT_REFILL",
        "ADJUSTMENT",
        "BOT_REFILL",
    ]
