"""What every test of a fault asks in the end."""

import ssl

import httpx
from prometheus_client.parser import text_string_to_metric_families

from cardhall.chaos.final_checks import run_final_checks
from cardhall.stack.offline_source import open_offline_source

#: One table of each game.
FEW = {"rummy-novice": 2, "thirty-spades": 3, "trail-arcade": 1}


async def nothing_was_lost(stack, load, database_url=""):
    await load.wait_for_commands()
    await load.finish()
    async with open_offline_source(stack.data, database_url) as source:
        found = await run_final_checks(source, load.acknowledged, load.clients)
    assert found.failures == []
    assert found.verified == found.hands > 0
    assert "Traceback" not in (stack.data / "stack.log").read_text(errors="replace")


async def metric(endpoint, name):
    trust = ssl.create_default_context(cafile=endpoint.authority) if endpoint.authority else False
    async with httpx.AsyncClient(trust_env=False, verify=trust, timeout=30) as http:
        page = await http.get(f"{'https' if trust else 'http'}://{endpoint.metrics}/metrics")
    samples = (each for one in text_string_to_metric_families(page.text) for each in one.samples)
    (value,) = [sample.value for sample in samples if sample.name == name]
    return value
