"""The handlers of MatchService."""

from cardhall.api.matchmaking.v1 import match_pb2 as pb
from cardhall.api.matchmaking.v1.match_rpc import MatchHandlers
from cardhall.matchmaking.offers.top_ups import Cashier
from cardhall.matchmaking.tickets.ticket_service import BoxOffice
from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc import Caller

_WAIT_MAX_MS = 4_000


class MatchService(MatchHandlers):
    def __init__(self, box_office: BoxOffice, cashier: Cashier) -> None:
        self._box_office = box_office
        self._cashier = cashier

    async def create_ticket(
        self, request: pb.CreateTicketRequest, caller: Caller
    ) -> pb.CreateTicketResponse:
        ticket = await self._box_office.create(request, caller)
        return pb.CreateTicketResponse(ticket=ticket.to_proto())

    async def get_ticket(
        self, request: pb.GetTicketRequest, caller: Caller
    ) -> pb.GetTicketResponse:
        if request.wait_ms < 0:
            raise Refused(Reason.REASON_INVALID_REQUEST, "The wait_ms cannot be negative.")
        wait_ms = min(request.wait_ms, _WAIT_MAX_MS)
        ticket = await self._box_office.get(request.ticket_id, caller.id, wait_ms)
        return pb.GetTicketResponse(ticket=ticket.to_proto())

    async def cancel_ticket(
        self, request: pb.CancelTicketRequest, caller: Caller
    ) -> pb.CancelTicketResponse:
        ticket = await self._box_office.cancel(request.ticket_id, caller.id)
        return pb.CancelTicketResponse(ticket=ticket.to_proto())

    async def top_up(self, request: pb.TopUpRequest, caller: Caller) -> pb.TopUpResponse:
        await self._cashier.top_up(request, caller)
        return pb.TopUpResponse()

    async def use_item(self, request: pb.UseItemRequest, caller: Caller) -> pb.UseItemResponse:
        return pb.UseItemResponse(item=await self._cashier.use_item(request, caller))
