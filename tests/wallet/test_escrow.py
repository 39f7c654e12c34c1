import asyncio

from cardhall.refusals import Refused
from cardhall.stack.in_process import InProcessStack
from tests.support.refusals import refused
from tests.wallet.bank import Bank, kinds


async def count_held(holds):
    answers = await asyncio.gather(*holds, return_exceptions=True)
    assert all(isinstance(answer, Refused) and not answer.uncertain for answer in answers if answer)
    return answers.count(None)


async def test_concurrent_spends_never_overdraw_or_lose_an_update(bank):
    assert await count_held(bank.hold(f"o{n}", "ann", chips=15_000) for n in range(30)) == 13
    assert await bank.chips("ann") == (5_000, 195_000)


async def test_two_processes_on_one_database_never_overdraw(open_bank, postgres, tmp_path):
    settings = {"database_url": postgres.new_database()}
    one = await open_bank(**settings)
    stack = InProcessStack(tmp_path, one.world, services=["wallet"], settings={"wallet": settings})
    async with stack:
        both = one, Bank(stack)
        holds = (both[n % 2].hold(f"o{n}", "ann", chips=15_000) for n in range(30))
        assert await count_held(holds) == 13
        await asyncio.gather(*(bank.refund(f"o{n}") for n in range(30) for bank in both))
    assert await one.chips("ann") == (200_000, 0)


async def test_holds_and_refunds_happen_once_however_often_they_arrive(bank):
    await asyncio.gather(*(bank.hold("o", "ann", chips=700) for _ in range(5)))
    assert await bank.chips("ann") == (199_300, 700)
    await asyncio.gather(*(bank.refund("o") for _ in range(5)))
    await bank.stack.restart("wallet")
    await bank.hold("o", "ann", chips=700)
    assert await bank.chips("ann") == (200_000, 0)
    assert kinds(await bank.transfers()) == ["STARTING_CHIPS", "HOLD", "REFUND"]


async def test_a_refusal_stands_even_when_the_chips_are_there_later(bank):
    with refused("INSUFFICIENT_FUNDS", "takes 300,000 chips") as first:
        await bank.hold("o", "ann", chips=300_000)
    await bank.adjust("ann", 1_000_000)
    await bank.refund("o")
    await bank.stack.restart("wallet")
    with refused("INSUFFICIENT_FUNDS") as again:
        await bank.hold("o", "ann", chips=300_000)
    assert again.value.message == first.value.message
    assert await bank.chips("ann") == (1_200_000, 0)


async def test_a_refund_that_arrives_before_its_hold_makes_the_hold_fail(bank):
    await bank.refund("o")
    await bank.refund("o")
    with refused("INVALID_REQUEST", "withdrawn"):
        await bank.hold("o", "ann", chips=700)
    assert await bank.chips("ann") == (200_000, 0)


async def test_an_offer_id_serves_one_offer(bank):
    await bank.hold("o", "ann", chips=700)
    for who, value in (("ann", {"chips": 701}), ("bob", {"chips": 700}), ("ann", {"item": "x"})):
        with refused("REQUEST_ID_REUSED"):
            await bank.hold("o", who, **value)


async def test_a_malformed_hold_changes_nothing(bank):
    for offer_id, who, value in (
        ("", "ann", {"chips": 1}),
        ("o" * 65, "ann", {"chips": 1}),
        ("o", "", {"chips": 1}),
        ("o", "ann", {}),
        ("o", "ann", {"chips": 0}),
        ("o", "ann", {"chips": -5}),
    ):
        with refused("INVALID_REQUEST"):
            await bank.hold(offer_id, who, **value)
    assert await bank.transfers() == []
    with refused("INSUFFICIENT_FUNDS"):
        await bank.hold("o", "ann", chips=2**63 - 1)


async def test_an_item_is_held_only_if_owned_and_a_refund_returns_it(bank):
    await bank.buy_coins("ann")
    await bank.buy_item("ann", "hammer")
    await bank.hold("first", "ann", item="hammer")
    assert (await bank.items("ann"), await bank.chips("ann")) == ({}, (200_000, 0))
    with refused("INSUFFICIENT_FUNDS", "hammer"):
        await bank.hold("second", "ann", item="hammer")
    await bank.refund("first")
    assert await bank.items("ann") == {"hammer": 1}
