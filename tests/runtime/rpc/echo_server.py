"""A real gRPC server whose handlers do as the request says, and clients for it."""

import asyncio
from contextlib import asynccontextmanager

import grpc

from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.api.gateway.v1.play_rpc import PlayClient, PlayHandlers
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_client import GrpcChannel, open_channel
from cardhall.runtime.rpc.grpc_server import serve_grpc
from cardhall.runtime.rpc.grpc_status import refusal_of

PLAY, SEND, WATCH = (
    f"/{PlayHandlers.descriptor.full_name}/{name}" for name in ("Play", "Send", "Watch")
)
REFUSAL = "100% sûr: 美玲 may not.\nAsk again."


class EchoService(PlayHandlers):
    def __init__(self):
        self.callers, self.running, self.yielded = [], 0, 0
        self.go_on = asyncio.Event()

    async def send(self, request, caller):
        self.callers.append(caller)
        self.running += 1
        try:
            return pb.SendResponse(cursor=await self._obey(request.command.request_id))
        finally:
            self.running -= 1

    async def watch(self, request, caller):
        """The table's id is how many times to repeat the cursor."""
        self.running += 1
        try:
            for _ in range(int(request.watch.table_id)):
                self.yielded += 1
                yield pb.WatchResponse(frame={"updates": [{"cursor": request.watch.cursor}]})
        finally:
            self.running -= 1

    async def play(self, request, caller):
        self.running += 1
        try:
            async for each in request:
                word = await self._obey(each.unwatch)
                yield pb.PlayResponse(frame={"updates": [{"cursor": word}]})
        finally:
            self.running -= 1

    async def _obey(self, word):
        match word:
            case "wait":
                await self.go_on.wait()
            case "refuse":
                raise Refused(Reason.REASON_RATE_LIMITED, REFUSAL, 250)
            case "fail":
                raise ZeroDivisionError
            case "cancel":
                raise asyncio.CancelledError
        return word


@asynccontextmanager
async def echo_server(address="127.0.0.1:0", request_bytes_max=1 << 16, **options):
    async def anybody(method, metadata):
        return rpc.Caller(metadata=metadata)

    echo = EchoService()
    router = rpc.Router([echo], anybody)
    async with serve_grpc(router, address, request_bytes_max=request_bytes_max, **options) as port:
        echo.port, echo.address = port, f"127.0.0.1:{port}"
        yield echo


@asynccontextmanager
async def client_of(address, *options, **named):
    channel = GrpcChannel(address, *options, **named)
    try:
        yield PlayClient(channel)
    finally:
        await channel.close()


def raw_channel(address, window_bytes=1 << 16):
    """grpcio's own channel, which takes no more than one window of what it has not read."""
    window = ("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", window_bytes)
    return open_channel(address, None, *window)


async def refusal_in(awaitable):
    try:
        await awaitable
    except grpc.aio.AioRpcError as error:
        return refusal_of(error, "")
    raise AssertionError("the call went well")


async def read_to_end(call):
    responses = []
    while (response := await call.read()) is not grpc.aio.EOF:
        responses.append(response)
    return responses


def saying(word):
    return pb.SendRequest(command={"request_id": word})


def repeating(text, times):
    return pb.WatchRequest(watch={"table_id": str(times), "cursor": text})


async def each_of(*words):
    for word in words:
        yield pb.PlayRequest(unwatch=word)


async def cursors(responses):
    return [response.frame.updates[0].cursor async for response in responses]
