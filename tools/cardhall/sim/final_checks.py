"""Once the faults have stopped: every hand ends, and every chip, coin and item is in its place."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest
from cardhall.api.matchmaking.v1.lobby_pb2 import GetSeatsRequest
from cardhall.api.wallet.v1 import store_pb2 as store
from cardhall.api.wallet.v1.ledger_pb2 import GetLedgerStatusRequest
from cardhall.api.wallet.v1.ledger_rpc import LedgerClient
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.client import Client, Refused
from cardhall.sim.clients.operator import Operator
from cardhall.sim.clients.players import Guest
from cardhall.sim.faults.network import Network
from cardhall.sim.model.money import holdings
from cardhall.sim.scheduler import Program
from cardhall.sim.trace import Promise
from cardhall.stack.offline_source import open_archive

#: Enough for three players who never move to time out through a whole game.
_HANDS_END_WITHIN_S = 600
_BOOKS_AGREE_WITHIN_S = 40
_IDLE_S = 10

Complaints = list[tuple[Promise, str]]


class Closing:
    def __init__(self, network: Network, operator: Operator, guests: Sequence[Guest]) -> None:
        self._network = network
        self._witness = network.witness
        self._story = network.witness.story
        self._operator = operator
        self._guests = guests

    async def check(self, visits: Sequence[asyncio.Task[None]]) -> None:
        async def hall_is_empty() -> Complaints:
            await self._close_private_tables()
            stuck = [f"{each} never empties" for each in self._witness.logs.unfinished()]
            here = [
                g.name for g, visit in zip(self._guests, visits, strict=True) if not visit.done()
            ]
            if self._story.now_s() < self._network.quiet_at_s:
                here.append("a late call")
            return [("progress", what) for what in (*stuck, *(f"{h} never ends" for h in here))]

        if not await self._within(_HANDS_END_WITHIN_S, hall_is_empty):
            return
        program = Program("the books")
        async with AsyncExitStack() as stack:
            players = []
            for guest in self._guests:
                if guest.session.refresh_token:
                    players.append(client := await stack.enter_async_context(guest.device(program)))
                    await client.resume(guest.session.refresh_token)
                    await self._settle_doubts(client)

            async def books_agree() -> Complaints:
                # An offer that was still under way may yet seat somebody, who must then time out.
                await self._within(_HANDS_END_WITHIN_S, hall_is_empty)
                complaints = await self._of_ledger(LedgerClient(self._operator.channel))
                for found in await asyncio.gather(*map(self._of_player, players)):
                    complaints += found
                return complaints + await hall_is_empty()

            await self._within(_BOOKS_AGREE_WITHIN_S, books_agree)
            for client in players:
                self._witness.money.check_offers(client.player.id)

    async def audit(self, data: Path) -> None:
        """The product's own audit must find no fault with an honest log, ledger or receipt."""
        receipts = [r for guest in self._guests for each in guest.devices for r in each.receipts]
        async with open_archive(data) as archive:
            report = await verify_all(archive, receipts=receipts)
            books = await reconcile(archive)
        self._story.work["hands_verified"] += report.verified
        for finding in (*report.failures, *books.discrepancies, *books.in_flight):
            self._story.broke("audit", str(finding))

    async def _close_private_tables(self) -> None:
        """One that lacks players waits for friends far longer than a run should last."""
        for table in list(self._witness.logs.tables.values()):
            idle = not table.unsealed_hand and self._story.now_s() > table.stored[-1].at_s + _IDLE_S
            if table.private and table.stacks and idle:
                await self._operator.close_table(table.id)

    async def _within(self, seconds: float, look: Callable[[], Awaitable[Complaints]]) -> bool:
        waited_s, wait_s = 0.0, 0.5
        while (complaints := await look()) and waited_s < seconds:
            await asyncio.sleep(wait_s)
            waited_s, wait_s = waited_s + wait_s, min(wait_s * 1.2, 5)
        for promise, detail in complaints:
            self._story.broke(promise, detail)
        return not complaints

    async def _settle_doubts(self, client: Client) -> None:
        """The retry of a request that took effect is granted, so a refusal shows it never did."""
        for request in self._witness.money.in_doubt(client.player.id):
            with suppress(Refused):
                if isinstance(request, store.BuyTestCoinsRequest):
                    await client.store.buy_test_coins(request)
                elif isinstance(request, store.BuyItemRequest):
                    await client.store.buy_item(request)
                else:
                    await client.wallet.claim_daily_chips(request)

    async def _of_ledger(self, ledger: LedgerClient) -> Complaints:
        complaints: Complaints = []
        for total in (await ledger.get_ledger_status(GetLedgerStatusRequest())).totals:
            rake = self._witness.money.due_to_the_house() if total.asset == "chips" else 0
            found = (total.escrows, total.stakes, total.house, total.issuer)
            if found != (0, 0, rake, -total.players - rake):
                amounts = " ".join(str(total).split())
                complaints.append(("money", f"the rake is {rake}, and the ledger has {amounts}"))
        return complaints

    async def _of_player(self, client: Client) -> Complaints:
        money, player_id = self._witness.money, client.player.id
        complaints: Complaints = []
        has = holdings((await client.wallet.get_balance(GetBalanceRequest())).balance)
        if has != (due := money.due_to(player_id)):
            complaints.append(("money", f"{player_id} has {has}, and should have {due}"))
        lobby = await client.lobby.get_seats(GetSeatsRequest())
        if lobby.seats or lobby.tickets:
            complaints.append(("progress", f"the lobby keeps a seat or a ticket of {player_id}"))
        games = (await client.statistics.get_statistics(GetStatisticsRequest())).games
        counted = (sum(game.hands for game in games), sum(game.net_chips for game in games))
        results = money.results_of(player_id)
        if counted != (played := (len(results), sum(results))):
            detail = f"the hands and chips of {player_id} are {played}, and counted as {counted}"
            complaints.append(("fold", detail))
        return complaints
