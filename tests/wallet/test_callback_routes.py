import asyncio
from collections import Counter

import httpx

from tests.wallet.fake_providers import AD_UNIT, FakeAdMob, FakeApple, offer_wall_callback


async def test_providers_reach_the_wallet_through_the_gateway(open_harness, tmp_path):
    apple = FakeApple()
    async with FakeAdMob().serving() as google:
        rewarded = {"unit_id": AD_UNIT, "keys_url": google.url}
        harness = await open_harness(
            services=["wallet", "gateway"],
            others={"gateway": {"http_listen": "127.0.0.1:0"}},
            app_store=apple.settings(tmp_path),
            ads={"rewarded": rewarded, "offer_wall": {"unit_id": "wall"}},
        )
        token = (await harness.catalogue("ann")).app_account_token
        charge = apple.notification("ONE_TIME_CHARGE", apple.transaction(token))
        task = offer_wall_callback(harness.env.secrets.get("offer-wall-secret"), "ann")
        gateway = harness.stack.running["gateway"]
        async with (
            gateway.app.extra_listeners(gateway.server) as port,
            httpx.AsyncClient(
                base_url=f"http://127.0.0.1:{port}/callbacks/", trust_env=False, timeout=60
            ) as http,
        ):

            async def send(path, body=None):
                response = await http.request("POST" if body else "GET", path, content=body)
                return response.status_code, response.text.strip()

            answers = await asyncio.gather(*(send("app-store", charge) for _ in range(100)))
            assert Counter(answers) == {(200, "applied"): 1, (200, "repeated"): 99}
            assert await send(f"admob?{google.callback('ann')}") == (200, "applied")
            status, sentence = await send(f"offer-wall?{offer_wall_callback('a guess', 'ann')}")
            assert (status, "signature" in sentence) == (400, True)

            await harness.stack.kill("wallet")
            assert (await send(f"offer-wall?{task}"))[0] == 503
            await harness.stack.start("wallet")
            assert await send(f"offer-wall?{task}") == (200, "applied")
    assert await harness.coins("ann") == (17, 0)
