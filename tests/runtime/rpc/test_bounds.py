"""What a client can make the server hold or do."""

import asyncio
import gc
import weakref
from contextlib import AsyncExitStack
from random import Random

import hpack
import pytest
import uvloop
from h2.errors import ErrorCodes as Code
from hyperframe import frame as hyper
from structlog.testing import capture_logs

from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.runtime.http2 import connection, server, wire
from cardhall.runtime.rpc import grpc_call, grpc_server
from tests.runtime.rpc.rig import (
    PLAY,
    PREFACE,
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
    request_headers,
    saying,
    setting,
)
from tests.support.waiting import until

CALM = ("connection", Code.ENHANCE_YOUR_CALM)
PING = frame(6, 0, 0, bytes(8))
WIDE_OPEN = setting(4, 2**31 - 1) + frame(8, 0, 0, (2**31 - 65_536).to_bytes(4))
BLOCK = block(request_headers())
MANY = connection.ALLOWANCE + 100
IDS = range(1, 2 * MANY, 2)

FLOODS = {
    "pings": lambda: PING * MANY,
    "settings": lambda: frame(4, 0, 0) * MANY,
    "long settings": lambda: frame(4, 0, 0, bytes(16_380)),
    "priorities": lambda: frame(2, 0, 1, bytes(5)) * MANY,
    "unknown frames": lambda: frame(99, 0, 0) * MANY,
    "window updates": lambda: frame(8, 0, 0, b"\0\0\0\1") * MANY,
    "empty data": lambda: opening(1, PLAY) + frame(0, 0, 1) * MANY,
    "padding": lambda: opening(1, PLAY) + frame(0, 8, 1, b"\1\0") * MANY,
    "data after a reset": lambda: opening() + frame(3, 0, 1, bytes(4)) + data(1, b"x") * MANY,
    "empty continuations": lambda: frame(1, 0, 1) + frame(9, 0, 1) * MANY,
    "full continuations": lambda: frame(1, 0, 1) + frame(9, 0, 1, bytes(16_384)) * 5,
    "headers that unpack large": lambda: frame(
        1, 4, 1, hpack.Encoder().encode([("a", "b" * 3_000)] * 30)
    ),
    "resets": lambda: b"".join(frame(1, 4, n, BLOCK) + frame(3, 0, n, bytes(4)) for n in IDS),
    "resets that it provokes": lambda: b"".join(frame(1, 4, n) for n in IDS),
}


@pytest.fixture
def listeners(monkeypatch):
    made = []
    monkeypatch.setattr(
        grpc_server, "Listener", lambda *given: made.append(server.Listener(*given)) or made[-1]
    )
    return made


@pytest.mark.parametrize("name", FLOODS)
async def test_a_flood_ends_its_own_connection_only(parrot, peer, name):
    async with peer_of(parrot) as flooder:
        flooder.send(FLOODS[name]())
        assert (await flooder.next(hyper.GoAwayFrame)).error_code == Code.ENHANCE_YOUR_CALM
    assert await peer.is_served()


