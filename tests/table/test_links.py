import asyncio

from cardhall.table.viewers.gateway_links import GatewayLink, GatewayLinks
from tests.support.waiting import simulated


@simulated
async def test_a_link_is_lost_by_the_gateways_silence_and_not_by_the_tables_own_stall():
    links, link = GatewayLinks(), GatewayLink()
    links.open[link] = None

    await asyncio.sleep(10)  # the table service does not look meanwhile
    links.end_lost()
    assert (link.ended, links.any_heard()) == (False, False)

    link.note_heartbeat()
    ended = []
    for _ in range(8):
        await asyncio.sleep(0.4)
        links.end_lost()
        ended.append(link.ended)
    assert ended == [False] * 7 + [True]
