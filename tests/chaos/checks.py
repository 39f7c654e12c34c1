"""What every test of a fault asks in the end."""

import ssl

import httpx
from prometheus_client.parser import text_string_to_metric_families

from cardhall.chaos.final_checks import hold_inquest
from cardhall.stack.offline_source import open_archive

#: One table of each game.
FEW = {"rummy-novice": 2, "thirty-spades": 3, "trail-arcade": 1}


async def nothing_was_lost(stack, crowd, database_url=""):
    await crowd.plays_on()
    await crowd.go_home()
    async with open_archive(stack.data, database_url) as archive:
        found = await hold_inquest(archive, crowd.acknowledged, crowd.clients)
    assert found.failures == []
    assert found.verified == found.hands > 0
    assert "Traceback" not in (stack.data / "stack.log").read_text(errors="replace")


async def metric(place, name):
    trust = ssl.create_default_context(cafile=place.authority) if place.authority else False
    async with httpx.AsyncClient(trust_env=False, verify=trust, timeout=30) as http:
        page = await http.get(f"{'https' if trust else 'http'}://{place.metrics}/metrics")
    samples = (each for one in text_string_to_metric_families(page.text) for each in one.samples)
    (value,) = [sample.value for sample in samples if sample.name == name]
    return value
