"""Coins from ads: each reward pays once, and a player earns only so many in a UTC day."""

from collections.abc import Iterable
from typing import NamedTuple

from cardhall.api.wallet.v1.ledger_pb2 import Transfer, TransferKind
from cardhall.api.wallet.v1.store_pb2 import CallbackOutcome
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Reader
from cardhall.wallet.ledger.accounts import wallet_of
from cardhall.wallet.ledger.ledger import Ledger, require_account
from cardhall.wallet.ledger.wallets import DAY_MS
from cardhall.wallet.settings import Ads
from cardhall.wallet.store.coins import give_coins

QUERY_BYTES_MAX = 4_096
_VALUE_CHARACTERS_MAX = 200
_AMOUNT_DIGITS_MAX = 9


class Reward(NamedTuple):
    """What a callback with a good signature grants."""

    network: str
    id: str
    player_id: str
    coins: int


def forged() -> Refused:
    message = "The callback's signature is missing or false, so it grants nothing."
    return Refused(Reason.REASON_INVALID_RECEIPT, message)


def fields_of(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Refuses a name that comes twice: a client's own text may have smuggled one in."""
    fields: dict[str, str] = {}
    for name, value in pairs:
        if name in fields:
            raise _malformed(f"The callback has {quoted(name)} twice. Send it once.")
        fields[name] = value
    return fields


def reward_from(network: str, fields: dict[str, str], amount_name: str) -> Reward:
    values = []
    for name in ("transaction_id", "user_id", amount_name):
        value = fields.get(name, "")
        if not (0 < len(value) <= _VALUE_CHARACTERS_MAX and value.isprintable()):
            raise _malformed(f"Set {name} to 1 to {_VALUE_CHARACTERS_MAX} printable characters.")
        values.append(value)
    reward_id, player_id, amount = values
    digits = amount.isascii() and amount.isdigit() and len(amount) <= _AMOUNT_DIGITS_MAX
    if not (digits and int(amount)):
        raise _malformed(f"Set {amount_name} to a whole number, 1 or more, not {quoted(amount)}.")
    return Reward(network, reward_id, player_id, int(amount))


def _malformed(message: str) -> Refused:
    return Refused(Reason.REASON_INVALID_REQUEST, message)


class Rewards:
    def __init__(self, env: Env, ads: Ads, ledger: Ledger) -> None:
        self._db = env.db
        self._world = env.world
        self._daily_coins_max = ads.daily_coins_max
        self._ledger = ledger

    async def left_today(self, player_id: str) -> int:
        return await self._left(self._db, player_id, self._world.now_ms() // DAY_MS)

    async def grant(self, reward: Reward) -> CallbackOutcome.ValueType:
        network, reward_id, player_id, offered = reward
        day = self._world.now_ms() // DAY_MS
        async with self._db.transaction() as tx:
            await require_account(tx, wallet_of(player_id))
            coins = min(offered, await self._left(tx, player_id, day))
            # One that is over the cap is stored too, or sending it again tomorrow would pay.
            is_new = await tx.execute(
                "INSERT INTO rewards VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                network,
                reward_id,
                player_id,
                day,
                coins,
            )
            if not is_new:
                return CallbackOutcome.CALLBACK_OUTCOME_REPEATED
            if not coins:
                return CallbackOutcome.CALLBACK_OUTCOME_CAPPED
            transfer = Transfer(
                key=f"{network}:{reward_id}",
                kind=TransferKind.TRANSFER_KIND_AD_REWARD,
                memo=network,
                entries=await give_coins(tx, player_id, coins),
            )
            await self._ledger.post(tx, transfer)
        return CallbackOutcome.CALLBACK_OUTCOME_APPLIED

    async def _left(self, reader: Reader, player_id: str, day: int) -> int:
        earned = await reader.fetch_value(
            "SELECT sum(coins) FROM rewards WHERE player_id = $1 AND day = $2", player_id, day
        )
        return max(self._daily_coins_max - int(earned or 0), 0)
