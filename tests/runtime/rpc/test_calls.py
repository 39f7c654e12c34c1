"""gRPC, as grpcio's client, the services' client and a raw peer see it."""

import asyncio
import gzip
import socket
import ssl
import subprocess
import sys
import zlib
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

import grpc
import pytest
import uvloop
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2
from h2.errors import ErrorCodes as Code
from hyperframe import frame as hyper

from cardhall.api.common.v1 import common_pb2
from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.api.table.v1.table_pb2 import ListShardsRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.runtime import rpc
from cardhall.runtime.http2 import server, wire
from cardhall.runtime.rpc.grpc_client import GrpcChannel
from cardhall.runtime.rpc.grpc_peers import PeerChannel
from cardhall.runtime.settings import SettingsError
from tests.runtime.rpc.rig import (
    PLAY,
    REFUSAL,
    SEND,
    WATCH,
    block,
    call,
    data,
    enveloped,
    frame,
    opening,
    parrot_at,
    peer_of,
    reason_in,
    repeating,
    saying,
    setting,
)
from tests.support.refusals import refused
from tests.support.waiting import until

HELLO = saying("hello").SerializeToString()
NO_PROXY = [("grpc.enable_http_proxy", 0)]


@asynccontextmanager
async def client_of(address, kind=PeerChannel, *options, **named):
    channel = kind(address, *options, **named)
    try:
        yield PlayClient(channel)
    finally:
        await channel.close()


@pytest.fixture(params=[GrpcChannel, PeerChannel])
def kind(request):
    return request.param


@pytest.fixture
async def client(parrot, kind):
    async with client_of(parrot.address, kind) as client:
        yield client


async def unwatching(*words):
    for word in words:
        yield pb.PlayRequest(unwatch=word)


async def cursors(responses):
    return [response.frame.updates[0].cursor async for response in responses]


async def test_each_kind_of_call_carries_small_and_large_messages_in_order(kind):
    words = ["", "a", "b" * 16_379, "c" * 5_000_000, "slow", "d"]
    async with (
        parrot_at(request_bytes_max=6 << 20) as parrot,
        client_of(parrot.address, kind) as client,
    ):
        answers = await asyncio.gather(*(client.send(saying(word)) for word in words))
        assert [answer.cursor for answer in answers] == words
        assert await cursors(client.play(unwatching(*words))) == words
        assert await cursors(client.watch(repeating("e" * 9_000, 999))) == ["e" * 9_000] * 999
        assert await cursors(client.watch(repeating("", 0))) == []


async def test_a_refusal_arrives_whole_and_faults_become_refusals(client):
    with refused("RATE_LIMITED") as caught:
        await client.send(saying("refuse"))
    assert (caught.value.message, caught.value.retry_after_ms) == (REFUSAL, 250)
    with refused("INTERNAL"):
        await client.send(saying("fail"))
    with refused("UNAVAILABLE"):
        await client.send(saying("cancel"))
    with refused("LIMIT_REACHED", "65,536 bytes"):
        await client.send(saying("a" * 1_000_000))
    with refused("NOT_FOUND", "does not have this method"):
        await TableClient(client.channel).list_shards(ListShardsRequest())


async def test_a_caller_who_gives_up_or_runs_out_of_time_stops_the_handler(parrot, kind):
    async with client_of(parrot.address, kind) as client:
        waiting = asyncio.create_task(client.send(saying("wait")))
        await until(lambda: parrot.running)
        waiting.cancel()
        await until(lambda: not parrot.running)
        async with aclosing(client.watch(repeating("x" * 50_000, 10**6))) as responses:
            await anext(responses)
        await until(lambda: not parrot.running)
    async with client_of(parrot.address, kind, timeout_s=0.05) as client:
        with refused("UNAVAILABLE"):
            await client.send(saying("wait"))
        await until(lambda: not parrot.running)


