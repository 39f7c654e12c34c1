"""Players' wallets: starting chips, the daily claim, bots' refills, and balances."""

from uuid import UUID

from cardhall.api.wallet.v1.ledger_pb2 import AccountKind, Transfer, TransferKind
from cardhall.api.wallet.v1.wallet_pb2 import Balance, DailyClaim, ItemCount
from cardhall.refusals import Reason, Refused
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Reader, Transaction
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.ids import require_id
from cardhall.wallet.ledger import ledger_queries
from cardhall.wallet.ledger.accounts import CHIPS, COINS, DEBT, ISSUER, ITEM_PREFIX, move, wallet_of
from cardhall.wallet.ledger.ledger import Ledger
from cardhall.wallet.settings import Settings

DAY_MS = 86_400_000


async def app_account_token(reader: Reader, player_id: str) -> str:
    """Empty if the player has no wallet."""
    sql = "SELECT app_account_token FROM wallets WHERE player_id = $1"
    return str(await reader.fetch_value(sql, player_id) or "")


class Wallets:
    """Opens wallets, grants free chips, and reads what a player has."""

    def __init__(self, env: Env, settings: Settings, ledger: Ledger) -> None:
        self._db = env.db
        self._world = env.world
        self._settings = settings
        self._ledger = ledger

    async def prepare_for_read(self, caller: Caller) -> None:
        """Like `open_or_refill`, but takes a transaction only if there is something to write."""
        opened = await app_account_token(self._db, caller.id)
        if not opened or (caller.house_bot and await self._refill_is_due(self._db, caller.id)):
            async with self._db.transaction() as tx:
                await self.open_or_refill(tx, caller.id, house_bot=caller.house_bot)

    async def open_or_refill(self, tx: Transaction, player_id: str, *, house_bot: bool) -> None:
        """Opens the wallet on its first use, and refills a house bot's."""
        require_id(player_id, "player's id")
        if not await app_account_token(tx, player_id):
            token = UUID(bytes=self._world.random_bytes(16), version=4)
            sql = "INSERT INTO wallets (player_id, app_account_token, next_claim_ms)"
            await tx.execute(f"{sql} VALUES ($1, $2, 0)", player_id, str(token))
            kind, chips = TransferKind.TRANSFER_KIND_STARTING_CHIPS, self._settings.starting_chips
            await self._grant(tx, f"start:{player_id}", kind, player_id, chips)
        if house_bot and await self._refill_is_due(tx, player_id):
            await tx.execute(
                "UPDATE wallets SET refill_day = $2,"
                " refills = CASE WHEN refill_day = $2 THEN refills + 1 ELSE 1 END"
                " WHERE player_id = $1",
                player_id,
                self._world.now_ms() // DAY_MS,
            )
            key = f"refill:{player_id}:{await ledger_queries.last_transfer(tx)}"
            kind, chips = TransferKind.TRANSFER_KIND_BOT_REFILL, self._settings.bot_refill_chips
            await self._grant(tx, key, kind, player_id, chips)

    async def claim_daily_chips(self, tx: Transaction, key: str, player_id: str) -> int:
        """Returns the chips granted, or refuses if the claim is not due."""
        balance, now_ms = await self.balance(tx, player_id), self._world.now_ms()
        if not balance.daily_claim.due:
            raise _not_due(balance, now_ms)
        chips = balance.daily_claim.chips
        await self._grant(tx, key, TransferKind.TRANSFER_KIND_DAILY_CLAIM, player_id, chips)
        sql = "UPDATE wallets SET next_claim_ms = $1 WHERE player_id = $2"
        await tx.execute(sql, (now_ms // DAY_MS + 1) * DAY_MS, player_id)
        return chips

    async def _grant(
        self, tx: Transaction, key: str, kind: TransferKind.ValueType, player_id: str, chips: int
    ) -> None:
        entries = move(chips, CHIPS, ISSUER, wallet_of(player_id))
        await self._ledger.post(tx, Transfer(key=key, kind=kind, entries=entries))

    async def balance(self, reader: Reader, player_id: str) -> Balance:
        in_wallet: dict[str, int] = {}
        at_tables = 0
        for held in await ledger_queries.balances_of(reader, player_id):
            if held.account.kind == AccountKind.ACCOUNT_KIND_PLAYER:
                in_wallet[held.asset] = held.amount
            elif held.asset == CHIPS:
                at_tables += held.amount
        chips = in_wallet.get(CHIPS, 0)
        return Balance(
            chips=chips,
            chips_at_tables=at_tables,
            coins=in_wallet.get(COINS, 0),
            debt=in_wallet.get(DEBT, 0),
            items=[
                ItemCount(item=asset.removeprefix(ITEM_PREFIX), count=count)
                for asset, count in in_wallet.items()
                if asset.startswith(ITEM_PREFIX)
            ],
            daily_claim=await self._daily_claim(reader, player_id, chips + at_tables),
        )

    async def _daily_claim(self, reader: Reader, player_id: str, all_chips: int) -> DailyClaim:
        sql = "SELECT next_claim_ms FROM wallets WHERE player_id = $1"
        next_ms = await reader.fetch_value(sql, player_id)
        claimed = next_ms > self._world.now_ms()
        return DailyClaim(
            due=not claimed and all_chips < self._settings.daily_claim_below,
            chips=self._settings.daily_claim_chips,
            below=self._settings.daily_claim_below,
            next_ms=next_ms if claimed else 0,
        )

    async def _refill_is_due(self, reader: Reader, player_id: str) -> bool:
        """The daily cap bounds the new chips that players can win from a bot."""
        sql = "SELECT refills FROM wallets WHERE player_id = $1 AND refill_day = $2"
        today = await reader.fetch_value(sql, player_id, self._world.now_ms() // DAY_MS)
        if (today or 0) >= self._settings.bot_refills_per_day:
            return False
        balances = await ledger_queries.balances_of(reader, player_id)
        chips = sum(held.amount for held in balances if held.asset == CHIPS)
        return chips < self._settings.bot_refill_below


def _not_due(balance: Balance, now_ms: int) -> Refused:
    claim = balance.daily_claim
    if claim.next_ms:
        message = "You have had today's chips. Claim again after midnight UTC."
        return Refused(Reason.REASON_CLAIM_NOT_DUE, message, max(claim.next_ms - now_ms, 0))
    message = (
        f"You have {balance.chips + balance.chips_at_tables:,} chips, those at tables included. "
        f"Claim once you have fewer than {claim.below:,}."
    )
    return Refused(Reason.REASON_CLAIM_NOT_DUE, message)
