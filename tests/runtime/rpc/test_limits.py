"""What one client can make the gRPC server hold, and for how long."""

import asyncio

import grpc
import pytest

from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.refusals import Reason
from cardhall.runtime import rpc
from cardhall.runtime.rpc import grpc_handlers
from tests.runtime.rpc.echo_server import (
    PLAY,
    SEND,
    WATCH,
    client_of,
    cursors,
    each_of,
    echo_server,
    raw_channel,
    read_to_end,
    refusal_in,
    repeating,
    saying,
)
from tests.support.refusals import refused
from tests.support.waiting import until


@pytest.mark.parametrize(("size", "words"), [(70_000, "65,536 bytes"), (5_000_000, "Too large")])
async def test_a_request_that_is_too_large_fails_only_its_call(client, size, words):
    with refused("LIMIT_REACHED", words):
        await client.send(saying("a" * size))
    with refused("LIMIT_REACHED", words):
        await cursors(client.play(each_of("a" * size)))
    assert (await client.send(saying("a"))).cursor == "a"


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
async def test_a_compressed_request_counts_at_its_full_size(channel, compression):
    send = channel.unary_unary(SEND, pb.SendRequest.SerializeToString, pb.SendResponse.FromString)
    assert (await send(saying("a" * 9_000), compression=compression)).cursor == "a" * 9_000
    refusal = await refusal_in(send(saying("a" * 1_000_000), compression=compression))
    assert refusal.reason == Reason.REASON_LIMIT_REACHED


async def test_large_metadata_fails_only_its_call(client):
    send = rpc.method_of(PlayClient.descriptor, "Send")
    with refused("LIMIT_REACHED"):
        await client.channel.unary(send, saying("a"), [("x-large", "a" * 20_000)])
    assert (await client.channel.unary(send, saying("a"), [("x-large", "a" * 15_000)])).cursor


async def test_a_request_that_never_comes_ends_its_call(monkeypatch, channel):
    monkeypatch.setattr(grpc_handlers, "REQUEST_TIMEOUT_S", 0.05)
    refusal = await refusal_in(channel.stream_stream(SEND)().read())
    assert "did not come within" in refusal.message


async def test_a_connection_has_no_more_open_calls_than_the_stream_limit():
    async with echo_server(streams_max=10) as echo, client_of(echo.address) as client:
        calls = [asyncio.create_task(client.send(saying("wait"))) for _ in range(20)]
        await until(lambda: echo.running >= 10)
        async with client_of(echo.address) as other:
            await other.send(saying("a"))
        assert echo.running == 10
        echo.go_on.set()
        await asyncio.gather(*calls, return_exceptions=True)


async def test_a_burst_of_calls_is_answered_in_full(echo):
    async with client_of(echo.address, timeout_s=100) as client:
        answers = await asyncio.gather(*(client.send(saying("a")) for _ in range(4_000)))
    assert {answer.cursor for answer in answers} == {"a"}


async def test_a_handler_that_does_not_read_holds_its_client_up(echo, channel):
    call = channel.stream_stream(PLAY, pb.PlayRequest.SerializeToString)()
    await call.write(pb.PlayRequest(unwatch="wait"))
    await until(lambda: echo.running)

    async def write_a_megabyte():
        for _ in range(100):
            await call.write(pb.PlayRequest(unwatch="a" * 10_000))

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(write_a_megabyte(), 1)


@pytest.mark.parametrize("size", [10_000, 200_000], ids=["later response", "first response"])
async def test_a_client_that_does_not_read_holds_its_handler_up_and_is_cut_off(monkeypatch, size):
    monkeypatch.setattr(grpc_handlers, "WRITE_TIMEOUT_S", 0.5)
    async with echo_server(request_bytes_max=1 << 20) as echo, raw_channel(echo.address) as channel:
        call = channel.unary_stream(WATCH)(repeating("x" * size, 10**6).SerializeToString())
        await until(lambda: echo.yielded and not echo.running)
        assert echo.yielded * size < 500_000
        assert (await refusal_in(read_to_end(call))).reason == Reason.REASON_TOO_SLOW
