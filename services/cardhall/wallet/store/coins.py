"""Coins and debt. What cannot be taken back becomes debt, and new coins pay that off first."""

from cardhall.api.wallet.v1.ledger_pb2 import Entry
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Reader
from cardhall.wallet.ledger.accounts import COINS, DEBT, ISSUER, move, wallet_of
from cardhall.wallet.ledger.ledger_queries import amount_in


async def give_coins(reader: Reader, player_id: str, coins: int) -> list[Entry]:
    wallet = wallet_of(player_id)
    repaid = min(coins, await amount_in(reader, wallet, DEBT))
    return move(repaid, DEBT, wallet, ISSUER) + move(coins - repaid, COINS, ISSUER, wallet)


async def take_back_coins(reader: Reader, player_id: str, coins: int) -> list[Entry]:
    wallet = wallet_of(player_id)
    taken = min(coins, await amount_in(reader, wallet, COINS))
    return move(taken, COINS, wallet, ISSUER) + move(coins - taken, DEBT, ISSUER, wallet)


async def require_no_debt(reader: Reader, player_id: str) -> None:
    if debt := await amount_in(reader, wallet_of(player_id), DEBT):
        message = (
            f"Coins that you had spent were refunded, so you owe {debt:,}. "
            "Buy or earn that many before you buy or use items."
        )
        raise Refused(Reason.REASON_IN_DEBT, message)
