"""Creates, reads and cancels tickets for players."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from cardhall.api.matchmaking.v1.match_pb2 import CreateTicketRequest
from cardhall.matchmaking.commit_queue import CommitQueue
from cardhall.matchmaking.idempotency import IdempotencyKey, store_outcomes, stored_outcomes
from cardhall.matchmaking.offers import offer_store
from cardhall.matchmaking.peers import Peers
from cardhall.matchmaking.rooms.rooms import Room, Rooms
from cardhall.matchmaking.seats import seat_store
from cardhall.matchmaking.seats.chair_choice import chair_for
from cardhall.matchmaking.seats.player_locator import PlayerLocator
from cardhall.matchmaking.settings import Settings
from cardhall.matchmaking.tickets import ticket_store
from cardhall.matchmaking.tickets.pairing import BotPolicy
from cardhall.matchmaking.tickets.pruning import KEPT_DAYS
from cardhall.matchmaking.tickets.ticket_store import Ticket, TicketKind
from cardhall.matchmaking.transitions import Transitions
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.allowance import Allowance
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Transaction
from cardhall.runtime.db.read_queue import ReadQueue
from cardhall.runtime.rpc import Caller, unavailable
from cardhall.runtime.short_codes import read_code

_TABLE_ANSWER_WAIT_MS = 3_000
_REFUND_WAIT_MS = 1_000


class _Target(NamedTuple):
    kind: TicketKind
    #: More than one only for a quick match.
    rooms: list[Room]
    table: seat_store.TableSummary | None = None


class _Request(NamedTuple):
    key: IdempotencyKey
    draft: Ticket | Refused


class TicketRequests:
    """Validates a request for a seat, checks the balance, and queues its ticket once."""

    def __init__(
        self,
        env: Env,
        settings: Settings,
        rooms: Rooms,
        commits: CommitQueue,
        transitions: Transitions,
        peers: Peers,
        locator: PlayerLocator,
        allowance: Allowance,
    ) -> None:
        self._db = env.db
        self._world = env.world
        self._rooms = rooms
        self._commits = commits
        self._transitions = transitions
        self._peers = peers
        self._locator = locator
        self._settings = settings
        self._allowance = allowance
        self._outcomes = ReadQueue(partial(stored_outcomes, env.db))
        self._tickets = ReadQueue(partial(ticket_store.find_all, env.db))
        self._games_played = ReadQueue(partial(seat_store.games_played_by, env.db))
        self.jobs = [self._outcomes.run, self._tickets.run, self._games_played.run]

    async def create(self, request: CreateTicketRequest, caller: Caller) -> Ticket:
        key = IdempotencyKey.of(caller, request)
        if ticket_id := await self._outcomes.find(key):
            if isinstance(ticket_id, Refused):
                raise ticket_id
            if ticket := await self._tickets.find(ticket_id):
                return ticket
            message = f"That request_id's ticket ended over {KEPT_DAYS} days ago. Choose a new one."
            raise Refused(Reason.REASON_REQUEST_ID_REUSED, message)
        if not caller.house_bot:
            self._allowance.check(caller.id)
        draft: Ticket | Refused
        try:
            draft = await self._draft(request, caller, key)
        except Refused as refused:
            # Raised later: a concurrent retry of this request may have taken the chips or the seat.
            draft = refused
        return await self._commits.commit_together(self._record, caller.id, _Request(key, draft))

    async def get(self, ticket_id: str, player_id: str, wait_ms: int = 0) -> Ticket:
        async def read() -> Ticket:
            ticket = await self._tickets.find(ticket_id)
            if ticket is None or ticket.player_id != player_id:
                raise Refused(Reason.REASON_NOT_FOUND, f"You have no ticket {quoted(ticket_id)}.")
            return ticket

        return await self._commits.wait_for(
            ticket_id, read, lambda t: t.state != "waiting", wait_ms
        )

    async def cancel(self, ticket_id: str, player_id: str) -> Ticket:
        async def withdraw(tx: Transaction) -> Ticket:
            ticket = await ticket_store.get(tx, ticket_id)
            if ticket.state == "waiting" and await self._transitions.withdraw(
                tx, ticket, "cancelled"
            ):
                return await ticket_store.get(tx, ticket_id)
            return ticket

        await self.get(ticket_id, player_id)  # refuses another player's ticket
        while (ticket := await self._commits.commit(withdraw)).state == "waiting":
            # A table has been asked, and only its answer can tell whether it is too late.
            if not await self._wait_past_step(ticket.offer_id, "offering", _TABLE_ANSWER_WAIT_MS):
                raise unavailable("the table that was asked for a seat")
        if ticket.state == "seated":
            message = "The ticket has been seated. Leave the table instead."
            raise Refused(Reason.REASON_ALREADY_SEATED, message)
        if ticket.offer_id:
            await self._wait_past_step(ticket.offer_id, "refunding", _REFUND_WAIT_MS)
        return ticket

    async def cancel_all_of(self, player_ids: Sequence[str]) -> None:
        """Cancels these players' waiting tickets, but for those that a table may yet accept."""

        async def withdraw(tx: Transaction) -> None:
            for ticket in await ticket_store.waiting_among(tx, player_ids):
                await self._transitions.withdraw(tx, ticket, "cancelled")

        if await ticket_store.waiting_among(self._db, player_ids):
            await self._commits.commit(withdraw)

    async def _wait_past_step(
        self, offer_id: str, step: offer_store.OfferStep, wait_ms: int
    ) -> bool:
        """Whether the offer gets past this step in time."""
        read = partial(offer_store.get, self._db, offer_id)
        offer = await self._commits.wait_for(offer_id, read, lambda o: o.step != step, wait_ms)
        return offer.step != step

    async def _draft(
        self, request: CreateTicketRequest, caller: Caller, key: IdempotencyKey
    ) -> Ticket:
        kind, rooms, table = await self._target(request)
        room, game = rooms[0], rooms[0].game.name
        bot_policy = BotPolicy.ALLOWS_BOTS if request.allow_bots else BotPolicy.PEOPLE_ONLY
        bot_policy = BotPolicy.BOTS if caller.bot else bot_policy
        if await self._sits_in(game, caller.id):
            if not await self._locator.catch_up():
                raise unavailable("the table at which you last sat")
            if await self._sits_in(game, caller.id):
                raise _already_seated()
        if table:
            table.check_admits(bot_policy, room)
        chair = request.chair if request.HasField("chair") else None
        if chair is not None:  # the matcher checks again, as it reserves the chair
            private = bool(table.private) if table else kind == "private"
            info = room.table_info(table.id if table else "", private=private)
            await chair_for(self._db, info, chair)
        balance = 0
        if usual := max(room.buy_in_default for room in rooms):
            balance = await self._peers.balance(caller, wanted=request.buy_in or usual)
        if kind == "quick":
            room = self._rooms.for_quick_match(game, balance)
        room.check_buy_in(request.buy_in)
        if balance < (needed := request.buy_in or room.buy_in_min):
            message = f"That takes {needed:,} chips in {room.name}, and you have {balance:,}."
            raise Refused(Reason.REASON_INSUFFICIENT_FUNDS, message)
        rated = kind != "private" and room.seating.players_max > 1
        rating = await self._peers.rating(game, caller.id) if rated else None
        now_ms = self._world.now_ms()
        return Ticket(
            id=self._world.new_id("k"),
            request_id=key.id,
            fingerprint=key.fingerprint,
            player_id=caller.id,
            bot_policy=bot_policy,
            rating=rating,
            game=game,
            room_id=room.id,
            kind=kind,
            buy_in=request.buy_in or room.usual_buy_in(balance),
            created_ms=now_ms,
            expires_ms=now_ms + self._settings.ticket_lifetime_ms,
            table_id=table.id if table else "",
            config_hash=room.config_hash,
            chair=chair,
        )

    async def _sits_in(self, game: str, player_id: str) -> bool:
        return game in (await self._games_played.find(player_id) or ())

    async def _target(self, request: CreateTicketRequest) -> _Target:
        match request.WhichOneof("target"):
            case "room_id":
                return _Target("room", [self._rooms.find(request.room_id)])
            case "private_room_id":
                return _Target("private", [self._rooms.find(request.private_room_id)])
            case "quick_match_game":
                return _Target("quick", self._rooms.of_game(request.quick_match_game))
            case "table_id":
                table = await seat_store.find_public_table(self._db, request.table_id)
            case "invitation_code":
                code = read_code(request.invitation_code)
                table = await seat_store.find_invitation(self._db, code)
            case _:
                message = "Name a room, a game for a quick match, a table or an invitation code."
                raise Refused(Reason.REASON_INVALID_REQUEST, message)
        return _Target("table", [self._rooms.find(table.room_id)], table)

    async def _record(
        self, tx: Transaction, requests: Sequence[_Request]
    ) -> list[Ticket | Refused]:
        """Answers the requests of several players, one of each."""
        player_ids = [key.player_id for key, _ in requests]
        repeated = await stored_outcomes(tx, [key for key, _ in requests])
        waiting: dict[str, list[Ticket]] = {player_id: [] for player_id in player_ids}
        for ticket in await ticket_store.waiting_among(tx, player_ids):
            waiting[ticket.player_id].append(ticket)
        seated = await seat_store.games_played_by(tx, player_ids)
        counts = await seat_store.room_counts(tx)
        room_for = self._settings.tickets_waiting_max - sum(c.waiting for c in counts.values())

        answers: list[Ticket | Refused] = []
        outcome_ids: dict[IdempotencyKey, str] = {}
        new: list[Ticket] = []
        for key, draft in requests:
            if (first := repeated.get(key)) is not None:
                answers.append(
                    await ticket_store.get(tx, first) if isinstance(first, str) else first
                )
                continue
            games = seated.get(key.player_id, set())
            answer = _decide(key, draft, waiting[key.player_id], games, full=len(new) >= room_for)
            answers.append(answer)
            if isinstance(answer, Ticket):
                outcome_ids[key] = answer.id
                if answer not in waiting[key.player_id]:
                    new.append(answer)
        await self._transitions.open_tickets(tx, new)
        await store_outcomes(tx, outcome_ids, self._allowance)
        return answers


def _decide(
    key: IdempotencyKey,
    draft: Ticket | Refused,
    waiting: Sequence[Ticket],
    games_played: set[str],
    *,
    full: bool,
) -> Ticket | Refused:
    """The player's waiting ticket for the same thing, or else the draft if it may wait."""
    for ticket in waiting:
        if ticket.fingerprint == key.fingerprint:
            return ticket
    if isinstance(draft, Refused):
        return draft
    if any(ticket.game == draft.game for ticket in waiting):
        message = "You already wait for a seat in this game. Cancel that ticket first."
        return Refused(Reason.REASON_ALREADY_SEATED, message)
    if draft.game in games_played:
        return _already_seated()
    if full:
        message = "Too many players are waiting for a seat. Try again shortly."
        return Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=2_000)
    return draft


def _already_seated() -> Refused:
    message = "You already have a seat in this game. Go back to that table, or leave it."
    return Refused(Reason.REASON_ALREADY_SEATED, message)
