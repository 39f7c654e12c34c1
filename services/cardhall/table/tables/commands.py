"""Players' commands: each is carried out once, however often it is sent."""

import asyncio
from collections.abc import Awaitable
from hashlib import blake2b

import structlog
from google.protobuf.message import Message

from cardhall.api.table.v1.log_pb2 import Record
from cardhall.api.table.v1.play_pb2 import Command
from cardhall.eventlog.chain import parse
from cardhall.eventlog.draft import Adviser
from cardhall.eventlog.packing import tidy
from cardhall.eventlog.state import Table
from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc import reason_name
from cardhall.runtime.rpc.ids import require_id
from cardhall.table.storage.batch import Session
from cardhall.table.storage.stretches import select_records
from cardhall.table.tables.live_table import REQUESTS_REMEMBERED, LiveTable, Work
from cardhall.table.tables.record_writer import RecordWriter, advise

log = structlog.get_logger()

COMMAND_BYTES_MAX = 1_024
#: How far back a table looks for the first answer to a request.
RETRY_WINDOW_RECORDS = 10_000
#: A search takes about a millisecond, so a flood of them gets a small share of the core.
_BETWEEN_SLOW_SEARCHES_S = 0.02
#: Its own table waits with it.
_SEARCH_WAIT_MAX_S = 1.5
#: How a table that has moved on refuses the retry of an old command.
_REFUSALS_OF_OLD_COMMANDS = (
    Reason.REASON_STALE_PROMPT,
    Reason.REASON_NOT_SEATED,
    Reason.REASON_TABLE_CLOSED,
)
_OF_A_REQUEST = select_records("cursor, body", where="request = $4")
#: Copying it takes a third of the time of making another.
_BLANK_KEY = blake2b(digest_size=8)


class _SlowAdvice(Exception):
    """The command must wait until other tables have had their turn."""


def _advise_if_quick(table: Table, seat: int, command: Message, by_table: bool) -> Message | None:
    assert table.hand is not None
    if table.game.advice_is_slow(table.hand.play, seat, command):
        raise _SlowAdvice
    return advise(table, seat, command, by_table)


class Commands:
    def __init__(self, dealer: RecordWriter, *, log_each: bool) -> None:
        self.dealer = dealer
        self._log_each = log_each
        self._next_search_s = 0.0

    async def turn_to_search(self) -> None:
        now_s = asyncio.get_running_loop().time()
        turn_s = max(now_s, self._next_search_s)
        if turn_s - now_s > _SEARCH_WAIT_MAX_S:
            message = "Too many players want a hint just now. Ask again in a moment."
            raise Refused(Reason.REASON_OVERLOADED, message, retry_after_ms=1_000)
        self._next_search_s = turn_s + _BETWEEN_SLOW_SEARCHES_S
        await asyncio.sleep(turn_s - now_s)

    def take(self, session: Session, player_id: str, command: Command) -> None:
        """Gives exactly one answer, unless the link ends first."""
        request = _Request(self, session, player_id, command)
        if self._log_each:
            log.debug("command", request_id=command.request_id, table=command.table_id)
        try:
            live = request.find_table()
        except Refused as refused:
            request.refuse(refused)
            return
        self.dealer.hall.do(live, request.begin, request.refuse)


class _Request:
    __slots__ = (
        "_command",
        "_commands",
        "_key",
        "_player_id",
        "_request_id",
        "_session",
        "_table_id",
    )

    def __init__(
        self, commands: Commands, session: Session, player_id: str, command: Command
    ) -> None:
        self._commands = commands
        self._session = session
        self._player_id = player_id
        self._command = command
        self._request_id, self._table_id = command.request_id, command.table_id
        key = _BLANK_KEY.copy()
        key.update(f"{player_id} {self._request_id}".encode())
        self._key = int.from_bytes(key.digest(), "big", signed=True)

    def find_table(self) -> LiveTable:
        """Refuses a command that is not well formed."""
        if not self._player_id:
            raise Refused(Reason.REASON_FORBIDDEN, "Only players may send commands.")
        require_id(self._request_id, "request_id", printable=True)
        self._command.DiscardUnknownFields()
        if self._command.ByteSize() > COMMAND_BYTES_MAX:
            message = f"A command is at most {COMMAND_BYTES_MAX:,} bytes."
            raise Refused(Reason.REASON_LIMIT_REACHED, message)
        return self._commands.dealer.hall.find(self._table_id)

    def begin(self, live: LiveTable) -> Awaitable[None] | None:
        """Most commands are decided here and now. The others go on as an errand."""
        long_log = live.require().sequence > REQUESTS_REMEMBERED
        seen = self._key in live.requests or self._key in live.earlier_requests
        # Of old commands, only a Leave could be accepted a second time.
        if not seen and not (long_log and self._command.HasField("leave")):
            try:
                self._decide(live, _advise_if_quick)
                return None
            except _SlowAdvice:
                return self._go_on(live, self._decide_slowly)
            except Refused as refused:
                if not long_log or refused.reason not in _REFUSALS_OF_OLD_COMMANDS:
                    raise
        return self._go_on(live, self._answer_as_before)

    def refuse(self, refused: Refused) -> None:
        self._commands.dealer.metrics.commands.labels(reason_name(refused.reason)).inc()
        frame = self._commands.dealer.hall.journal.batch.frame(self._session)
        frame.refuse(self._table_id, self._request_id, refused)

    def _go_on(self, live: LiveTable, work: Work) -> Awaitable[None] | None:
        if live.errands:  # this request is the errand that is running
            return work(live)
        self._commands.dealer.hall.queue(live, work, self.refuse)
        return None

    def _decide(self, live: LiveTable, adviser: Adviser) -> None:
        dealer = self._commands.dealer
        _, now_ms = dealer.ready(live)
        record = Record()
        record.time_ms, record.actor = now_ms, self._player_id
        record.command.CopyFrom(self._command)
        cursor = dealer.write(live, record, self._key, adviser)
        batch = dealer.hall.journal.batch
        batch.frame(self._session).accept(live.id, self._request_id, cursor)
        batch.commands_accepted += 1

    async def _decide_slowly(self, live: LiveTable) -> None:
        await self._commands.turn_to_search()
        self._decide(live, advise)

    async def _answer_as_before(self, live: LiveTable) -> None:
        hall = self._commands.dealer.hall
        await hall.journal.flushed()
        table = live.require()
        first = table.sequence - RETRY_WINDOW_RECORDS + 1
        rows = await hall.db.fetch(_OF_A_REQUEST, live.id, first, table.sequence, self._key)
        if not rows:
            self._decide(live, advise)
            return
        row = rows[-1]
        if self._command.HasField("move"):
            tidy(self._command.move.command, table.game.command_type)
        if parse(row["body"]).command != self._command:
            message = "This request id was used for another command. Choose a new one."
            raise Refused(Reason.REASON_REQUEST_ID_REUSED, message)
        hall.journal.batch.frame(self._session).accept(live.id, self._request_id, row["cursor"])
