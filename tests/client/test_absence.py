"""What an absent, banned or erased player pays, on a whole stack with an instant pace."""

import asyncio
import json

import pytest

from cardhall.api.rummy.v1 import rummy_pb2 as rummy
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.audit.hands.verifying import verify_all
from cardhall.client import Refused
from tests.audit.sample_data import auditor
from tests.client.helpers import FaultyChannel, next_turn, virtual_stack
from tests.gateway.harness import staff
from tests.support.waiting import simulated, until

SHORT_HANDS = """
[rooms.rummy]
name = "Rummy"
game = "rummy"
buy_in_min = 100_000
buy_in_default = 100_000
buy_in_max = 100_000
settings = { ante = 100, players_max = 3, turns_max = 3 }
"""


def short_hands(folder):
    (folder / "rooms.toml").write_text(SHORT_HANDS)
    settings = {"matchmaking": {"pace": "instant", "rooms": folder / "rooms.toml"}}
    return virtual_stack(folder, settings=settings)


def never_drop(view, moves, random):
    return moves[0]


async def seat_three(players, *, private=False, **options):
    """Asha, whom nobody plays for, and two who play on. Returns her, her table and theirs."""
    asha = await players.person("Asha", **options)
    table = await asha.sit(**{"private_room" if private else "room": "rummy"})
    where = {"invitation_code": table.invitation_code} if private else {"table_id": table.id}
    for name in ("Wei", "Mei"):
        client = await players.person(name, **options)
        theirs = await client.sit(**where)
        bot = players.autopilot(client, strategy=never_drop, pause_s=(4, 4))
        players.background(bot.play(theirs))
    await until(lambda: table.game_view)
    return asha, table, theirs


async def hands_until_stood_up(player_id, table):
    """The hands that the player is in from now on, as another player sees them."""
    hands = set()

    def has_gone():
        if any(seating.player.id == player_id for seating in table.view.hand.seats):
            hands.add(table.view.hand.number)
        return all(seating.player.id != player_id for seating in table.view.seatings)

    await until(has_gone, 400, every_s=0.25)
    return hands


async def restart(stack):
    await stack.restart("table")
    await stack.restart("gateway")


@pytest.mark.parametrize("way", ["hangs up", "stays silent", "stays silent over a restart"])
@simulated
async def test_an_absence_costs_one_hand_at_most(tmp_path, way):
    async with short_hands(tmp_path) as (stack, players):
        asha, table, theirs = await seat_three(players)
        if way == "hangs up":
            table.stop_watching()
        counting = players.background(hands_until_stood_up(asha.player.id, theirs))
        if way.endswith("restart"):
            await until(lambda: theirs.view.hand.number == 2, 200)
            await restart(stack)
        assert await counting == {1}
        await asyncio.sleep(3)
        assert (await asha.wallet.get_balance(GetBalanceRequest())).balance.chips >= 192_000


@pytest.mark.parametrize(
    ("action", "private", "restarts"),
    [("Ban", False, False), ("Ban", True, True), ("ErasePlayer", False, True)],
)
@simulated
async def test_a_banned_or_erased_player_is_dealt_in_no_more(tmp_path, action, private, restarts):
    async with short_hands(tmp_path) as (stack, players):
        asha, table, theirs = await seat_three(players, private=private)
        for _ in range(2):  # her only turn is her own, so no time-out makes her sit out
            turn = await next_turn(table)
            await turn.play(turn.legal_moves[0])
        player_id = asha.player.id
        reason = {"reason": "Collusion"} if action == "Ban" else {}
        await staff(stack)(f"AccountAdminService/{action}", player_id=player_id, **reason)
        players.background(linger(asha, table.id))
        counting = players.background(hands_until_stood_up(player_id, theirs))
        if restarts:
            await restart(stack)
        assert await counting == {1}
        await asyncio.sleep(3)
        wallet = await staff(stack)("WalletAdminService/GetPlayerWallet", player_id=player_id)
        assert wallet.balance.chips >= 192_000


async def linger(client, table_id):
    while True:
        await asyncio.sleep(1)
        with pytest.raises(Refused):
            await client.watch(table_id)


@simulated
async def test_a_client_that_was_cut_off_is_dealt_in_again_by_itself(tmp_path):
    async with short_hands(tmp_path) as (stack, players):
        channel = FaultyChannel(stack.channel())
        asha = await players.person("Asha", channel=channel)
        table = await asha.sit(room="rummy")
        wei = await players.person("Wei")
        theirs = await wei.sit(room="rummy")
        players.background(players.autopilot(wei, strategy=never_drop).play(theirs))
        await until(lambda: table.game_view)
        channel.down = True
        await until(lambda: any(each.sitting_out.until_ms for each in theirs.view.seatings), 200)
        channel.down = False
        await until(lambda: table.view.hand.number == 2)


@pytest.mark.parametrize("first_release", [False, True])
@simulated
async def test_hands_and_receipts_verify_with_sitting_out_and_a_kept_chair(tmp_path, first_release):
    folder = tmp_path / "receipts"
    async with short_hands(tmp_path) as (stack, players):
        asha, table, theirs = await seat_three(players, private=True, receipts=folder)
        await until(lambda: table.sitting_out and table.view.hand.number == 2, 200)
        await table.come_back()
        await until(lambda: table.view.hand.number == 3 and table.game_view, 200)
        await table.play(rummy.Command(drop=rummy.Drop()))
        await until(lambda: table.view.hand.number == 4, 200)
        assert table.view.hand.HasField("my_seat")
        table.stop_watching()
        await until(lambda: theirs.view.disconnected == [asha.player.id])
        await until(lambda: theirs.view.hand.number == 5, 200)
        if first_release:
            forget_fields(folder, "sitting_out", "sat_in", "keeps_chairs", "disconnected")
        report = await verify_all(auditor(stack, players), receipts=list(folder.iterdir()))
    assert (report.failures, report.hands) == ([], 4)


def forget_fields(folder, *names):
    """As a client does that saves a receipt without knowing them."""

    def known(fields):
        return {name: value for name, value in fields.items() if name not in names}

    for path in folder.iterdir():
        path.write_text(json.dumps(json.loads(path.read_text(), object_hook=known)))
