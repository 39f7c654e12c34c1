from cardhall.sim.virtual import VirtualStack, VirtualWorld
from tests.support.players import Players
from tests.support.waiting import simulated, until
from tests.wallet.harness import WalletHarness, kinds


async def settled_totals(harness):
    """The totals by asset, once nothing is left at any table."""

    async def totals():
        status = await harness.status()
        assert not status.parked_facts
        if not any(total.stakes or total.escrows for total in status.totals):
            return {total.asset: total for total in status.totals}
        return None

    found = await until(totals, every_s=0.5)
    await harness.check_ledger()
    return found


@simulated
async def test_chips_played_at_real_tables_all_come_back_less_the_rake(tmp_path):
    async with VirtualStack(tmp_path, VirtualWorld(1)) as stack, Players(stack) as players:
        harness = WalletHarness(stack)
        await players.play("rummy-novice", bots=3, hands=2)
        chips = (await settled_totals(harness))["chips"]
        assert chips.players + chips.house == 600_000
        assert chips.house > 0
        assert kinds(await harness.transfers()).count("SETTLEMENT") >= 2


@simulated
async def test_items_used_at_a_real_table_go_back_to_the_issuer(tmp_path):
    stack = VirtualStack(tmp_path, VirtualWorld(1), settings={"wallet": {"test_store": True}})
    async with stack, Players(stack) as players:
        harness = WalletHarness(stack)
        await players.play("trail-arcade", bots=1, hands=2, items=True)
        await settled_totals(harness)
        made = kinds(await harness.transfers())
        assert made.count("ITEM_USE") == made.count("HOLD") - made.count("REFUND") > 0
        assert "SETTLEMENT" not in made
