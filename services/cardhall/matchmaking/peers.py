"""Matchmaking's calls to the wallet, table and leaderboard services."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from cardhall.api.leaderboard.v1.rating_pb2 import GetRatingsRequest
from cardhall.api.leaderboard.v1.rating_rpc import RatingClient
from cardhall.api.table.v1.log_pb2 import Offer, OpenMatch
from cardhall.api.table.v1.table_pb2 import (
    CloseTableRequest,
    MakeOfferRequest,
    MakeOfferResponse,
    OpenMatchTableRequest,
    RegroupTableRequest,
    RetireTableRequest,
)
from cardhall.api.table.v1.table_rpc import TableAdminClient, TableClient
from cardhall.api.wallet.v1.escrow_pb2 import (
    HoldRequest,
    HoldResponse,
    PayPrizesRequest,
    RefundRequest,
)
from cardhall.api.wallet.v1.escrow_rpc import EscrowClient
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.api.wallet.v1.wallet_rpc import WalletClient
from cardhall.refusals import Refused
from cardhall.runtime.app import Env
from cardhall.runtime.rpc import Caller, unavailable
from cardhall.runtime.rpc.credentials import on_behalf_of

_OFFER_TIMEOUT_S, _BALANCE_TIMEOUT_S, _RATING_TIMEOUT_S = 5.0, 2.0, 0.3
#: With several table processes, a call to a frozen one times out before another takes over.
_ONE_OF_SEVERAL_TIMEOUT_S = 1.5
#: A burst of calls queues here. In the wallet's own queue they would time out and be retried.
#: Those that are let through share the wallet's commits.
_WALLET_CALLS_MAX = 100
_SLOT_TIMEOUT_S = 2.0
#: The wallet posts a transfer for each of up to 5,000 entrants.
_PRIZES_TIMEOUT_S = 30.0
_PAYOUT_WAITS_S = (0.02, 0.05, 0.1, 0.3)


class Peers:
    """Clients of the other services, with timeouts and a limit on concurrent wallet calls."""

    def __init__(self, env: Env) -> None:
        self._wallet = WalletClient(env.peer("wallet"))
        self._escrow = EscrowClient(env.peer("wallet"))
        self._tables = TableClient(env.peer("table"))
        self._table_admin = TableAdminClient(env.peer("table"))
        several = "," in env.settings.table_address
        self._table_timeout_s = _ONE_OF_SEVERAL_TIMEOUT_S if several else _OFFER_TIMEOUT_S
        self._ratings = RatingClient(env.peer("leaderboard"))
        self._balance_slots = asyncio.Semaphore(_WALLET_CALLS_MAX)
        self._escrow_slots = asyncio.Semaphore(_WALLET_CALLS_MAX)

    async def balance(self, player: Caller, wanted: int = 0) -> int:
        """The free chips. If they are fewer than `wanted`, waits briefly for a pending payout."""
        waits_s = list(_PAYOUT_WAITS_S)
        while True:
            async with (
                _deadline("the wallet", _BALANCE_TIMEOUT_S + _SLOT_TIMEOUT_S),
                self._balance_slots,
                _deadline("the wallet", _BALANCE_TIMEOUT_S),
            ):
                answer = await self._wallet.get_balance(GetBalanceRequest(), on_behalf_of(player))
            balance = answer.balance
            if balance.chips >= wanted or not balance.chips_at_tables or not waits_s:
                return balance.chips
            await asyncio.sleep(waits_s.pop(0))

    async def rating(self, game: str, player_id: str) -> float | None:
        """None if the leaderboard does not answer at once: the player is then seated unrated."""
        try:
            async with _deadline("the leaderboard", _RATING_TIMEOUT_S):
                request = GetRatingsRequest(game=game, player_ids=[player_id])
                return (await self._ratings.get_ratings(request)).ratings[0].mu
        except Refused:
            return None

    async def regroup(self, table_id: str, seat_ids: Sequence[str]) -> None:
        request = RegroupTableRequest(table_id=table_id, seating_ids=seat_ids)
        async with _deadline("the table"):
            await self._tables.regroup_table(request)

    async def retire(self, table_id: str, reason: str, before_next_deal: bool) -> None:
        request = RetireTableRequest(
            table_id=table_id, reason=reason, before_next_deal=before_next_deal
        )
        async with _deadline("the table"):
            await self._tables.retire_table(request)

    async def hold(self, offer: Offer) -> Refused | None:
        """Has the wallet move the offer's value into escrow. Returns its refusal, if any."""
        request = HoldRequest(offer_id=offer.id, player=offer.player)
        if offer.HasField("use_item"):
            request.item = offer.use_item.item
        else:
            request.chips = offer.buy_in.chips or offer.top_up.chips or offer.pay_fee.chips
        return await self.hold_in_escrow(request)

    async def hold_in_escrow(self, request: HoldRequest) -> Refused | None:
        async with self._escrow_slots, _deadline("the wallet"):
            return _refusal_in(await self._escrow.hold(request))

    async def pay_prizes(self, request: PayPrizesRequest) -> None:
        async with _deadline("the wallet", _PRIZES_TIMEOUT_S):
            await self._escrow.pay_prizes(request)

    async def open_match_table(self, match: OpenMatch) -> None:
        async with _deadline("the table", self._table_timeout_s):
            await self._tables.open_match_table(OpenMatchTableRequest(match=match))

    async def close_table(self, table_id: str, reason: str) -> None:
        async with _deadline("the table", self._table_timeout_s):
            await self._table_admin.close_table(CloseTableRequest(table_id=table_id, reason=reason))

    async def make_offer(self, offer: Offer) -> Refused | None:
        async with _deadline("the table", self._table_timeout_s):
            return _refusal_in(await self._tables.make_offer(MakeOfferRequest(offer=offer)))

    async def refund(self, offer_id: str) -> None:
        async with self._escrow_slots, _deadline("the wallet"):
            answer = await self._escrow.refund(RefundRequest(offer_id=offer_id))
        # Failing leaves the offer in flight, where it is logged and sets off the alert on its age.
        assert not answer.HasField("refusal"), f"{offer_id}: {answer.refusal.message}"


def _refusal_in(answer: HoldResponse | MakeOfferResponse) -> Refused | None:
    return Refused.from_proto(answer.refusal) if answer.HasField("refusal") else None


@asynccontextmanager
async def _deadline(peer: str, timeout_s: float = _OFFER_TIMEOUT_S) -> AsyncIterator[None]:
    """Turns a timeout or an uncertain refusal into UNAVAILABLE that names the peer."""
    try:
        async with asyncio.timeout(timeout_s):
            yield
    except TimeoutError:
        raise unavailable(peer) from None
    except Refused as refused:
        if refused.uncertain:
            raise unavailable(peer) from refused
        raise
