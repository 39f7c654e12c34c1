"""Players and a real Prometheus around a local stack."""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from random import Random

import httpx

from cardhall.bots.runner import Bot
from cardhall.client import connect
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
ROOMS = Path(__file__).with_name("rooms.toml")


async def seat_pair(gateway, *nicknames):
    """Two players are dealt in and go offline. Returns the table's id, and their sessions."""

    async def sit(nickname):
        async with connect(gateway) as client:
            await client.sign_in(nickname)
            table = await client.sit(room="slow")
            await until(lambda: table.game_view is not None)
            return table.id, client.session

    (table_id, first), (_, second) = await asyncio.gather(*map(sit, nicknames))
    return table_id, [first, second]


@asynccontextmanager
async def bot_load(gateway, room="quick"):
    """Two bots sit down, play a hand and leave, over and over."""

    async def play(nickname):
        async with connect(gateway) as client:
            await client.sign_in(nickname, bot=True)
            while True:
                await Bot(client, Random(nickname), pause_s=(0.1, 0.2)).play_hands(room, 1)

    bots = [asyncio.create_task(play(nickname)) for nickname in ("Ada", "Bo")]
    try:
        yield
    finally:
        for bot in bots:
            bot.cancel()
        outcomes = await asyncio.gather(*bots, return_exceptions=True)
    assert [outcome for outcome in outcomes if isinstance(outcome, Exception)] == []


async def get(address, path, **parameters):
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=30) as http:
        return await http.get(f"http://{address}{path}", params=parameters)


@asynccontextmanager
async def monitor(data, port):
    """What `make monitor` runs. Yields a function that evaluates a query."""

    async def query(expression):
        try:
            answer = await get(f"127.0.0.1:{port}", "/api/v1/query", query=expression)
        except httpx.ConnectError:
            return []
        if answer.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            return []
        return answer.raise_for_status().json()["data"]["result"]

    command = [
        sys.executable,
        ROOT / "tools" / "scripts" / "monitor.py",
        "--data",
        data,
        "--port",
        str(port),
    ]
    process = await asyncio.create_subprocess_exec(*command)
    try:
        yield query
    finally:
        process.terminate()
        await process.wait()
