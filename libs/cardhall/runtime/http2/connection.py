"""What each frame means, at either end of a connection."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import structlog

from cardhall.runtime.http2 import frames, headers
from cardhall.runtime.http2.frames import (
    ACK,
    DATA,
    END_STREAM,
    PADDED,
    WINDOW_DEFAULT,
    WINDOW_MAX,
    ConnectionFault,
    ErrorCode,
    StreamFault,
)
from cardhall.runtime.http2.wire import Wire

if TYPE_CHECKING:
    from cardhall.runtime.http2.stream import Stream

log = structlog.get_logger()

#: How many frames that carry nothing (pings, settings, resets, window updates, empty or faulty
#: frames) a peer may send in a tick, besides those that it earns.
ALLOWANCE = 2_000
#: By each open stream and by each thing that it is sent, since honest peers answer those.
EARNED = 4
#: It is given back as it is used. Memory is bounded by the streams' own windows.
_RECEIVE_WINDOW = 16 << 20


@dataclass(slots=True)
class _Block:
    """Headers whose last frame is yet to come."""

    stream_id: int
    ends_stream: bool
    depends_on_itself: bool
    packed: bytearray
    overdue: bool = False


class Connection(Wire):
    def __init__(self, stream_window: int) -> None:
        """The window is how much the peer may send on a stream ahead of its reader."""
        super().__init__()
        assert stream_window >= WINDOW_DEFAULT, "peers may use the default until they hear of it"
        self.streams: dict[int, Stream] = {}
        #: Streams that wait for the connection's window or for the socket, longest first.
        self.queue: dict[Stream, None] = {}
        self.send_window = WINDOW_DEFAULT
        self.stream_receive_window = stream_window
        self.stream_send_window = WINDOW_DEFAULT
        self.allowance = ALLOWANCE
        #: Of the newest stream. Only clients open any.
        self.last_stream_id = 0
        #: No stream may be opened, and the connection closes after its last.
        self.retiring = False
        #: The peer's first settings have come.
        self.greeted = False
        self._received_bytes = 0
        self._decoder = headers.Decoder()
        self._block: _Block | None = None
        self._before_block = headers.NO_TABLE

    @abstractmethod
    def stream_begun(self, stream_id: int, fields: headers.Fields, ends: bool) -> None:
        """Headers have come for an id beyond the last."""

    @abstractmethod
    def say_goodbye(self, code: ErrorCode, cause: str) -> None: ...

    def settings_received(self, values: dict[int, int]) -> None:
        """For those that matter to one end only."""

    def goodbye_received(self, last_stream_id: int) -> None:
        self.retire()

    def greet(self, settings: dict[int, int]) -> None:
        common = {
            frames.INITIAL_WINDOW_SIZE: self.stream_receive_window,
            frames.MAX_HEADER_LIST_SIZE: headers.LIST_BYTES_MAX,
        }
        widening = frames.window_update(0, _RECEIVE_WINDOW - WINDOW_DEFAULT)
        self.write(frames.settings(settings | common) + widening)

    def write_headers(self, stream_id: int, block: bytes, flags: int) -> None:
        self.allowance += EARNED
        self.gather()  # a message and an end often follow
        self.write(frames.header_frames(stream_id, self._before_block + block, flags))
        self._before_block = b""

    def forget(self, stream: "Stream") -> None:
        del self.streams[stream.id]
        self.queue.pop(stream, None)
        if self.retiring and not self.streams:
            self.close()

    def retire(self) -> None:
        if not self.retiring:
            self.retiring = True
            self.say_goodbye(ErrorCode.NO_ERROR, "")
        if not self.streams:
            self.close()

    def fail(self, fault: ConnectionFault) -> None:
        log.debug("closing a connection", code=fault.code.name, cause=str(fault))
        self.say_goodbye(fault.code, str(fault))
        self.close()

    def ended(self) -> None:
        self._block = None
        for stream in list(self.streams.values()):
            stream.close()

    def resume_writing(self) -> None:
        super().resume_writing()
        # Not from within the transport's own callback, which a stream's end might close.
        self.loop.call_soon(self._serve_queue)

    def tick(self) -> None:
        super().tick()
        self.allowance = ALLOWANCE + EARNED * len(self.streams)
        if not self.open:
            return
        if not self.greeted or (self._block and self._block.overdue):
            cause = "the preface or a header block was not finished in time"
            self.fail(ConnectionFault(cause, ErrorCode.ENHANCE_YOUR_CALM))
        elif self._block:
            self._block.overdue = True

    def frame_received(self, kind: int, flags: int, stream_id: int, payload: bytes) -> None:
        try:
            if self._block:
                if kind != frames.CONTINUATION or stream_id != self._block.stream_id:
                    raise ConnectionFault("a header block was interrupted")
                self._spend()
                self._add_to_block(self._block, flags, payload)
            elif not self.greeted and (kind != frames.SETTINGS or flags & ACK):
                raise ConnectionFault("the first frame must be SETTINGS")
            elif kind == DATA:
                self._on_data(flags, stream_id, payload)
            elif kind == frames.HEADERS:
                self._on_headers(flags, stream_id, payload)
            else:
                self._spend()
                self._on_control(kind, flags, stream_id, payload)
        except StreamFault as fault:
            log.debug("resetting a stream", code=fault.code.name, cause=str(fault))
            self._spend()
            if stream := self.streams.get(stream_id):
                stream.reset(fault.code)
            else:
                self.write(frames.reset(stream_id, fault.code))

    def _spend(self, cost: int = 1) -> None:
        self.allowance -= cost
        if self.allowance < 0:
            raise ConnectionFault("too many frames carry nothing", ErrorCode.ENHANCE_YOUR_CALM)

    def _stream(self, stream_id: int) -> "Stream | None":
        """None if it is closed. Its frames are then dropped: they may have crossed its end."""
        if stream_id > self.last_stream_id or not stream_id & 1:
            raise ConnectionFault(f"stream {stream_id} was never opened")
        return self.streams.get(stream_id)

    def _on_data(self, flags: int, stream_id: int, payload: bytes) -> None:
        stream = self.streams.get(stream_id) or self._stream(stream_id)
        size = len(payload)
        self._received_bytes += size
        if self._received_bytes > _RECEIVE_WINDOW // 2:
            self.write(frames.window_update(0, self._received_bytes))
            self._received_bytes = 0
        if flags & PADDED:
            payload = frames.unpadded(payload)
        if not (stream and (payload or flags & END_STREAM)):
            self._spend()
        if stream:
            stream.receive_data(payload, size, flags & END_STREAM)

    def _on_headers(self, flags: int, stream_id: int, payload: bytes) -> None:
        if not stream_id & 1:
            raise ConnectionFault(f"{stream_id} is not the id of a client's stream")
        if flags & PADDED:
            payload = frames.unpadded(payload)
        depends_on_itself = False
        if flags & frames.PRIORITIZED:
            frames.require_size(payload[:5], 5)
            depends_on_itself, payload = frames.number_in(payload) == stream_id, payload[5:]
        self._block = _Block(stream_id, bool(flags & END_STREAM), depends_on_itself, bytearray())
        self._add_to_block(self._block, flags, payload)

    def _add_to_block(self, block: _Block, flags: int, payload: bytes) -> None:
        block.packed += payload
        if len(block.packed) > headers.BLOCK_BYTES_MAX:
            raise headers.too_large()
        if not flags & frames.END_HEADERS:
            return
        self._block = None
        self._spend(len(block.packed) >> 12)  # unpacking is slow
        fields = self._decoder.decode(bytes(block.packed))
        if block.depends_on_itself:
            raise ConnectionFault("a stream depends on itself")
        if block.stream_id > self.last_stream_id:
            self.stream_begun(block.stream_id, fields, block.ends_stream)
        elif stream := self.streams.get(block.stream_id):
            stream.receive_headers(fields, block.ends_stream)
        elif ":method" in dict(fields):
            raise ConnectionFault("a new stream needs a higher id than the last")
        else:
            self._spend()

    def _on_control(self, kind: int, flags: int, stream_id: int, payload: bytes) -> None:
        """Frames of unknown kinds are ignored, and so are priorities."""
        if stream_id and kind in (frames.SETTINGS, frames.PING, frames.GOAWAY):
            raise ConnectionFault("this frame belongs to no stream")
        match kind:
            case frames.WINDOW_UPDATE:
                frames.require_size(payload, 4)
                self._on_window_update(stream_id, frames.number_in(payload))
            case frames.PING:
                frames.require_size(payload, 8)
                if not flags & ACK:
                    self.write(frames.frame(frames.PING, ACK, 0, payload))
            case frames.RST_STREAM:
                frames.require_size(payload, 4)
                if stream := self._stream(stream_id):
                    stream.close()
            case frames.SETTINGS if flags & ACK:
                frames.require_size(payload, 0)
            case frames.SETTINGS:
                self._on_settings(payload)
            case frames.GOAWAY:
                frames.require_size(payload[:8], 8)
                self.goodbye_received(frames.number_in(payload))
            case frames.PRIORITY:
                frames.require_size(payload, 5)
                if stream_id in (0, frames.number_in(payload)):
                    raise ConnectionFault("a priority needs a stream, and another to depend on")
            case frames.PUSH_PROMISE | frames.CONTINUATION:
                raise ConnectionFault("a promise or a continuation is out of place")

    def _on_window_update(self, stream_id: int, size: int) -> None:
        if stream_id:
            if stream := self._stream(stream_id):
                if not size:
                    raise StreamFault("a window update is empty")
                stream.widen(size)
            return
        if not size:
            raise ConnectionFault("a window update is empty")
        self.send_window += size
        if self.send_window > WINDOW_MAX:
            raise _window_too_large()
        self._serve_queue()

    def _on_settings(self, payload: bytes) -> None:
        count, rest = divmod(len(payload), frames.SETTING.size)
        if rest:
            raise ConnectionFault("a setting is cut short", ErrorCode.FRAME_SIZE_ERROR)
        self._spend(count)
        values: dict[int, int] = {}
        for setting, value in frames.SETTING.iter_unpack(payload):
            if setting == frames.INITIAL_WINDOW_SIZE and value > WINDOW_MAX:
                raise _window_too_large()
            if (setting == frames.ENABLE_PUSH and value > 1) or (
                setting == frames.MAX_FRAME_SIZE and not frames.PAYLOAD_BYTES_MAX <= value < 1 << 24
            ):
                raise ConnectionFault(f"setting {setting} cannot be {value}")
            values[setting] = value
        self.greeted = True
        self.settings_received(values)
        self.write(frames.frame(frames.SETTINGS, ACK, 0))
        window = values.get(frames.INITIAL_WINDOW_SIZE, self.stream_send_window)
        if change := window - self.stream_send_window:
            self._spend(len(self.streams) >> 4)
            self.stream_send_window = window
            try:
                for stream in list(self.streams.values()):
                    stream.widen(change)
            except StreamFault:
                raise _window_too_large() from None

    def _serve_queue(self) -> None:
        while self.queue and self.send_window > 0 and not self.congested:
            stream = next(iter(self.queue))
            del self.queue[stream]
            stream.flush()


def _window_too_large() -> ConnectionFault:
    return ConnectionFault("a window is too large", ErrorCode.FLOW_CONTROL_ERROR)
