"""Requests a seat from matchmaking, and long-polls the ticket until it has one."""

import asyncio
from collections import deque
from contextlib import suppress

from cardhall.api.matchmaking.v1 import match_pb2 as pb
from cardhall.api.matchmaking.v1.lobby_pb2 import GetSeatsRequest
from cardhall.api.matchmaking.v1.lobby_rpc import LobbyClient
from cardhall.api.matchmaking.v1.match_rpc import MatchClient
from cardhall.client.follower import TableFollower
from cardhall.refusals import Reason, Refused

_LONG_POLL_MS = 4_000
_WITHDRAW_TIMEOUT_S = 2
_RECENT_FOLLOWERS_MAX = 8
_LAG_POLL_S = 0.05


class Tickets:
    """Creates matchmaking tickets and waits for their seats."""

    def __init__(self, match: MatchClient, lobby: LobbyClient, patience_s: float) -> None:
        self._match = match
        self._lobby = lobby
        self._patience_s = patience_s
        self._recent_followers: deque[TableFollower] = deque(maxlen=_RECENT_FOLLOWERS_MAX)

    def remember(self, follower: TableFollower) -> None:
        self._recent_followers.append(follower)

    async def get_seat(self, request: pb.CreateTicketRequest) -> pb.Ticket:
        ticket = await self._create(request)
        try:
            while ticket.state == pb.TICKET_STATE_WAITING:
                asking = pb.GetTicketRequest(ticket_id=ticket.id, wait_ms=_LONG_POLL_MS)
                ticket = (await self._match.get_ticket(asking)).ticket
        except asyncio.CancelledError:
            with suppress(Refused, TimeoutError):
                async with asyncio.timeout(_WITHDRAW_TIMEOUT_S):
                    await self._match.cancel_ticket(pb.CancelTicketRequest(ticket_id=ticket.id))
            raise
        if ticket.state == pb.TICKET_STATE_SEATED:
            return ticket
        if ticket.HasField("refusal"):
            raise Refused.from_proto(ticket.refusal)
        why = "was withdrawn" if ticket.state == pb.TICKET_STATE_CANCELLED else "found no table"
        raise Refused(Reason.REASON_NOT_SEATED, f"The ticket {why}. Ask for a seat again.")

    async def _create(self, request: pb.CreateTicketRequest) -> pb.Ticket:
        try:
            return (await self._match.create_ticket(request)).ticket
        except Refused as refused:
            if refused.reason != Reason.REASON_ALREADY_SEATED:
                raise
        await self._wait_for_lobby()
        return (await self._match.create_ticket(request)).ticket

    async def _wait_for_lobby(self) -> None:
        """Waits until the lobby, which is eventually consistent, drops the seats already left."""
        has_left = {each.table_id: each.stood_up for each in self._recent_followers}
        wait_s = _LAG_POLL_S
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience_s):
                while any(
                    has_left.get(seat.table_id)
                    for seat in (await self._lobby.get_seats(GetSeatsRequest())).seats
                ):
                    await asyncio.sleep(wait_s)
                    wait_s = min(2 * wait_s, 1)
