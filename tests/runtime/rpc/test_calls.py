"""Messages, metadata, refusals and cancellation over real gRPC."""

import asyncio
from contextlib import aclosing

import grpc
import pytest
from grpc_status import rpc_status

from cardhall.api.common.v1 import common_pb2
from cardhall.api.table.v1.table_pb2 import ListShardsRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.refusals import Reason
from cardhall.runtime import rpc
from tests.runtime.rpc.echo_server import (
    PLAY,
    REFUSAL,
    SEND,
    WATCH,
    client_of,
    cursors,
    each_of,
    echo_server,
    read_to_end,
    refusal_in,
    repeating,
    saying,
)
from tests.support.refusals import refused
from tests.support.waiting import until


async def test_each_kind_of_call_carries_small_and_large_messages_in_order():
    words = ["", "a", "b" * 16_379, "c" * 5_000_000, "d"]
    async with echo_server(request_bytes_max=6 << 20) as echo, client_of(echo.address) as client:
        answers = await asyncio.gather(*(client.send(saying(word)) for word in words))
        assert [answer.cursor for answer in answers] == words
        assert await cursors(client.play(each_of(*words))) == words
        assert await cursors(client.watch(repeating("e" * 9_000, 999))) == ["e" * 9_000] * 999
        assert await cursors(client.watch(repeating("", 0))) == []


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_refusal_arrives_whole_and_faults_become_refusals(client, streamed):
    def say(word):
        return cursors(client.play(each_of("a", word))) if streamed else client.send(saying(word))

    with refused("RATE_LIMITED") as caught:
        await say("refuse")
    assert (caught.value.message, caught.value.retry_after_ms) == (REFUSAL, 250)
    with refused("INTERNAL"):
        await say("fail")
    with refused("UNAVAILABLE"):
        await say("cancel")


async def test_any_client_reads_a_refusal_with_grpcio_status(channel):
    call = channel.unary_unary(SEND)(saying("refuse").SerializeToString())
    status = await rpc_status.aio.from_call(call)
    assert (await call.code(), status.message) == (grpc.StatusCode.RESOURCE_EXHAUSTED, REFUSAL)
    assert status.details[0].Unpack(refusal := common_pb2.Refusal())
    assert refusal.reason == Reason.REASON_RATE_LIMITED


async def test_an_unknown_method_is_not_found(client):
    with refused("NOT_FOUND", "does not have this method"):
        await TableClient(client.channel).list_shards(ListShardsRequest())


@pytest.mark.parametrize(
    ("path", "requests"), [(SEND, []), (WATCH, []), (SEND, [b"\xff\xff"]), (PLAY, [b"\xff\xff"])]
)
async def test_a_missing_or_malformed_request_is_invalid(channel, path, requests):
    refusal = await refusal_in(read_to_end(channel.stream_stream(path)(iter(requests))))
    assert refusal.reason == Reason.REASON_INVALID_REQUEST


async def test_a_caller_who_gives_up_or_runs_out_of_time_stops_the_handler(echo, client):
    waiting = asyncio.create_task(client.send(saying("wait")))
    await until(lambda: echo.running)
    waiting.cancel()
    await until(lambda: not echo.running)
    async with aclosing(client.watch(repeating("x" * 50_000, 10**6))) as responses:
        await anext(responses)
    await until(lambda: not echo.running)
    async with client_of(echo.address, timeout_s=0.05) as impatient:
        with refused("UNAVAILABLE"):
            await impatient.send(saying("wait"))
        await until(lambda: not echo.running)


async def test_a_closed_channel_refuses_its_open_and_later_calls(echo, client):
    waiting = asyncio.create_task(client.send(saying("wait")))
    await until(lambda: echo.running)
    await client.channel.close()
    for call in (waiting, client.send(saying("a"))):
        with refused("UNAVAILABLE"):
            await call


async def test_handlers_get_text_metadata_and_the_true_peer(echo, channel):
    sent = [("authorization", "Bearer "), ("trace-bin", b"\0\xff"), (rpc.PEER_KEY, "forged")]
    await channel.unary_unary(SEND)(b"", metadata=sent)
    got = [pair for pair in echo.callers[0].metadata if pair[0] != "user-agent"]
    assert got == [("authorization", "Bearer"), (rpc.PEER_KEY, "127.0.0.1")]
