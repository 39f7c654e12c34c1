import pytest
from playwright.async_api import expect

from cardhall.chaos.proxies import CLIENTS, ProxyNetwork
from tests.web.test_trail_page import LAY, lay

pytestmark = [pytest.mark.browser, pytest.mark.processes]


async def test_the_page_replaces_connections_that_have_gone_silent(visit, stack):
    async with ProxyNetwork() as network:
        ana = await visit()
        await ana.page.goto(f"http://{network.proxy('gateway', stack.web.removeprefix('http://'))}")
        await ana.sign_in("Ana")
        await ana.choose("Suit Trail", "Arcade")
        await expect(ana.button(LAY)).to_have_count(4)

        network.strand(CLIENTS)
        attempts = []
        ana.page.on("request", lambda request: attempts.append(request.url.rpartition("/")[2]))
        async with ana.page.expect_response("**/Watch"):
            pass
        assert attempts.count("Watch") == 1  # none was spent on an idle connection that is dead
        await lay(ana)
        await ana.page.close()