async def test_the_short_cuts_keep_the_order_and_pass_refusals_on(parrot, peer):
    peer.send(opening(1, PLAY))
    for word in ("first", "early", "slow", "early"):
        peer.send(data(1, enveloped(pb.PlayRequest(unwatch=word))))
        assert word.encode() in (await peer.next(hyper.DataFrame)).data
    assert parrot.taken_early == 2
    peer.send(b"".join(data(1, enveloped(pb.PlayRequest(unwatch=w))) for w in ("slow", "after")))
    for word in (b"slow", b"after"):
        assert word in (await peer.next(hyper.DataFrame)).data
    peer.send(data(1, enveloped(pb.PlayRequest(unwatch="refuse"))))
    assert reason_in((await peer.answer())[1]) == "FORBIDDEN"


async def test_handlers_get_text_metadata_and_the_true_peer(parrot, peer):
    extra = {"authorization": "Bearer ", "trace_bin": "AAE", "x_name": "美", "cardhall_peer": "a"}
    peer.send(call(1, grpc_timeout="5S", **extra))
    await peer.answer()
    assert parrot.callers[0].metadata == (("authorization", "Bearer"), (rpc.PEER_KEY, "127.0.0.1"))


@pytest.mark.parametrize("packing", [grpc.Compression.Gzip, grpc.Compression.Deflate])
async def test_grpcio_may_compress_send_binary_metadata_and_read_the_message(parrot, packing):
    async with grpc.aio.insecure_channel(parrot.address, NO_PROXY, packing) as channel:
        send = channel.unary_unary(
            SEND, pb.SendRequest.SerializeToString, pb.SendResponse.FromString
        )
        answer = await send(saying("a" * 9_000), metadata=[("trace-bin", b"\0\xff")])
        assert answer.cursor == "a" * 9_000
        with pytest.raises(grpc.aio.AioRpcError) as caught:
            await send(saying("refuse"))
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert caught.value.details() == REFUSAL


