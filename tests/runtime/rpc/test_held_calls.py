"""What all clients together can make the gRPC server hold, without a token."""

import asyncio
from contextlib import closing

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from cardhall.refusals import Reason
from cardhall.runtime.rpc import grpc_handlers, grpc_server, grpc_standard
from tests.runtime.rpc.echo_server import (
    SEND,
    client_of,
    echo_server,
    raw_channel,
    read_to_end,
    refusal_in,
    saying,
)
from tests.support.waiting import until

HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0\4\0\0\0\0\0"
SETTINGS_ACK = b"\0\0\0\4\1\0\0\0\0"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(grpc_handlers, "AWAITED_REQUESTS_MAX", 10)
    monkeypatch.setattr(grpc_handlers, "UNREAD_ENDS_MAX", 10)
    monkeypatch.setattr(grpc_standard, "STREAMS_MAX", 10)


def soon(awaitable):
    return asyncio.wait_for(awaitable, 8)


@pytest.mark.parametrize(
    "path",
    [
        "/grpc.health.v1.Health/Check",
        "/grpc.health.v1.Health/Watch",
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    ],
)
async def test_a_health_or_reflection_request_that_never_comes_ends_its_call(
    monkeypatch, channel, path
):
    monkeypatch.setattr(grpc_handlers, "REQUEST_TIMEOUT_S", 0.05)
    refusal = await soon(refusal_in(channel.stream_stream(path)().read()))
    assert "did not come within" in refusal.message


async def test_the_longest_awaited_request_makes_room(channel, client):
    calls = [channel.stream_stream(SEND)() for _ in range(11)]
    ends = [asyncio.create_task(refusal_in(call.read())) for call in calls]
    done, waiting = await soon(asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED))
    assert done.pop().result().reason == Reason.REASON_OVERLOADED
    assert (await client.send(saying("a"))).cursor == "a"
    for end in waiting:
        end.cancel()
    await asyncio.gather(*ends, return_exceptions=True)


async def test_the_oldest_health_watch_makes_room(channel):
    watches = []
    for _ in range(11):
        watches.append(HealthStub(channel).Watch(HealthCheckRequest()))
        await watches[-1].read()
    assert (await soon(refusal_in(read_to_end(watches[0])))).reason == Reason.REASON_OVERLOADED


async def test_a_health_watch_does_not_last_for_ever(monkeypatch, channel):
    monkeypatch.setattr(grpc_standard, "STREAM_TIMEOUT_S", 0.05)
    watch = HealthStub(channel).Watch(HealthCheckRequest())
    assert (await soon(refusal_in(read_to_end(watch)))).reason == Reason.REASON_UNAVAILABLE


async def test_a_connection_that_leaves_responses_unread_gets_no_more(echo, client):
    async with raw_channel(echo.address, window_bytes=0) as stalled:
        await stalled.unary_unary(SEND)(saying("a").SerializeToString())
        calls = []
        while len(calls) < 30 and not any(call.done() for call in calls):
            calls.append(stalled.unary_stream(SEND)(saying("a" * 9_000).SerializeToString()))
            await until(lambda: calls[-1].done() or len(echo.callers) > len(calls))
        assert len(calls) < 30
        assert (await refusal_in(calls[-1].read())).reason == Reason.REASON_OVERLOADED
        assert (await client.send(saying("a"))).cursor == "a"


@pytest.mark.parametrize("sent", [b"", HTTP2_PREFACE + SETTINGS_ACK], ids=["silent", "idle"])
async def test_a_connection_without_calls_is_closed(monkeypatch, sent):
    monkeypatch.setitem(grpc_server._OPTIONS, "grpc.server_handshake_timeout_ms", 200)
    monkeypatch.setattr(grpc_server, "IDLE_TIMEOUT_MS", 200)
    # After GOAWAY the server pings, and closes at the answer or at this timeout.
    monkeypatch.setitem(grpc_server._OPTIONS, "grpc.http2.ping_timeout_ms", 200)
    async with echo_server() as echo:
        reader, writer = await asyncio.open_connection("127.0.0.1", echo.port)
        writer.write(sent)
        with closing(writer):
            await soon(reader.read())


async def test_connections_are_limited_to_a_share_of_the_open_files(monkeypatch):
    monkeypatch.setattr(grpc_server, "open_files_max", lambda: 2)
    async with echo_server() as echo, client_of(echo.address) as first:
        await first.send(saying("a"))
        async with raw_channel(echo.address) as second:
            with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
                await second.unary_unary(SEND)(b"")
