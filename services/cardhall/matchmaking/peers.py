"""What matchmaking asks of the wallet, the tables and the leaderboard."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from cardhall.api.leaderboard.v1.rating_pb2 import GetRatingsRequest
from cardhall.api.leaderboard.v1.rating_rpc import RatingClient
from cardhall.api.table.v1.table_pb2 import MakeOfferRequest, MakeOfferResponse, RegroupTableRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.api.wallet.v1.escrow_pb2 import HoldRequest, HoldResponse, RefundRequest
from cardhall.api.wallet.v1.escrow_rpc import EscrowClient
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.api.wallet.v1.wallet_rpc import WalletClient
from cardhall.matchmaking.offers.offer_store import Offer
from cardhall.refusals import Refused
from cardhall.runtime.app import Env
from cardhall.runtime.rpc import Caller, unavailable
from cardhall.runtime.rpc.credentials import on_behalf_of

_OFFER_TIMEOUT_S, _BALANCE_TIMEOUT_S, _RATING_TIMEOUT_S = 5.0, 2.0, 0.3
#: A frozen table process is given up in less time than another needs to take over.
_ONE_OF_SEVERAL_TIMEOUT_S = 1.5
#: A crowd queues here. In the wallet's own queue its calls would time out and be made again.
_WALLET_CALLS_MAX = 16
_TURN_TIMEOUT_S = 2.0
_PAYOUT_WAITS_S = (0.02, 0.05, 0.1, 0.3)


class Peers:
    def __init__(self, env: Env) -> None:
        self._wallet = WalletClient(env.peer("wallet"))
        self._escrow = EscrowClient(env.peer("wallet"))
        self._tables = TableClient(env.peer("table"))
        several = "," in env.settings.table_address
        self._table_timeout_s = _ONE_OF_SEVERAL_TIMEOUT_S if several else _OFFER_TIMEOUT_S
        self._ratings = RatingClient(env.peer("leaderboard"))
        self._balance_turns = asyncio.Semaphore(_WALLET_CALLS_MAX)
        self._escrow_turns = asyncio.Semaphore(_WALLET_CALLS_MAX)

    async def balance(self, player: Caller, hoping_for: int = 0) -> int:
        """The free chips. If they are fewer than hoped, a payout on its way is given a moment."""
        waits_s = list(_PAYOUT_WAITS_S)
        while True:
            async with (
                _asking("the wallet", _BALANCE_TIMEOUT_S + _TURN_TIMEOUT_S),
                self._balance_turns,
                _asking("the wallet", _BALANCE_TIMEOUT_S),
            ):
                answer = await self._wallet.get_balance(GetBalanceRequest(), on_behalf_of(player))
            balance = answer.balance
            if balance.chips >= hoping_for or not balance.chips_at_tables or not waits_s:
                return balance.chips
            await asyncio.sleep(waits_s.pop(0))

    async def rating(self, game: str, player_id: str) -> float | None:
        """None if the leaderboard does not answer at once: a seat matters more than a match."""
        try:
            async with _asking("the leaderboard", _RATING_TIMEOUT_S):
                request = GetRatingsRequest(game=game, player_ids=[player_id])
                return (await self._ratings.get_ratings(request)).ratings[0].mu
        except Refused:
            return None

    async def regroup(self, table_id: str, seat_ids: Sequence[str]) -> None:
        request = RegroupTableRequest(table_id=table_id, seating_ids=seat_ids)
        async with _asking("the table"):
            await self._tables.regroup_table(request)

    async def ask(self, offer: Offer) -> Refused | None:
        """Takes an offer's next step. Returns a final refusal, and raises if there is no answer."""
        answer: HoldResponse | MakeOfferResponse
        if offer.step == "offering":
            async with _asking("the table", self._table_timeout_s):
                answer = await self._tables.make_offer(MakeOfferRequest(offer=offer.terms))
        elif offer.step == "holding":
            async with self._escrow_turns, _asking("the wallet"):
                answer = await self._escrow.hold(_hold_for(offer))
        else:
            async with self._escrow_turns, _asking("the wallet"):
                refund = await self._escrow.refund(RefundRequest(offer_id=offer.id))
            # Left in flight, such an offer is logged and raises the alarm for an old one.
            assert not refund.HasField("refusal"), f"{offer.id}: {refund.refusal.message}"
            return None
        return Refused.from_proto(answer.refusal) if answer.HasField("refusal") else None


def _hold_for(offer: Offer) -> HoldRequest:
    terms = offer.terms
    hold = HoldRequest(offer_id=terms.id, player=terms.player)
    if terms.HasField("use_item"):
        hold.item = terms.use_item.item
    else:
        hold.chips = terms.buy_in.chips or terms.top_up.chips
    return hold


@asynccontextmanager
async def _asking(whom: str, timeout_s: float = _OFFER_TIMEOUT_S) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(timeout_s):
            yield
    except TimeoutError:
        raise unavailable(whom) from None
    except Refused as refused:
        if refused.uncertain:
            raise unavailable(whom) from refused
        raise
