"""A running wallet service, and short ways to call it."""

from collections import Counter
from itertools import count

from cardhall.api.common.v1.common_pb2 import Player, Role
from cardhall.api.wallet.v1 import admin_pb2, escrow_pb2, ledger_pb2, store_pb2, wallet_pb2
from cardhall.api.wallet.v1.admin_rpc import WalletAdminClient
from cardhall.api.wallet.v1.escrow_rpc import EscrowClient
from cardhall.api.wallet.v1.ledger_rpc import LedgerClient
from cardhall.api.wallet.v1.store_rpc import CallbackClient, StoreClient
from cardhall.api.wallet.v1.wallet_rpc import WalletClient
from cardhall.audit.ledger.issue_checks import IssueChecker
from cardhall.refusals import Refused
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.credentials import on_behalf_of
from cardhall.runtime.world import World
from cardhall.sim.virtual import START_MS

HOUR_MS = 3_600_000
OPERATOR = on_behalf_of(Caller("night-shift", Role.ROLE_OPERATOR))


class SteppedWorld(World):
    """Its wall clock stands at noon UTC until a test moves it."""

    time_ms = START_MS

    def now_ms(self):
        return self.time_ms


def player(player_id):
    bot = player_id.startswith("bot")
    return on_behalf_of(Caller(player_id, Role.ROLE_PLAYER, bot=bot, house_bot=bot))


def outcome_name(response):
    name = store_pb2.CallbackOutcome.Name(response.outcome)
    return name.removeprefix("CALLBACK_OUTCOME_").lower()


def kinds(entries):
    return [ledger_pb2.TransferKind.Name(e.kind).removeprefix("TRANSFER_KIND_") for e in entries]


async def all_pages(call, request, field):
    """All pages of a list."""
    found = []
    while True:
        page = await call(request)
        found += getattr(page, field)
        if not page.next_page_token:
            return found
        request.page_token = page.next_page_token


class WalletHarness:
    """Clients of the wallet's gRPC services, and a check of the whole ledger."""

    def __init__(self, stack):
        self.stack = stack
        self.world = stack.world
        channel = self.env.peer("wallet")
        self.wallet, self.escrow = WalletClient(channel), EscrowClient(channel)
        self.store, self.callbacks = StoreClient(channel), CallbackClient(channel)
        self.ledger, self.admin = LedgerClient(channel), WalletAdminClient(channel)
        self._request_ids = (f"request-{number}" for number in count())

    @property
    def env(self):
        return self.stack.running["wallet"].env

    def metric(self, name, **labels):
        return self.env.metrics.get_sample_value(f"cardhall_{name}", labels)

    async def balance(self, who):
        response = await self.wallet.get_balance(wallet_pb2.GetBalanceRequest(), player(who))
        return response.balance

    async def chips(self, who):
        """In the wallet, and at tables."""
        balance = await self.balance(who)
        return balance.chips, balance.chips_at_tables

    async def coins(self, who):
        """Held, and owed."""
        balance = await self.balance(who)
        return balance.coins, balance.debt

    async def items(self, who):
        return {held.item: held.count for held in (await self.balance(who)).items}

    async def history(self, who, page_size=0):
        request = wallet_pb2.ListHistoryRequest(page_size=page_size)
        return await all_pages(
            lambda r: self.wallet.list_history(r, player(who)), request, "entries"
        )

    async def claim(self, who, request_id=None):
        request = wallet_pb2.ClaimDailyChipsRequest(request_id=self._id(request_id))
        return await self.wallet.claim_daily_chips(request, player(who))

    async def hold(self, offer_id, who, **value):
        """Raises the refusal, if that is the answer."""
        owner = Player(id=who, bot=who.startswith("bot"))
        request = escrow_pb2.HoldRequest(offer_id=offer_id, player=owner, **value)
        _raise_refusal(await self.escrow.hold(request))

    async def refund(self, offer_id):
        _raise_refusal(await self.escrow.refund(escrow_pb2.RefundRequest(offer_id=offer_id)))

    async def adjust(self, who, amount, asset="", reason="goodwill", request_id=None):
        request = admin_pb2.AdjustBalanceRequest(
            request_id=self._id(request_id),
            player_id=who,
            asset=asset,
            amount=amount,
            reason=reason,
        )
        return await self.admin.adjust_balance(request, OPERATOR)

    async def catalogue(self, who):
        return await self.store.get_catalogue(store_pb2.GetCatalogueRequest(), player(who))

    async def placements(self, who):
        return await self.store.get_ad_placements(store_pb2.GetAdPlacementsRequest(), player(who))

    async def buy_coins(self, who, product_id="coins_10", request_id=None):
        request = store_pb2.BuyTestCoinsRequest(
            request_id=self._id(request_id), product_id=product_id
        )
        return await self.store.buy_test_coins(request, player(who))

    async def buy_item(self, who, item, number=0, request_id=None):
        request = store_pb2.BuyItemRequest(request_id=self._id(request_id), item=item, count=number)
        return await self.store.buy_item(request, player(who))

    async def status(self):
        return await self.ledger.get_ledger_status(ledger_pb2.GetLedgerStatusRequest())

    async def transfers(self, **filters):
        request = ledger_pb2.ListTransfersRequest(**filters)
        return await all_pages(self.ledger.list_transfers, request, "transfers")

    async def check_ledger(self):
        """The stored balances are the sums of the entries, and every transfer balances."""
        transfers = await self.transfers(page_size=7)
        assert [transfer.number for transfer in transfers] == list(range(1, len(transfers) + 1))
        folded = Counter()
        for transfer in transfers:
            sums = Counter()
            for entry in transfer.entries:
                place = entry.account.kind, entry.account.id, entry.asset
                folded[place] += entry.amount
                sums[entry.asset] += entry.amount
                assert entry.balance == folded[place]
                assert entry.balance >= 0 or entry.account.kind == ledger_pb2.ACCOUNT_KIND_ISSUER
            assert not any(sums.values())
        request = ledger_pb2.ListBalancesRequest(page_size=2)
        balances = await all_pages(self.ledger.list_balances, request, "balances")
        stored = [((b.account.kind, b.account.id, b.asset), b.amount) for b in balances]
        assert stored == sorted((place, amount) for place, amount in folded.items() if amount)

    async def check_issues(self):
        """The audit must find no fault with anything that the wallet issued."""
        request, faults = ledger_pb2.ListIssueRulesRequest(), []
        rules = await all_pages(self.ledger.list_issue_rules, request, "recorded")
        checker = IssueChecker(rules, faults.append)
        for transfer in await self.transfers():
            checker.check(transfer)
        assert (faults, checker.unchecked) == ([], {})

    def _id(self, request_id):
        return next(self._request_ids) if request_id is None else request_id


def _raise_refusal(response):
    if response.HasField("refusal"):
        raise Refused.from_proto(response.refusal)
