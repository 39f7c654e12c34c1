"""What one client is sent after a commit, gathered in its encoded form."""

from cardhall.api.table.v1.play_pb2 import Answer, Frame, WatchEnded
from cardhall.api.table.v1.table_pb2 import Delivery, LinkResponse
from cardhall.eventlog.encoding import Number, Sized
from cardhall.refusals import Refused

_UPDATE = Sized(Frame, "updates")
_ANSWER = Sized(Frame, "answers")
_SERVER_TIME = Number(Frame, "server_time_ms")
_ANSWER_REQUEST = Sized(Answer, "request_id")
_ANSWER_TABLE = Sized(Answer, "table_id")
_ANSWER_CURSOR = Sized(Answer, "cursor")

_DELIVERY = Sized(LinkResponse, "deliveries")
_FRAME = Sized(Delivery, "frame")
_PLAIN_FRAME = Sized(Delivery, "plain_frame")
_TABLE = Sized(Delivery, "table_id")
_CURSOR = Sized(Delivery, "cursor")
_ACCEPTED = Sized(Delivery, "accepted_request_id")
_SESSION = Number(Delivery, "session")


class OpenFrame:
    """It goes as a Delivery's `plain_frame` if all that it holds is fit for one."""

    __slots__ = ("_accepted", "_cursor", "_number", "_parts", "_plain", "_table_id", "ended")

    def __init__(self, session_number: int) -> None:
        self._number = session_number
        self._table_id = ""
        self._parts: list[bytes] = []
        self._plain = True
        self._cursor = self._accepted = b""
        #: A frame's endings are read last, so what follows one needs a frame of its own.
        self.ended = False

    def add_update(self, table_id: str, update: bytes, plain_cursor: str = "") -> None:
        """Give the update's cursor only if it holds no Player."""
        self._parts += (_UPDATE[len(update)], update)
        if not plain_cursor or self._table_id not in ("", table_id):
            self._plain = False
        self._table_id, self._cursor = table_id, plain_cursor.encode()

    def accept(self, table_id: str, request_id: str, cursor: str) -> None:
        request, table, at = request_id.encode(), table_id.encode(), cursor.encode()
        answer = _ANSWER_REQUEST[len(request)] + request + _ANSWER_TABLE[len(table)] + table
        answer += _ANSWER_CURSOR[len(at)] + at
        self._parts += (_ANSWER[len(answer)], answer)
        if self._accepted or self._table_id not in ("", table_id):
            self._plain = False
        self._table_id, self._accepted = table_id, request

    def refuse(self, table_id: str, request_id: str, why: Refused) -> None:
        answer = Answer(request_id=request_id, table_id=table_id, refusal=why.to_proto())
        self._parts.append(Frame(answers=[answer]).SerializeToString())
        self._plain = False

    def end_watch(self, table_id: str, why: Refused) -> None:
        ended = WatchEnded(table_id=table_id, refusal=why.to_proto())
        self._parts.append(Frame(ended=[ended]).SerializeToString())
        self._plain, self.ended = False, True

    def close(self, now_ms: int) -> bytes:
        """A LinkResponse that delivers the frame."""
        frame = b"".join(self._parts) + _SERVER_TIME[now_ms]
        delivery = _SESSION[self._number]
        if self._plain:
            table, at, request = self._table_id.encode(), self._cursor, self._accepted
            delivery += _TABLE[len(table)] + table + _CURSOR[len(at)] + at
            delivery += _ACCEPTED[len(request)] + request + _PLAIN_FRAME[len(frame)] + frame
        else:
            delivery += _FRAME[len(frame)] + frame
        return _DELIVERY[len(delivery)] + delivery
