"""Faults that the simulator found across services, each cut down to its cause."""

import asyncio

from cardhall.audit.hands.verifying import verify_all
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_source import open_offline_source
from tests.client.helpers import FaultyChannel
from tests.support.players import Players
from tests.support.waiting import simulated, until


@simulated
async def test_a_receipt_that_begins_after_a_resume_verifies(tmp_path):
    async with VirtualStack(tmp_path, VirtualWorld(1)) as stack, Players(stack) as players:
        phone = await players.person("Asha")
        await anext((await phone.sit(room="trail-arcade")).turns())
        await phone.close()
        await stack.restart("table")
        tablet = players.client()
        await tablet.resume(phone.session.refresh_token)
        (run,) = await tablet.rejoin()
        await run.leave()
        await until(lambda: tablet.receipts[0].HasField("seal"))

        async with open_offline_source(tmp_path, world=stack.world) as source:
            report = await verify_all(source, receipts=[*phone.receipts, *tablet.receipts])

    assert (report.verified, report.receipts, report.failures) == (1, 2, [])


class SlowToLeave(FaultyChannel):
    """Holds a Leave back, and lets other requests pass it."""

    def __init__(self, channel):
        super().__init__(channel)
        self.holding = True

    async def _tap(self, requests):
        held = None
        async for request in requests:
            if request.command.HasField("leave") and self.holding:
                held = request
                continue
            yield request
            if held and request.command.HasField("reveal_entropy"):
                self.holding = False
                yield held


@simulated
async def test_a_receipt_holds_a_leave_that_was_sent_before_its_hand_and_lands_in_it(tmp_path):
    async with VirtualStack(tmp_path, VirtualWorld(1)) as stack, Players(stack) as players:
        asha = await players.person("Asha", channel=SlowToLeave(stack.channel()))
        table = await asha.sit(room="rummy-novice")
        leaving = asyncio.create_task(table.leave())
        await (await players.person("Ben")).sit(room="rummy-novice")
        await leaving
        await until(lambda: asha.receipts and not table.seating)
        await asha.fetch_seals()

        async with open_offline_source(tmp_path, world=stack.world) as source:
            report = await verify_all(source, receipts=asha.receipts)

    (receipt,) = asha.receipts
    assert any(sent.command.HasField("leave") for sent in receipt.commands)
    assert (report.verified, report.receipts, report.failures) == (1, 1, [])
