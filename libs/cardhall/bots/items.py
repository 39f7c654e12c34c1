"""Buying items and using them, in Suit Trail."""

from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.api.wallet.v1 import store_pb2
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.client import Client
from cardhall.games.trail.board import NEIGHBOURS

# A run that never gets into trouble uses its items at these moves.
_REDRAW_AT_MOVE = 5
_HAMMER_AT_MOVE = 12


def item_move(view: object) -> pb.Command | None:
    """Hammers a way out when only one is left, and otherwise redraws once and hammers once."""
    if not isinstance(view, pb.View) or view.paused or not view.items_left:
        return None
    in_the_way = [cell for cell in view.hammer_cells if cell in NEIGHBOURS[view.head_cell]]
    if in_the_way and (len(view.legal_cells) == 1 or view.moves == _HAMMER_AT_MOVE):
        return pb.Command(hammer=pb.Hammer(cell=in_the_way[0]))
    if view.moves == _REDRAW_AT_MOVE:
        return pb.Command(redraw=pb.Redraw())
    return None


async def ensure_item(client: Client, item: str) -> None:
    """Buys the item unless the player owns one, with coins from the test store."""
    balance = (await client.wallet.get_balance(GetBalanceRequest())).balance
    if any(owned.item == item for owned in balance.items):
        return
    catalogue = await client.store.get_catalogue(store_pb2.GetCatalogueRequest())
    price = next((each.price_coins for each in catalogue.items if each.id == item), 0)
    if balance.coins < price and catalogue.tiers:
        enough = [tier for tier in catalogue.tiers if balance.coins + tier.coins >= price]
        tier = min(enough or catalogue.tiers, key=lambda tier: tier.coins)
        await client.store.buy_test_coins(store_pb2.BuyTestCoinsRequest(product_id=tier.product_id))
    await client.store.buy_item(store_pb2.BuyItemRequest(item=item))
