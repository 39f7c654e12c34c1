"""The handlers of LedgerService."""

from cardhall.api.wallet.v1 import ledger_pb2 as pb
from cardhall.api.wallet.v1.ledger_rpc import LedgerHandlers
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database, Row
from cardhall.runtime.events.fact_follower import positions_of
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.paging import page_key, page_size, page_token
from cardhall.wallet.ledger import ledger_queries
from cardhall.wallet.ledger.issue_rules import recorded_rules

_RULES_IN_A_PAGE = 50


class LedgerService(LedgerHandlers):
    """Serves the ledger to auditors. It needs only a database, which may be read-only."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def get_ledger_status(
        self, request: pb.GetLedgerStatusRequest, caller: Caller
    ) -> pb.GetLedgerStatusResponse:
        async with self._db.snapshot() as reader:
            return pb.GetLedgerStatusResponse(
                last_transfer=await ledger_queries.last_transfer(reader),
                fact_positions=await positions_of(reader),
                parked_facts=await reader.fetch_value("SELECT count(*) FROM parked_facts"),
                totals=await ledger_queries.totals(reader),
            )

    async def list_transfers(
        self, request: pb.ListTransfersRequest, caller: Caller
    ) -> pb.ListTransfersResponse:
        size = page_size(request.page_size)
        rows = await self._transfer_numbers(request, size + 1)
        rows, token = ledger_queries.cut_page(rows, size, tuple)
        transfers = await ledger_queries.transfers_numbered(
            self._db, [number for (number,) in rows]
        )
        return pb.ListTransfersResponse(transfers=transfers, next_page_token=token)

    async def list_issue_rules(
        self, request: pb.ListIssueRulesRequest, caller: Caller
    ) -> pb.ListIssueRulesResponse:
        (after,) = page_key(request.page_token, int) or (0,)
        recorded = await recorded_rules(self._db, after, _RULES_IN_A_PAGE)
        token = page_token(recorded[-1].number) if len(recorded) == _RULES_IN_A_PAGE else ""
        return pb.ListIssueRulesResponse(recorded=recorded, next_page_token=token)

    async def list_balances(
        self, request: pb.ListBalancesRequest, caller: Caller
    ) -> pb.ListBalancesResponse:
        size = page_size(request.page_size)
        rows = await self._db.fetch(
            "SELECT * FROM balances WHERE (account_kind, account_id, asset) > ($1, $2, $3)"
            " ORDER BY account_kind, account_id, asset LIMIT $4",
            *page_key(request.page_token, int, str, str) or (0, "", ""),
            size + 1,
        )
        rows, token = ledger_queries.cut_page(rows, size, lambda row: tuple(row)[:3])
        return pb.ListBalancesResponse(
            balances=map(ledger_queries.account_balance, rows), next_page_token=token
        )

    async def list_offers(
        self, request: pb.ListOffersRequest, caller: Caller
    ) -> pb.ListOffersResponse:
        if request.state not in pb.OfferState.values():
            message = f"There is no offer state {request.state}. Leave it unset for all offers."
            raise Refused(Reason.REASON_INVALID_REQUEST, message)
        size = page_size(request.page_size)
        (after,) = page_key(request.page_token, str) or ("",)
        rows = await self._db.fetch(
            "SELECT id, player_id, asset, amount, state, created_ms FROM offers"
            f" WHERE state {'=' if request.state else '<>'} $1 AND id > $2 ORDER BY id LIMIT $3",
            request.state,
            after,
            size + 1,
        )
        rows, token = ledger_queries.cut_page(rows, size, lambda row: [row["id"]])
        offers = [pb.EscrowedOffer(**dict(row)) for row in rows]
        return pb.ListOffersResponse(offers=offers, next_page_token=token)

    async def list_parked_facts(
        self, request: pb.ListParkedFactsRequest, caller: Caller
    ) -> pb.ListParkedFactsResponse:
        size = page_size(request.page_size)
        rows = await self._db.fetch(
            "SELECT table_id, number, cause FROM parked_facts WHERE (table_id, number) > ($1, $2)"
            " ORDER BY table_id, number LIMIT $3",
            *page_key(request.page_token, str, int) or ("", 0),
            size + 1,
        )
        rows, token = ledger_queries.cut_page(rows, size, lambda row: tuple(row)[:2])
        facts = [pb.ParkedFact(**dict(row)) for row in rows]
        return pb.ListParkedFactsResponse(facts=facts, next_page_token=token)

    async def _transfer_numbers(self, request: pb.ListTransfersRequest, limit: int) -> list[Row]:
        if request.last_transfer < 0:
            raise Refused(Reason.REASON_INVALID_REQUEST, "last_transfer cannot be negative.")
        (after,) = page_key(request.page_token, int) or (0,)
        arguments: list[object] = [after, request.last_transfer or ledger_queries.NUMBER_MAX, limit]
        source, number, conditions = "transfers", "number", ""
        if request.player_id:
            arguments.append(request.player_id)
            source, number = "entries JOIN transfers ON number = transfer", "transfer"
            conditions += f" AND player_id = ${len(arguments)}"
        if request.hand_id:
            arguments.append(ledger_queries.settlement_key(request.hand_id))
            conditions += f" AND key = ${len(arguments)}"
        return await self._db.fetch(
            f"SELECT DISTINCT {number} FROM {source}"
            f" WHERE {number} > $1 AND {number} <= $2{conditions} ORDER BY {number} LIMIT $3",
            *arguments,
        )