@pytest.mark.parametrize(
    ("encoding", "body", "reason"),
    [
        (None, b"", "INVALID_REQUEST"),
        (None, enveloped(HELLO)[:-1], "INVALID_REQUEST"),
        (None, enveloped(b"\xff\xff"), "INVALID_REQUEST"),
        (None, enveloped(gzip.compress(HELLO), 1), "INVALID_REQUEST"),
        ("gzip", enveloped(gzip.compress(HELLO), 2), "INVALID_REQUEST"),
        ("gzip", enveloped(zlib.compress(HELLO), 1), "INVALID_REQUEST"),
        ("gzip", enveloped(gzip.compress(HELLO)[:-3], 1), "INVALID_REQUEST"),
        ("deflate", enveloped(zlib.compress(HELLO) + b"more", 1), "INVALID_REQUEST"),
        ("gzip", enveloped(gzip.compress(bytes(20 << 20)), 1), "LIMIT_REACHED"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
async def test_a_body_that_holds_no_fit_message_gets_a_typed_refusal(peer, encoding, body, reason):
    for stream_id, path in ((1, SEND), (3, PLAY if body else WATCH)):
        peer.send(opening(stream_id, path, grpc_encoding=encoding) + data(stream_id, body, True))
        assert reason_in((await peer.answer())[1]) == reason


@pytest.mark.parametrize(
    ("changes", "statuses"),
    [
        ({"_method": "GET"}, ("405", None)),
        ({"content_type": "application/grpc-web"}, ("415", None)),
        ({"content_type": None}, ("415", None)),
        ({"_path": "/no.Service/Call"}, ("200", "12")),
        ({"grpc_encoding": "snappy"}, ("200", "12")),
        ({"grpc_timeout": "soon"}, ("200", "3")),
        ({"grpc_timeout": "20m", "content_type": "application/grpc+proto"}, ("200", "4")),
    ],
    ids=str,
)
async def test_a_call_that_fails_before_a_response_gets_one_block(parrot, peer, changes, statuses):
    peer.send(call(1, "wait", **changes))
    body, fields = await peer.answer()
    assert (body, fields[":status"], fields.get("grpc-status")) == (b"", *statuses)
    await until(lambda: not parrot.running)


async def test_a_deadline_also_ends_a_call_whose_client_takes_nothing(parrot, peer):
    peer.send(setting(4, 0) + call(1, grpc_timeout="50m"))
    assert await peer.error() == ("stream", Code.CANCEL)


async def test_a_stop_lets_calls_finish_refuses_new_ones_and_then_ends_the_rest():
    async with AsyncExitStack() as serving:
        parrot = await serving.enter_async_context(parrot_at())
        async with peer_of(parrot) as peer:
            peer.send(call(1, "wait") + opening(3, PLAY))
            await until(lambda: parrot.running == 2)
            stopping = asyncio.create_task(serving.aclose())
            goodbye = await peer.next(hyper.GoAwayFrame)
            assert (goodbye.error_code, goodbye.last_stream_id) == (Code.NO_ERROR, 3)
            peer.send(call(5))
            assert await peer.error() == ("stream", Code.REFUSED_STREAM)
            parrot.go_on.set()
            assert (await peer.answer())[1] == {"grpc-status": "0"}
            await stopping
            assert not parrot.running
            assert await peer.next(hyper.Frame) is None


async def test_a_client_moves_on_from_a_server_that_stops_and_finds_it_again(kind):
    async with parrot_at() as second, AsyncExitStack() as serving:
        first = await serving.enter_async_context(parrot_at())
        async with (
            client_of(f"{first.address},{second.address}", kind) as either,
            client_of(first.address) as loyal,
        ):
            await loyal.send(saying("a"))
            waiting = asyncio.create_task(either.send(saying("wait")))
            await until(lambda: first.running)
            await serving.aclose()
            for failing in (waiting, loyal.send(saying("b"))):
                with refused("UNAVAILABLE"):
                    await failing
            await either.send(saying("c"))
            assert len(second.callers) == 1
            async with parrot_at(first.address):
                assert (await loyal.send(saying("d"))).cursor == "d"


async def test_a_service_opens_more_connections_when_one_is_full(monkeypatch, parrot):
    monkeypatch.setattr(server, "STREAMS_MAX", 2)
    async with client_of(parrot.address) as client:
        waiting = asyncio.gather(*(client.send(saying("wait")) for _ in range(7)))
        await until(lambda: parrot.running == 7)
        parrot.go_on.set()
        assert len(await waiting) == 7


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"HTTP/1.1 400 Bad Request\r\n\r\n",
        frame(1, 4, 1, block([(":status", "502")])) + frame(0, 1, 1, b"<html>Bad gateway</html>"),
        frame(1, 4, 1, block([(":status", "200")])) + frame(0, 1, 1),
        frame(1, 5, 1, block([(":status", "200"), ("grpc-status", "what")])),
        frame(1, 5, 1, block([(":status", "200"), ("grpc-status", "14")])),
        frame(0, 0, 1, enveloped(b"")),
        frame(3, 0, 1, (7).to_bytes(4)),
        frame(7, 0, 0, bytes(8)),
    ],
    ids=["silence", "1.1", "502", "no status", "odd status", "14", "no head", "reset", "goodbye"],
)
async def test_a_service_takes_a_dead_or_strange_server_as_unavailable(monkeypatch, reply):
    monkeypatch.setattr(wire, "TICK_S", 0.05 if not reply else 60)

    async def answer(reader, writer):
        writer.write(frame(4, 0, 0))
        try:
            await reader.readuntil(b"trailers")
            writer.write(reply)
            await reader.read()
        finally:
            writer.transport.abort()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as strange:
        async with client_of(f"127.0.0.1:{strange.sockets[0].getsockname()[1]}") as client:
            with refused("UNAVAILABLE"):
                async with asyncio.timeout(5):
                    await cursors(client.watch(repeating("a", 1)))
        await asyncio.sleep(0.01)


async def test_tls_agrees_on_h2_and_a_service_checks_the_certificate(contexts):
    serving, trusting = contexts
    async with parrot_at(tls=serving) as parrot:
        async with peer_of(parrot, tls=trusting) as peer:
            assert peer.writer.get_extra_info("ssl_object").selected_alpn_protocol() == "h2"
        async with client_of(parrot.address, PeerChannel, trusting) as client:
            assert (await client.send(saying("a" * 60_000))).cursor == "a" * 60_000
        for doubting in (ssl.create_default_context(), None):
            async with client_of(parrot.address, PeerChannel, doubting) as client:
                with refused("UNAVAILABLE"):
                    await client.send(saying("a"))


async def test_a_host_name_is_served_at_each_of_its_addresses(kind):
    found = {place[0] for *_, place in socket.getaddrinfo("localhost", 0)}
    async with parrot_at("localhost:0") as parrot:
        for host in ("localhost", *filter(is_on_this_machine, found)):
            address = f"[{host}]:{parrot.port}" if ":" in host else f"{host}:{parrot.port}"
            async with client_of(address, kind) as client:
                await client.send(saying("a"))
            assert rpc.value_of(parrot.callers[-1].metadata, rpc.PEER_KEY) in found
        with pytest.raises(SettingsError, match="address already in use"):
            async with parrot_at(f"localhost:{parrot.port}"):
                pass


def is_on_this_machine(host):
    try:
        socket.create_server((host, 0), family=socket.getaddrinfo(host, 0)[0][0]).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
async def test_reflection_answers_each_question(parrot, version):
    options = "google.protobuf.MethodOptions"
    access = common_pb2.access.number
    questions = [
        {"file_by_filename": pb.DESCRIPTOR.name},
        {"file_containing_symbol": SEND[1:].replace("/", ".")},
        {"file_containing_extension": {"containing_type": options, "extension_number": access}},
        {"all_extension_numbers_of_type": options},
        {"file_containing_symbol": "no.Such\0"},
        {"file_containing_extension": {"containing_type": options, "extension_number": -1}},
        {},
    ]
    async with grpc.aio.insecure_channel(parrot.address, NO_PROXY) as channel:
        reflect = channel.stream_stream(
            f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
            reflection_pb2.ServerReflectionRequest.SerializeToString,
            reflection_pb2.ServerReflectionResponse.FromString,
        )
        asked = [reflection_pb2.ServerReflectionRequest(**each) for each in questions]
        answers = [answer async for answer in reflect(iter(asked))]
    by_name, by_method, by_extension = (
        list(
            map(FileDescriptorProto.FromString, each.file_descriptor_response.file_descriptor_proto)
        )
        for each in answers[:3]
    )
    assert by_name == by_method
    assert by_name[0].name == pb.DESCRIPTOR.name
    assert {name for file in by_name for name in file.dependency} == {f.name for f in by_name[1:]}
    assert by_extension[0].name.endswith("common.proto")
    assert access in answers[3].all_extension_numbers_response.extension_number
    assert [each.error_response.error_code for each in answers[4:]] == [5, 5, 3]


async def test_health_knows_the_servers_services_and_no_others(parrot):
    async with grpc.aio.insecure_channel(parrot.address, NO_PROXY) as channel:
        check, asking = health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest
        answer = await check(asking(service=PlayClient.descriptor.full_name))
        assert answer.status == answer.SERVING
        with pytest.raises(grpc.aio.AioRpcError, match="NOT_FOUND"):
            await check(asking(service="no.Service"))


def test_a_service_starts_without_grpcio():
    code = "import sys, cardhall.runtime.host, cardhall.gateway.http_door; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "hpack" in modules
    assert "grpc" not in modules


@pytest.mark.parametrize("secure", [False, True], ids=["plain", "tls"])
def test_answers_that_come_just_before_a_stop_are_all_read(contexts, secure):
    serving, dialling = contexts if secure else (None, None)

    async def stop_under_open_calls():
        async with AsyncExitStack() as held:
            parrot = await held.enter_async_context(parrot_at(tls=serving))
            async with client_of(parrot.address, PeerChannel, dialling) as client:
                calls = [asyncio.create_task(client.send(saying("wait"))) for _ in range(400)]
                await until(lambda: parrot.running == len(calls))
                asyncio.get_running_loop().call_soon(parrot.go_on.set)
                await held.aclose()
                return await asyncio.gather(*calls, return_exceptions=True)

    assert {type(each) for each in uvloop.run(stop_under_open_calls())} == {pb.SendResponse}
