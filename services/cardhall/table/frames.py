"""What one client is sent after a commit, gathered in its encoded form."""

from functools import lru_cache

from cardhall.api.table.v1.play_pb2 import Answer, Frame, WatchEnded
from cardhall.api.table.v1.table_pb2 import Delivery, LinkResponse
from cardhall.eventlog.encoding import number_field, sized_field
from cardhall.refusals import Refused

_update, _answer = sized_field(Frame, "updates"), sized_field(Frame, "answers")
_request_id, _table_id = sized_field(Answer, "request_id"), sized_field(Answer, "table_id")
_cursor = sized_field(Answer, "cursor")
_delivery, _frame = sized_field(LinkResponse, "deliveries"), sized_field(Delivery, "frame")
_session = lru_cache(maxsize=16_384)(number_field(Delivery, "session"))
_ANONYMOUS = number_field(Delivery, "anonymous")(True)

server_time = number_field(Frame, "server_time_ms")


class OpenFrame:
    __slots__ = ("_anonymous", "_number", "_parts", "ended")

    def __init__(self, session_number: int) -> None:
        self._number = session_number
        self._parts: list[bytes] = []
        self._anonymous = True
        #: A frame's endings are read last, so what follows one needs a frame of its own.
        self.ended = False

    def add_update(self, update: bytes, *, anonymous: bool = False) -> None:
        self._parts.append(_update(update))
        if not anonymous:
            self._anonymous = False

    def accept(self, request_id: str, table_id: str, cursor: str) -> None:
        named = _request_id(request_id.encode()) + _table_id(table_id.encode())
        self._parts.append(_answer(named + _cursor(cursor.encode())))

    def refuse(self, request_id: str, table_id: str, why: Refused) -> None:
        answer = Answer(request_id=request_id, table_id=table_id, refusal=why.to_proto())
        self._parts.append(_answer(answer.SerializeToString()))

    def end_watch(self, table_id: str, why: Refused) -> None:
        ended = WatchEnded(table_id=table_id, refusal=why.to_proto())
        self._parts.append(Frame(ended=[ended]).SerializeToString())
        self.ended = True

    def close(self, stamp: bytes) -> bytes:
        """A LinkResponse that delivers the frame, stamped with a `server_time`."""
        delivery = _session(self._number) + _frame(b"".join(self._parts) + stamp)
        return _delivery(delivery + _ANONYMOUS if self._anonymous else delivery)
