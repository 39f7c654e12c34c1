"""Checks the commands and watches that clients send, and passes them to the switchboard."""

import structlog

from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.api.table.v1.play_pb2 import Command, Watch
from cardhall.gateway.play.client_stream import ClientStream
from cardhall.gateway.play.router import PlayRouter
from cardhall.gateway.rate_limits import RateLimiters
from cardhall.gateway.settings import Settings
from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc.ids import require_id

log = structlog.get_logger()

CURSOR_MAX = 256
COMMAND_BYTES_MAX = 4 << 10
UNANSWERED_MAX = 64


class RequestValidator:
    def __init__(self, settings: Settings, switchboard: PlayRouter, limiters: RateLimiters) -> None:
        self.draining = False
        self._switchboard = switchboard
        self._watches_max = settings.watches_per_stream
        self._commands = limiters.add(2 * settings.commands_per_second, 2, "commands")
        # Even a line that is filtered out would cost a move more than its routing does.
        self._log_each = settings.log_level == "debug"

    def take_command(self, visitor: ClientStream, request: pb.PlayRequest) -> bool:
        if visitor.fault or not request.HasField("command"):
            return False
        self.command(visitor, request.command)
        return True

    def command(self, visitor: ClientStream, command: Command) -> None:
        request_id, table_id = command.request_id, command.table_id
        try:
            if not visitor.player_id:
                raise Refused(Reason.REASON_FORBIDDEN, "Only players may send commands.")
            self._commands.spend(visitor.player_id)
            require_id(request_id, "request_id", printable=True)
            require_id(table_id, "table_id", printable=True)
            command.DiscardUnknownFields()  # nested deep enough, they would break the whole link
            encoded = command.SerializeToString()
            if len(encoded) > COMMAND_BYTES_MAX:
                message = f"The command is too large. Keep it within {COMMAND_BYTES_MAX:,} bytes."
                raise Refused(Reason.REASON_LIMIT_REACHED, message)
            if len(visitor.unanswered) >= UNANSWERED_MAX:
                message = f"{UNANSWERED_MAX} commands are unanswered. Wait for their answers."
                raise Refused(Reason.REASON_RATE_LIMITED, message, retry_after_ms=100)
            self.refuse_if_draining()
            self._switchboard.command(visitor, request_id, table_id, encoded)
            if self._log_each:
                log.debug("command", request_id=request_id, table=table_id)
        except Refused as refused:
            self._switchboard.refuse_command(visitor, request_id, table_id, refused)

    def watch(self, visitor: ClientStream, watch: Watch) -> None:
        watches_max = self._watches_max
        try:
            self._commands.spend(visitor.identity.limit_key)
            check_watch(watch)
            if len(visitor.watches) >= watches_max and watch.table_id not in visitor.watches:
                message = f"A stream may watch {watches_max} tables. Unwatch one first."
                raise Refused(Reason.REASON_LIMIT_REACHED, message)
            self._switchboard.watch(visitor, watch)
        except Refused as refused:
            self._switchboard.end_watch(visitor, watch.table_id, refused)

    def refuse_if_draining(self) -> None:
        if self.draining:
            raise stopping()


def stopping() -> Refused:
    return Refused(Reason.REASON_UNAVAILABLE, "This gateway is stopping. Connect again.")


def check_watch(watch: Watch) -> None:
    require_id(watch.table_id, "table_id", printable=True)
    if len(watch.cursor) > CURSOR_MAX or not watch.cursor.isprintable():
        message = "The cursor is not one from an update. Watch without it."
        raise Refused(Reason.REASON_INVALID_REQUEST, message)
