"""A server whose handlers do as the request says, and a peer that sends any frame at all."""

import asyncio
from base64 import b64decode
from contextlib import asynccontextmanager, suppress

import hpack
from google.rpc.status_pb2 import Status
from hyperframe import frame as hyper

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.api.gateway.v1.play_rpc import PlayHandlers
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_server import serve_grpc

PLAY, SEND, WATCH = (
    f"/{PlayHandlers.descriptor.full_name}/{name}" for name in ("Play", "Send", "Watch")
)
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
REFUSAL = "100% sûr: 美玲 may not.\nAsk again."


class Parrot(PlayHandlers):
    def __init__(self):
        self.callers, self.running, self.yielded, self.taken_early = [], 0, 0, 0
        self.go_on = asyncio.Event()

    async def send(self, request, caller):
        self.callers.append(caller)
        self.running += 1
        try:
            match word := request.command.request_id:
                case "wait":
                    await self.go_on.wait()
                case "refuse":
                    raise Refused(Reason.REASON_RATE_LIMITED, REFUSAL, 250)
                case "fail":
                    raise ZeroDivisionError
                case "cancel":
                    raise asyncio.CancelledError
            return pb.SendResponse(cursor=word)
        finally:
            self.running -= 1

    async def watch(self, request, caller):
        """The table's id is how many times to repeat the cursor."""
        self.running += 1
        try:
            times = request.watch.table_id
            for _ in range(int(times) if times.isdecimal() else 0):
                self.yielded += 1
                yield pb.WatchResponse(frame={"updates": [{"cursor": request.watch.cursor}]})
        finally:
            self.running -= 1

    async def play(self, request, caller):
        def take(each):
            if each.unwatch == "refuse":
                raise Refused(Reason.REASON_FORBIDDEN, REFUSAL)
            taken = each.unwatch != "slow" and request.send_now(echo(each).SerializeToString())
            self.taken_early += taken
            return taken

        request.take_early(take)
        self.running += 1
        try:
            async for each in request:
                if each.unwatch == "wait":
                    await self.go_on.wait()
                yield echo(each)
        finally:
            self.running -= 1


def echo(request):
    return pb.PlayResponse(frame={"updates": [{"cursor": request.unwatch}]})


@asynccontextmanager
async def parrot_at(address="127.0.0.1:0", request_bytes_max=1 << 16, tls=None):
    async def anybody(method, metadata):
        return rpc.Caller(metadata=metadata)

    parrot = Parrot()
    router = rpc.Router([parrot], anybody)
    async with serve_grpc(router, address, request_bytes_max=request_bytes_max, tls=tls) as port:
        parrot.port, parrot.address = port, f"127.0.0.1:{port}"
        yield parrot


def saying(word):
    return pb.SendRequest(command={"request_id": word})


def repeating(text, times):
    return pb.WatchRequest(watch={"table_id": str(times), "cursor": text})


def enveloped(message, flag=0):
    raw = message if isinstance(message, bytes) else message.SerializeToString()
    return bytes([flag]) + len(raw).to_bytes(4) + raw


def request_headers(path=SEND, **changes):
    """`grpc_timeout="1S"` adds a header, `_method="GET"` changes a pseudo-header."""
    fields = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "hall"}
    fields |= {"content-type": "application/grpc", "te": "trailers"}
    for name, value in changes.items():
        fields[":" + name[1:] if name[0] == "_" else name.replace("_", "-")] = value
    return [(name, value) for name, value in fields.items() if value is not None]


def frame(kind, flags, stream_id, payload=b""):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream_id.to_bytes(4) + payload


def setting(number, value):
    return frame(4, 0, 0, number.to_bytes(2) + value.to_bytes(4))


def block(fields):
    return hpack.Encoder().encode([(*each, True) for each in fields], huffman=False)


def opening(stream_id=1, path=SEND, **changes):
    return frame(1, 4, stream_id, block(request_headers(path, **changes)))


def data(stream_id, payload, end=False):
    parts = [payload[at : at + 16_384] for at in range(0, len(payload), 16_384)]
    return b"".join(frame(0, 0, stream_id, part) for part in parts) + end * frame(0, 1, stream_id)


def call(stream_id, word="hello", **changes):
    return opening(stream_id, **changes) + data(stream_id, enveloped(saying(word)), end=True)


def reason_in(trailers):
    status = Status.FromString(b64decode(trailers["grpc-status-details-bin"] + "=="))
    return rpc.reason_name(Refusal.FromString(status.details[0].value).reason)


class Peer:
    """Reads with hyperframe and hpack, and obeys no rule when it writes."""

    def __init__(self, reader, writer):
        self.reader, self.writer, self.send = reader, writer, writer.write
        self._decoder = hpack.Decoder()

    async def next(self, *kinds):
        """The next frame of these kinds, or None at the end of the connection."""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            async with asyncio.timeout(20):
                while True:
                    head = memoryview(await self.reader.readexactly(9))
                    found, length = hyper.Frame.parse_frame_header(head)
                    found.parse_body(memoryview(await self.reader.readexactly(length)))
                    if isinstance(found, hyper.HeadersFrame):
                        found.fields = dict(self._decoder.decode(found.data))
                    if isinstance(found, kinds):
                        return found
        return None

    async def answer(self):
        """The data and the last headers of the next stream that ends."""
        body = b""
        while True:
            found = await self.next(hyper.DataFrame, hyper.HeadersFrame, hyper.GoAwayFrame)
            assert isinstance(found, hyper.DataFrame | hyper.HeadersFrame), found
            if isinstance(found, hyper.DataFrame):
                body += found.data
            elif "END_STREAM" in found.flags:
                return body, found.fields

    async def error(self):
        found = await self.next(hyper.GoAwayFrame, hyper.RstStreamFrame)
        return "stream" if found.stream_id else "connection", found.error_code

    async def is_served(self, stream_id=10_001):
        self.send(call(stream_id, "still here"))
        return b"still here" in (await self.answer())[0]

    async def round_trip(self):
        """Returns once the server has read all that was sent, with the data that it sent."""
        self.send(frame(6, 0, 0, b"roundtri"))
        body = b""
        while isinstance(
            found := await self.next(hyper.PingFrame, hyper.DataFrame), hyper.DataFrame
        ):
            body += found.data
        assert found, "the connection ended"
        return body


@asynccontextmanager
async def peer_of(parrot, greeting=None, tls=None):
    peer = Peer(*await asyncio.open_connection("127.0.0.1", parrot.port, ssl=tls))
    peer.send(PREFACE + frame(4, 0, 0) if greeting is None else greeting)
    try:
        yield peer
    finally:
        peer.writer.transport.abort()
        with suppress(OSError):
            await peer.writer.wait_closed()
