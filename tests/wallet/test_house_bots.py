"""Who is refilled, through the gateway of a whole stack."""

import asyncio

import pytest

from cardhall.api.leaderboard.v1.board_pb2 import GetTopRequest, Selection
from cardhall.api.wallet.v1.ledger_pb2 import TRANSFER_KIND_BOT_REFILL
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest, ListHistoryRequest
from cardhall.client import Reason, Refused
from tests.client.helpers import virtual_stack
from tests.support.waiting import simulated, until

PLAIN = ("draw", "discard")


async def refills_after_feeding(main, feeder, hands=7):
    """The feeder joins the main account's private Senior table and leaves each hand."""
    table = await main.sit(private_room="rummy-senior", buy_in=100_000)
    for _ in range(hands):
        if (await feeder.wallet.get_balance(GetBalanceRequest())).balance.chips < 100_000:
            break
        theirs = await feeder.sit(invitation_code=table.invitation_code, buy_in=100_000)
        await until(lambda theirs=theirs: theirs.turn or table.turn, timeout_s=60)
        await theirs.leave()
        while theirs.seating:
            if turn := table.turn:
                await turn.play(next(m for m in turn.legal_moves if m.WhichOneof("kind") in PLAIN))
            await asyncio.sleep(0.1)
        await asyncio.sleep(2)
    history = await feeder.wallet.list_history(ListHistoryRequest(page_size=200))
    return sum(entry.kind == TRANSFER_KIND_BOT_REFILL for entry in history.entries)


@simulated
async def test_a_self_declared_bot_is_not_refilled_and_feeds_no_board(tmp_path):
    async with virtual_stack(tmp_path) as (_, players):
        main, feeder = await players.person(), players.client()
        await feeder.sign_in("Feeder", bot=True)
        refills = await refills_after_feeding(main, feeder)
        top = await main.leaderboards.get_top(GetTopRequest(selection=Selection(game="rummy")))
        assert (refills, list(top.entries)) == (0, [])


@simulated
async def test_a_bot_with_the_key_is_refilled_until_the_key_is_replaced(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        house = (await players.bot()).client
        assert await refills_after_feeding(await players.person(), house) == 1

        old_key = players.bot_key
        (tmp_path / "secrets" / "bot-key").unlink()
        await stack.restart("gateway")
        demoted = players.client()
        await demoted.resume(house.session.refresh_token)
        assert await refills_after_feeding(await players.person(), demoted, hands=12) == 1
        assert (await demoted.wallet.get_balance(GetBalanceRequest())).balance.chips < 100_000
        with pytest.raises(Refused) as refused:
            await players.client().sign_in("Late", bot_key=old_key)
        assert refused.value.reason == Reason.REASON_FORBIDDEN
