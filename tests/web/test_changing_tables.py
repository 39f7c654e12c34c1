import pytest
from playwright.async_api import expect

from cardhall.client import connect

pytestmark = [pytest.mark.browser, pytest.mark.processes]


async def test_a_player_left_alone_joins_another_with_the_same_stack(visit, stack):
    kit = await visit("Kit")
    await kit.choose("Rummy", "Corner")
    await kit.dialog.get_by_role("spinbutton").fill("7000")
    await kit.dialog.get_by_role("checkbox", name="bots").uncheck()
    await kit.press("Sit down")
    await kit.sees("Waiting for players")

    # A bot cannot join Kit, so it opens a second table, where it leaves Lev alone.
    async with connect(stack.grpc) as bot, connect(stack.grpc) as lev:
        await bot.sign_in("Opener", bot=True)
        await lev.sign_in("Lev")
        opened = await bot.sit(room="rummy-corner")
        table = await lev.sit(table_id=opened.id, allow_bots=True)
        await opened.leave()

        await kit.page.wait_for_url(f"**/#/table/{table.id}")
        await expect(kit.page.locator(".chairs")).to_contain_text("Lev")
        assert sorted(seating.stack for seating in table.view.seatings) == [7_000, 10_000]
