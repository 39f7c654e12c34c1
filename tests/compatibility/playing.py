"""Signing in and playing, through `cardhall.client` alone.

Every release's client runs this file, so it may use only what the oldest one has.
"""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from cardhall.client import Reason, Refused, connect

_MOVES_THAT_STALL_OR_FORFEIT = ("drop", "hint", "pause", "quit", "restart")


@asynccontextmanager
async def signed_in(gateway, accounts, receipts=True):
    """A client for each of a fixture's accounts, by name. Guests have only a refresh token."""
    async with AsyncExitStack() as stack:
        clients = {}
        for name, account in accounts.items():
            client = await stack.enter_async_context(connect(gateway, receipts=receipts))
            if "password" in account:
                await client.sign_in_with_password(account["login_name"], account["password"])
            else:
                await client.resume(account["refresh_token"])
            assert client.player.id == account["id"]
            clients[name] = client
        yield clients


async def rejoin_all(clients):
    """Each seat of each client, as a Table."""
    return [table for client in clients.values() for table in await client.rejoin()]


async def move(turn):
    kinds = [(each.WhichOneof("kind"), each) for each in turn.legal_moves]
    await turn.play(next(each for kind, each in kinds if kind not in _MOVES_THAT_STALL_OR_FORFEIT))


async def finish_hands(tables):
    """Plays each table's hand to its end, and leaves. Returns the number of moves in each game."""
    moves = dict.fromkeys((table.view.info.game for table in tables), 0)

    async def play(table):
        game = table.view.info.game
        async for turn in table.turns():
            try:
                await move(turn)
                moves[game] += 1
            except Refused as refused:
                if refused.reason != Reason.REASON_STALE_PROMPT:
                    raise

    for table in tables:
        await table.leave(after_hand=True)
    async with asyncio.timeout(90):
        await asyncio.gather(*map(play, tables))
    return moves
