"""Reads all that a stack shows its players, as plain JSON that two releases can be compared by."""

from google.protobuf.json_format import MessageToDict

from cardhall.api.gateway.v1.account_pb2 import GetAccountRequest
from cardhall.api.gateway.v1.share_pb2 import ListSharesRequest
from cardhall.api.gateway.v1.share_rpc import ShareClient
from cardhall.api.leaderboard.v1 import board_pb2
from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest
from cardhall.api.table.v1.history_pb2 import GetHandRequest, ListHandsRequest
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest, ListHistoryRequest

_BOARDS = [
    ("rummy", ""),
    ("rummy", "rummy"),
    ("thirty", ""),
    ("trail", "trail-arcade"),
    ("trail", "trail-joker"),
    ("trail", "trail-timed"),
]
_PERIODS = ["PERIOD_KIND_DAY", "PERIOD_KIND_WEEK", "PERIOD_KIND_ALL_TIME"]


def plain(message):
    """Zeros are written out, so that a field that stops being zero is a difference."""
    fields = MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    return _without_clocks(fields)


def _without_clocks(value):
    """Deadlines start afresh with a stack, and `next_ms` is the coming midnight."""
    if isinstance(value, list):
        return [_without_clocks(each) for each in value]
    if isinstance(value, dict):
        kept = [name for name in value if not name.endswith(("deadline_ms", "next_ms"))]
        return {name: _without_clocks(value[name]) for name in kept}
    return value


async def hands_of(client):
    return (await client.history.list_hands(ListHandsRequest(page_size=200))).hands


async def balance_of(client):
    return (await client.wallet.get_balance(GetBalanceRequest())).balance


async def hands_counted(client):
    statistics = await client.statistics.get_statistics(GetStatisticsRequest())
    return sum(game.hands for game in statistics.games)


async def observe(clients, day):
    """Each player's account, wallet and history, and the boards of the periods that hold `day`."""
    players = {name: await _observe_player(client) for name, client in clients.items()}
    anyone, boards = next(iter(clients.values())), {}
    for game, room in _BOARDS:
        for period in _PERIODS:
            selection = board_pb2.Selection(game=game, room_id=room, period=period)
            selection.day = "" if period == "PERIOD_KIND_ALL_TIME" else day
            top = await anyone.leaderboards.get_top(board_pb2.GetTopRequest(selection=selection))
            boards[f"{game}/{room}/{period}"] = plain(top)
    return {"players": players, "boards": boards}


async def _observe_player(client):
    hands = await hands_of(client)
    records = [await client.history.get_hand(GetHandRequest(hand_id=hand.id)) for hand in hands]
    return {
        "account": plain(await client.accounts.get_account(GetAccountRequest())),
        "balance": plain(await balance_of(client)),
        "transfers": plain(await client.wallet.list_history(ListHistoryRequest(page_size=200))),
        "statistics": plain(await client.statistics.get_statistics(GetStatisticsRequest())),
        "shares": plain(await ShareClient(client.channel).list_shares(ListSharesRequest())),
        "hands": {hand.id: plain(hand) for hand in hands},
        "hand_ids": [hand.id for hand in hands],
        "records": {each.hand.hand_id: plain(each.hand)["records"] for each in records},
    }


def observe_seats(tables):
    """What each player sees of their live hand, their own cards included."""
    return {
        f"{table.view.info.game}/{table.seating.player.nickname}": {
            "hand_id": table.view.hand.id,
            "stack": table.seating.stack,
            "view": plain(table.game_view),
        }
        for table in tables
    }


def differences(then, now, path=""):
    """Where `now` departs from `then`. A later release may add fields, and nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        pairs = [(name, value, now.get(name)) for name, value in then.items()]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        pairs = zip(range(len(then)), then, now, strict=True)
    else:
        return [] if then == now else [f"{path} was {then!r:.200} and is {now!r:.200}"]
    return [line for key, old, new in pairs for line in differences(old, new, f"{path}/{key}")]
