"""What one client is sent after a commit, gathered in its encoded form."""

from librt.strings import BytesWriter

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

    __slots__ = ("_accepted", "_cursor", "_frame", "_number", "_plain", "_table_id", "ended")

    def __init__(self, session_number: int) -> None:
        self._number = session_number
        self._frame = BytesWriter()
        self._plain = True
        self._table_id = self._cursor = self._accepted = ""
        #: A frame's endings are read last, so what follows one needs a frame of its own.
        self.ended = False

    def add_update(self, table_id: str, update: bytes, plain_cursor: str = "") -> None:
        """Give the update's cursor only if it holds no Player."""
        _UPDATE.write(self._frame, update)
        if not plain_cursor or self._table_id not in ("", table_id):
            self._plain = False
        self._table_id, self._cursor = table_id, plain_cursor

    def accept(self, table_id: str, request_id: str, cursor: str) -> None:
        answer = BytesWriter()
        _ANSWER_REQUEST.write(answer, request_id.encode())
        _ANSWER_TABLE.write(answer, table_id.encode())
        _ANSWER_CURSOR.write(answer, cursor.encode())
        _ANSWER.write(self._frame, answer.getvalue())
        if self._accepted or self._table_id not in ("", table_id):
            self._plain = False
        self._table_id, self._accepted = table_id, request_id

    def refuse(self, table_id: str, request_id: str, why: Refused) -> None:
        answer = Answer(request_id=request_id, table_id=table_id, refusal=why.to_proto())
        self._frame.write(Frame(answers=[answer]).SerializeToString())
        self._plain = False

    def end_watch(self, table_id: str, why: Refused) -> None:
        ended = WatchEnded(table_id=table_id, refusal=why.to_proto())
        self._frame.write(Frame(ended=[ended]).SerializeToString())
        self._plain, self.ended = False, True

    def close(self, now_ms: int) -> bytes:
        """A Delivery of the frame."""
        _SERVER_TIME.write(self._frame, now_ms)
        delivery = BytesWriter()
        _SESSION.write(delivery, self._number)
        if self._plain:
            _TABLE.write(delivery, self._table_id.encode())
            _CURSOR.write(delivery, self._cursor.encode())
            _ACCEPTED.write(delivery, self._accepted.encode())
        (_PLAIN_FRAME if self._plain else _FRAME).write(delivery, self._frame.getvalue())
        return delivery.getvalue()


def link_response(frames: list[OpenFrame], now_ms: int) -> bytes:
    response = BytesWriter()
    for frame in frames:
        _DELIVERY.write(response, frame.close(now_ms))
    return response.getvalue()