async def test_a_client_may_ping_and_widen_at_every_message_as_go_does(peer):
    peer.send(opening(1, PLAY))
    for _ in range(MANY // 2):
        peer.send(data(1, enveloped(pb.PlayRequest(unwatch="a"))))
        size = len((await peer.next(hyper.DataFrame)).data).to_bytes(4)
        peer.send(PING + frame(8, 0, 0, size) + frame(8, 0, 1, size))
    assert await peer.is_served()


@pytest.mark.parametrize("packing", ["a frame each", "one frame"])
async def test_others_have_their_turns_while_a_burst_is_read(parrot, peer, packing):
    peer.send(WIDE_OPEN + opening(1, PLAY))
    await until(lambda: parrot.running)
    turns = 0

    async def count_turns():
        nonlocal turns
        while True:
            await asyncio.sleep(0)
            turns += 1

    empty = enveloped(b"")
    burst = data(1, empty * 3_000) if packing == "one frame" else data(1, empty) * 3_000
    peer.send(burst + frame(0, 1, 1))
    counting = asyncio.create_task(count_turns())
    await until(lambda: not parrot.running, every_s=0.001)
    counting.cancel()
    assert turns > 40


async def test_streams_beyond_the_limit_are_refused_until_one_ends(monkeypatch, parrot):
    monkeypatch.setattr(server, "STREAMS_MAX", 2)
    async with peer_of(parrot) as peer:
        assert (await peer.next(hyper.SettingsFrame)).settings[3] == 2
        peer.send(call(1, "wait") + call(3, "wait") + call(5))
        assert await peer.error() == ("stream", Code.REFUSED_STREAM)
        peer.send(frame(3, 0, 1, bytes(4)))
        assert await peer.is_served()


async def test_large_metadata_fails_only_its_call(peer):
    large = block(request_headers(authorization="a" * 17_000))
    peer.send(frame(1, 0, 1, large[:9_000]) + frame(9, 4, 1, large[9_000:]))
    assert reason_in((await peer.answer())[1]) == "LIMIT_REACHED"
    assert await peer.is_served()


async def test_a_large_message_is_refused_before_it_comes(peer):
    peer.send(opening() + data(1, b"\0\xff\xff\xff\xff"))
    _, trailers = await peer.answer()
    assert (trailers["grpc-status"], reason_in(trailers)) == ("8", "LIMIT_REACHED")
    assert "65,536 bytes" in trailers["grpc-message"]


async def test_a_handler_that_does_not_read_is_sent_only_a_window(parrot, peer):
    peer.send(opening(1, PLAY) + data(1, wait := enveloped(pb.PlayRequest(unwatch="wait"))))
    await until(lambda: parrot.running)
    peer.send(data(1, bytes(65_536 - len(wait))))
    await peer.round_trip()
    assert parrot.running
    peer.send(data(1, b"x"))
    assert await peer.error() == ("stream", Code.FLOW_CONTROL_ERROR)


async def test_the_connections_window_is_given_back(peer):
    first = await peer.next(hyper.WindowUpdateFrame)
    peer.send(opening() + frame(3, 0, 1, bytes(4)) + data(1, bytes(first.window_increment)))
    again = await peer.next(hyper.WindowUpdateFrame)
    assert again.stream_id == 0
    assert again.window_increment > first.window_increment / 2


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
@pytest.mark.parametrize("secure", [False, True], ids=["plain", "tls"])
def test_a_client_that_grants_all_and_reads_nothing_holds_its_handler_up(contexts, run, secure):
    serving, dialling = contexts if secure else (None, None)
    count, text = 600, "x" * 50_000

    async def scene():
        async with parrot_at(tls=serving) as parrot, peer_of(parrot, tls=dialling) as peer:
            peer.send(WIDE_OPEN + opening(1, WATCH) + data(1, enveloped(repeating(text, count))))
            seen = [-1]
            await until(lambda: seen.append(parrot.yielded) or seen[-1] == seen[-2] > 0, 20, 0.05)
            assert parrot.yielded < count / 2
            size = 0
            while parrot.running or size < count * len(text):
                size += len((await peer.next(hyper.DataFrame)).data)
            assert (await peer.answer())[1] == {"grpc-status": "0"}

    run(scene())


async def test_a_client_that_calls_and_never_reads_is_dropped(monkeypatch, listeners):
    monkeypatch.setattr(wire, "PILED_UP_BYTES_MAX", 10_000)
    async with parrot_at() as parrot, peer_of(parrot) as peer:
        peer.send(WIDE_OPEN + opening(1, WATCH) + data(1, enveloped(repeating("x" * 50_000, 999))))
        await until(lambda: any(each.congested for each in listeners[0].connections))
        ids = iter(range(3, 200_000, 2))

        def call_more():
            peer.send(b"".join(opening(next(ids), "/nothing") for _ in range(50)))
            return not parrot.running

        await until(call_more, 20)


async def test_when_memory_is_short_the_connection_that_holds_most_goes(monkeypatch, listeners):
    monkeypatch.setattr(server, "HELD_BYTES_MAX", 500_000)
    unfinished = enveloped(bytes(60_000))[:-1]
    async with parrot_at() as parrot:
        async with peer_of(parrot) as modest, peer_of(parrot) as greedy:
            modest.send(opening(1) + data(1, unfinished))
            await modest.round_trip()
            greedy.send(b"".join(opening(n) + data(n, unfinished) for n in range(1, 20, 2)))
            assert await greedy.error() == CALM
            assert 60_000 < listeners[0].held_bytes < 70_000
            assert await modest.is_served()
        await until(lambda: listeners[0].held_bytes == 0)


async def test_a_request_that_never_comes_ends_its_call(monkeypatch, peer):
    monkeypatch.setattr(grpc_call, "REQUEST_TIMEOUT_S", 0.01)
    peer.send(opening() + data(1, b"\0\0"))
    assert "did not come" in (await peer.answer())[1]["grpc-message"]


@pytest.mark.parametrize(
    "sent", [b"", PREFACE[:9], PREFACE, PREFACE + frame(4, 0, 0) + frame(1, 0, 1, BLOCK)]
)
async def test_an_unfinished_preface_or_header_block_is_not_waited_for(monkeypatch, parrot, sent):
    monkeypatch.setattr(wire, "TICK_S", 0.03)
    async with peer_of(parrot, sent) as peer:
        assert await peer.error() == CALM


async def test_an_unfinished_handshake_is_not_waited_for(monkeypatch, contexts):
    monkeypatch.setattr(server, "HANDSHAKE_TIMEOUT_S", 0.02)
    async with parrot_at(tls=contexts[0]) as parrot, peer_of(parrot, b"\x16\x03") as peer:
        assert await peer.next(hyper.Frame) is None


async def test_a_quiet_peer_is_kept_while_it_answers_pings(monkeypatch, parrot):
    monkeypatch.setattr(wire, "TICK_S", 0.02)
    async with peer_of(parrot) as peer:
        peer.send(opening(1, PLAY))
        for _ in range(3):
            peer.send(frame(6, 1, 0, (await peer.next(hyper.PingFrame)).opaque_data))
        assert parrot.running
        assert await peer.next(hyper.PingFrame)
        assert await peer.next(hyper.Frame) is None
    await until(lambda: not parrot.running)


async def test_a_finished_call_is_freed_without_the_garbage_collector(listeners):
    async with parrot_at() as parrot, peer_of(parrot) as peer:
        peer.send(call(1, "wait", grpc_timeout="1H") + opening(3, PLAY))
        await until(lambda: parrot.running == 2)
        (only,) = listeners[0].connections
        calls = weakref.WeakSet(only.streams.values())
        gc.disable()
        try:
            parrot.go_on.set()
            peer.send(frame(3, 0, 3, bytes(4)))
            await until(lambda: not calls, 5)
        finally:
            gc.enable()


def random_frames(random):
    """Mostly a fair conversation, so that the damage meets streams in every state."""
    encoder, newest = hpack.Encoder(), 1
    for _ in range(random.randrange(1, 40)):
        stream_id = random.randrange(1, newest + 1, 2)
        request = random.choice([saying("wait"), saying("refuse"), repeating("ab" * 200, 3)])
        if newest == 1 or random.random() < 0.25:
            newest += 2
            fields = request_headers(random.choice([PLAY, SEND, WATCH]), grpc_encoding="gzip")
            sent = frame(1, random.choice([4, 4, 4, 5]), newest, encoder.encode(fields))
        else:
            sent = random.choice(
                [
                    frame(0, random.choice([0, 0, 1]), stream_id, enveloped(request)),
                    frame(0, 0, stream_id, enveloped(request, random.randrange(2))[:-1]),
                    frame(3, 0, stream_id, bytes(4)),
                    frame(8, 0, random.choice([0, stream_id]), random.randrange(99).to_bytes(4)),
                    setting(4, random.choice([0, 5, 70_000])),
                    frame(1, 5, stream_id),
                ]
            )
        if (luck := random.random()) < 0.04:
            kind, flags = random.randrange(11), random.randrange(64)
            sent = frame(kind, flags, stream_id, random.randbytes(random.randrange(12)))
        elif luck < 0.1:
            at = random.randrange(len(sent))
            sent = sent[:at] + random.randbytes(random.randrange(3)) + sent[at + 1 :]
        yield sent


async def test_random_frames_never_fault_the_server_and_leave_nothing_behind(listeners):
    random, goodbyes = Random(9113), set()
    async with parrot_at() as parrot, AsyncExitStack() as held:
        lines = held.enter_context(capture_logs())
        for _ in range(400):
            async with peer_of(parrot) as peer:
                for sent in random_frames(random):
                    cut = random.randrange(len(sent))
                    for part in (sent[:cut], sent[cut:]):
                        peer.send(part)
                        await asyncio.sleep(0)
                peer.writer.write_eof()
                if goodbye := await peer.next(hyper.GoAwayFrame):
                    goodbyes.add(goodbye.error_code)
        await until(lambda: not (parrot.running or listeners[0].connections))
        assert listeners[0].held_bytes == 0
        assert not lines
        assert {Code.PROTOCOL_ERROR, Code.FRAME_SIZE_ERROR, Code.COMPRESSION_ERROR} <= goodbyes
        assert len(parrot.callers) > 10
