"""Three players' programs, on the first client on the import path. Asha lets a turn run out.

Usage: python -m tests.compatibility.old_client_away GATEWAY RECEIPTS_FOLDER
"""

import asyncio
import json
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from cardhall.client import Refused, connect
from tests.compatibility.playing import move


async def play(table):
    async for turn in table.turns():
        await asyncio.sleep(0.1)
        with suppress(Refused):
            await move(turn)


async def next_hand(table, is_wanted):
    """The number of the next hand for which `is_wanted` holds, given whether she is dealt in."""
    async for update in table.updates():
        opened = any(event.HasField("hand_opened") for event in update.events)
        if opened and is_wanted(update.view.hand.HasField("my_seat")):
            return update.view.hand.number
    raise AssertionError("Asha was stood up")


async def main(gateway, receipts):
    async with AsyncExitStack() as stack, asyncio.timeout(90):
        clients, tables = [], []
        for name in ("Asha", "Wei", "Mei"):
            clients.append(await stack.enter_async_context(connect(gateway, receipts=receipts)))
            await clients[-1].sign_in(name)
            tables.append(await clients[-1].sit(room="rummy"))
        others = [asyncio.create_task(play(table)) for table in tables[1:]]
        out = await next_hand(tables[0], lambda dealt_in: not dealt_in)
        (table,) = await clients[0].rejoin()
        back = await next_hand(table, lambda dealt_in: dealt_in)
        for task in others:
            task.cancel()
    print(
        json.dumps({"out": out, "back": back, "client": sys.modules[connect.__module__].__file__})
    )


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
