"""Faults that the simulator found across services, each cut down to its cause."""

from cardhall.audit.hands.verifying import verify_all
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_source import open_offline_source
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
