"""What players ask of their own wallets."""

from cardhall.api.wallet.v1 import wallet_pb2 as pb
from cardhall.api.wallet.v1.ledger_pb2 import TransferKind
from cardhall.api.wallet.v1.wallet_rpc import WalletHandlers
from cardhall.refusals import Reason, Refused
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Transaction
from cardhall.runtime.rpc import Caller
from cardhall.wallet.idempotency import answer_once
from cardhall.wallet.ledger.history import history_page
from cardhall.wallet.ledger.wallets import DAY_MS, Wallets


class WalletService(WalletHandlers):
    def __init__(self, env: Env, wallets: Wallets) -> None:
        self._db = env.db
        self._world = env.world
        self._wallets = wallets

    async def get_balance(
        self, request: pb.GetBalanceRequest, caller: Caller
    ) -> pb.GetBalanceResponse:
        await self._wallets.visit(caller)
        return pb.GetBalanceResponse(balance=await self._wallets.balance(self._db, caller.id))

    async def list_history(
        self, request: pb.ListHistoryRequest, caller: Caller
    ) -> pb.ListHistoryResponse:
        await self._wallets.visit(caller)
        entries, token = await history_page(
            self._db, caller.id, request.page_size, request.page_token
        )
        return pb.ListHistoryResponse(entries=entries, next_page_token=token)

    async def claim_daily_chips(
        self, request: pb.ClaimDailyChipsRequest, caller: Caller
    ) -> pb.ClaimDailyChipsResponse:
        async def claim(tx: Transaction, key: str) -> pb.ClaimDailyChipsResponse:
            await self._wallets.ready(tx, caller.id, bot=caller.bot)
            before = await self._wallets.balance(tx, caller.id)
            now_ms = self._world.now_ms()
            if not before.daily_claim.due:
                raise _not_due(before, now_ms)
            chips = before.daily_claim.chips
            kind = TransferKind.TRANSFER_KIND_DAILY_CLAIM
            await self._wallets.grant(tx, key, kind, caller.id, chips)
            await tx.execute(
                "UPDATE wallets SET next_claim_ms = $1 WHERE player_id = $2",
                (now_ms // DAY_MS + 1) * DAY_MS,
                caller.id,
            )
            after = await self._wallets.balance(tx, caller.id)
            return pb.ClaimDailyChipsResponse(chips=chips, balance=after)

        return await answer_once(self._db, caller, request, pb.ClaimDailyChipsResponse, claim)


def _not_due(balance: pb.Balance, now_ms: int) -> Refused:
    claim = balance.daily_claim
    if claim.next_ms:
        message = "You have had today's chips. Claim again after midnight UTC."
        return Refused(Reason.REASON_CLAIM_NOT_DUE, message, max(claim.next_ms - now_ms, 0))
    message = (
        f"You have {balance.chips + balance.chips_at_tables:,} chips, those at tables included. "
        f"Claim once you have fewer than {claim.below:,}."
    )
    return Refused(Reason.REASON_CLAIM_NOT_DUE, message)
