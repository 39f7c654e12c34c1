"""RFC 9113, as a peer sees it."""

import asyncio
from random import Random

import hpack
import pytest
from h2 import events
from h2.connection import H2Connection
from h2.errors import ErrorCodes as Code
from h2.settings import SettingCodes
from hyperframe import frame as hyper

from cardhall.api.gateway.v1 import play_pb2 as pb
from tests.runtime.rpc.rig import (
    PLAY,
    PREFACE,
    WATCH,
    block,
    call,
    data,
    echo,
    enveloped,
    frame,
    opening,
    peer_of,
    repeating,
    request_headers,
    saying,
    setting,
)
from tests.support.waiting import until

FIELDS = request_headers()
BLOCK = block(FIELDS)
OPEN = opening(1, PLAY)
WAITING = call(1, "wait")
LARGEST = (2**31 - 1).to_bytes(4)

CONNECTION_ERRORS = {
    "a frame that is too large": (OPEN + frame(0, 0, 1, bytes(16_385)), Code.FRAME_SIZE_ERROR),
    "data without a stream": (frame(0, 0, 0, b"x"), Code.PROTOCOL_ERROR),
    "data on an idle stream": (frame(0, 0, 1, b"x"), Code.PROTOCOL_ERROR),
    "too much padding on data": (OPEN + frame(0, 8, 1, b"\2x"), Code.PROTOCOL_ERROR),
    "too much padding on headers": (frame(1, 12, 1, b"\xffx"), Code.PROTOCOL_ERROR),
    "headers without a stream": (opening(0), Code.PROTOCOL_ERROR),
    "an even stream": (opening(2), Code.PROTOCOL_ERROR),
    "a lower stream": (opening(5) + opening(3), Code.PROTOCOL_ERROR),
    "a short priority in headers": (frame(1, 0x24, 1, b"ab"), Code.FRAME_SIZE_ERROR),
    "headers that depend on themselves": (
        frame(1, 0x24, 1, b"\0\0\0\1\0" + BLOCK),
        Code.PROTOCOL_ERROR,
    ),
    "an index beyond the table": (frame(1, 4, 1, b"\xff\x7f"), Code.COMPRESSION_ERROR),
    "a block that is cut short": (frame(1, 4, 1, BLOCK[:-1]), Code.COMPRESSION_ERROR),
    "a table that is too large": (frame(1, 4, 1, b"\x3f\xe2\x1f" + BLOCK), Code.COMPRESSION_ERROR),
    "an interrupted block": (frame(1, 0, 1, BLOCK) + frame(99, 0, 1), Code.PROTOCOL_ERROR),
    "another stream's continuation": (frame(1, 0, 1, BLOCK) + frame(9, 4, 3), Code.PROTOCOL_ERROR),
    "a continuation of nothing": (OPEN + frame(9, 4, 1), Code.PROTOCOL_ERROR),
    "a priority without a stream": (frame(2, 0, 0, b"\0\0\0\1\0"), Code.PROTOCOL_ERROR),
    "a short priority": (frame(2, 0, 1, bytes(4)), Code.FRAME_SIZE_ERROR),
    "a reset without a stream": (frame(3, 0, 0, bytes(4)), Code.PROTOCOL_ERROR),
    "a reset of an idle stream": (frame(3, 0, 1, bytes(4)), Code.PROTOCOL_ERROR),
    "a short reset": (OPEN + frame(3, 0, 1, bytes(3)), Code.FRAME_SIZE_ERROR),
    "settings on a stream": (frame(4, 0, 1), Code.PROTOCOL_ERROR),
    "settings in an acknowledgement": (frame(4, 1, 0, bytes(6)), Code.FRAME_SIZE_ERROR),
    "half a setting": (frame(4, 0, 0, bytes(3)), Code.FRAME_SIZE_ERROR),
    "pushes neither on nor off": (setting(2, 2), Code.PROTOCOL_ERROR),
    "a first window that is too large": (setting(4, 2**31), Code.FLOW_CONTROL_ERROR),
    "a setting that overflows a window": (
        OPEN + frame(8, 0, 1, (2**30).to_bytes(4)) + setting(4, 2**31 - 1),
        Code.FLOW_CONTROL_ERROR,
    ),
    "frames that would be too small": (setting(5, 16_383), Code.PROTOCOL_ERROR),
    "frames that would be too large": (setting(5, 2**24), Code.PROTOCOL_ERROR),
    "a push": (OPEN + frame(5, 4, 1, b"\0\0\0\2" + BLOCK), Code.PROTOCOL_ERROR),
    "a ping on a stream": (frame(6, 0, 1, bytes(8)), Code.PROTOCOL_ERROR),
    "a short ping": (frame(6, 0, 0, bytes(7)), Code.FRAME_SIZE_ERROR),
    "a goodbye on a stream": (frame(7, 0, 1, bytes(8)), Code.PROTOCOL_ERROR),
    "a short goodbye": (frame(7, 0, 0, bytes(7)), Code.FRAME_SIZE_ERROR),
    "an empty window update": (frame(8, 0, 0, bytes(4)), Code.PROTOCOL_ERROR),
    "a short window update": (frame(8, 0, 0, bytes(3)), Code.FRAME_SIZE_ERROR),
    "a window update on an idle stream": (frame(8, 0, 1, b"\0\0\0\1"), Code.PROTOCOL_ERROR),
    "an overflowing window": (frame(8, 0, 0, LARGEST), Code.FLOW_CONTROL_ERROR),
}

MALFORMED = {
    "no method": request_headers(_method=None),
    "no scheme": request_headers(_scheme=None),
    "an empty path": request_headers(""),
    "two paths": [FIELDS[2], *FIELDS],
    "a late pseudo-header": [*FIELDS[1:], FIELDS[0]],
    "a response's pseudo-header": [(":status", "200"), *FIELDS],
    "a capital letter": [*FIELDS, ("Token", "a")],
    "a space in a name": [*FIELDS, ("a b", "a")],
    "no name": [*FIELDS, ("", "a")],
    "a line break": [*FIELDS, ("a", "b\r\nc: d")],
    "a NUL": [*FIELDS, ("a", "\0")],
    "a header of HTTP/1": request_headers(connection="close"),
    "te other than trailers": request_headers(te="gzip"),
    "a length that is no number": request_headers(content_length="-1"),
    "two lengths": [*request_headers(content_length="1"), ("content-length", "2")],
}

STREAM_ERRORS = {
    **{
        name: (frame(1, 4, 1, block(each)), Code.PROTOCOL_ERROR) for name, each in MALFORMED.items()
    },
    "data after the end": (WAITING + frame(0, 0, 1, b"x"), Code.STREAM_CLOSED),
    "headers after the end": (WAITING + frame(1, 5, 1), Code.STREAM_CLOSED),
    "trailers that do not end": (OPEN + frame(1, 4, 1, block([("a", "b")])), Code.PROTOCOL_ERROR),
    "a pseudo-header in trailers": (OPEN + frame(1, 5, 1, BLOCK), Code.PROTOCOL_ERROR),
    "more than the length": (call(1, "wait", content_length="3"), Code.PROTOCOL_ERROR),
    "less than the length": (call(1, "wait", content_length="99"), Code.PROTOCOL_ERROR),
    "an empty window update": (OPEN + frame(8, 0, 1, bytes(4)), Code.PROTOCOL_ERROR),
    "an overflowing window": (OPEN + frame(8, 0, 1, LARGEST), Code.FLOW_CONTROL_ERROR),
}


@pytest.mark.parametrize("name", CONNECTION_ERRORS)
async def test_a_connection_error_is_named_and_ends_the_connection(parrot, peer, name):
    sent, code = CONNECTION_ERRORS[name]
    peer.send(sent)
    assert await peer.error() == ("connection", code)
    assert await peer.next(hyper.Frame) is None
    await until(lambda: not parrot.running)


@pytest.mark.parametrize("name", STREAM_ERRORS)
async def test_a_stream_error_is_named_and_spares_the_connection(parrot, peer, name):
    sent, code = STREAM_ERRORS[name]
    peer.send(sent)
    assert await peer.error() == ("stream", code)
    assert await peer.is_served()
    assert not parrot.running


@pytest.mark.parametrize(
    "greeting", [b"GET / HTTP/1.1\r\n\r\n", PREFACE + frame(6, 0, 0, bytes(8))], ids=["1.1", "ping"]
)
async def test_a_connection_begins_with_the_preface_and_settings(parrot, greeting):
    async with peer_of(parrot, greeting) as peer:
        assert await peer.error() == ("connection", Code.PROTOCOL_ERROR)


async def test_padding_priorities_continuations_trailers_and_unknown_things_are_taken(parrot):
    request = enveloped(saying("byte by byte"))
    fields = block(request_headers(content_length=str(len(request))))
    sent = (
        PREFACE
        + setting(0xF00D, 7)
        + frame(0xEE, 0xFF, 7, b"?")
        + frame(2, 0, 9, bytes(5))
        + frame(1, 0x28, 1 | 1 << 31, b"\3" + bytes(5) + fields[:9] + bytes(3))
        + frame(9, 0, 1)
        + frame(9, 4, 1, fields[9:])
        + frame(0, 0x48, 1, b"\2" + request[:3] + bytes(2))
        + frame(0, 0, 1, request[3:])
        + frame(1, 5, 1, block([("checksum", "none")]))
    )
    async with peer_of(parrot, b"") as peer:
        for byte in sent:
            peer.send(bytes([byte]))
            await asyncio.sleep(0)
        body, trailers = await peer.answer()
    assert body == enveloped(pb.SendResponse(cursor="byte by byte"))
    assert trailers == {"grpc-status": "0"}


async def test_a_ping_is_answered_and_its_answer_is_not(peer):
    peer.send(frame(6, 1, 0, b"answered") + frame(6, 0, 0, b"question"))
    pong = await peer.next(hyper.PingFrame)
    assert (pong.opaque_data, set(pong.flags)) == (b"question", {"ACK"})


async def test_frames_that_cross_a_reset_are_dropped_but_their_headers_are_remembered(parrot, peer):
    encoder, late = hpack.Encoder(), ("x-late", "yes")
    peer.send(OPEN + frame(3, 0, 1, bytes(4)) + data(1, b"late") + frame(8, 0, 1, LARGEST))
    peer.send(frame(1, 5, 1, encoder.encode([late])))
    peer.send(frame(1, 4, 3, encoder.encode([*FIELDS, late])) + data(3, enveloped(saying("a"))))
    assert (await peer.answer())[1] == {"grpc-status": "0"}
    assert late in parrot.callers[0].metadata
    assert await peer.error() == ("stream", Code.NO_ERROR)  # it need send no more


async def test_a_window_that_settings_made_negative_must_be_made_good_first(peer):
    peer.send(setting(4, 10) + opening(1, WATCH) + data(1, enveloped(repeating("x" * 100, 1))))
    assert len((await peer.next(hyper.DataFrame)).data) == 10
    peer.send(setting(4, 4) + frame(8, 0, 1, (6).to_bytes(4)))
    assert await peer.round_trip() + await peer.round_trip() == b""
    peer.send(setting(4, 7))
    assert len((await peer.next(hyper.DataFrame)).data) == 3


async def test_a_clients_goodbye_lets_its_calls_finish(parrot, peer):
    peer.send(WAITING + frame(7, 0, 0, bytes(8)))
    assert await peer.error() == ("connection", Code.NO_ERROR)
    parrot.go_on.set()
    assert (await peer.answer())[1] == {"grpc-status": "0"}
    assert await peer.next(hyper.Frame) is None


@pytest.mark.parametrize("window", [1_000, 65_535, 1 << 20])
async def test_streams_share_a_connection_within_the_windows_that_h2_enforces(parrot, window):
    random, client = Random(window), H2Connection()
    client.initiate_connection()
    client.update_settings(
        {SettingCodes.INITIAL_WINDOW_SIZE: window, SettingCodes.HEADER_TABLE_SIZE: 0}
    )
    unsent, expected, received, ended = {}, {}, {}, set()
    for stream_id in (1, 3, 5, 7):
        sizes = [random.choice([0, 9, 300, 20_000, 60_000]) for _ in range(25)]
        requests = [pb.PlayRequest(unwatch=random.randbytes(size // 2).hex()) for size in sizes]
        unsent[stream_id] = b"".join(map(enveloped, requests))
        expected[stream_id] = b"".join(enveloped(echo(each)) for each in requests)
        received[stream_id] = b""
        client.send_headers(stream_id, request_headers(PLAY))
    async with peer_of(parrot, b"") as peer, asyncio.timeout(60):
        while len(ended) < len(expected):
            for stream_id, rest in unsent.items():
                while size := min(len(rest), client.local_flow_control_window(stream_id), 9_000):
                    client.send_data(stream_id, rest[:size], end_stream=size == len(rest))
                    rest = rest[size:]
                unsent[stream_id] = rest
            unsent = {stream_id: rest for stream_id, rest in unsent.items() if rest}
            peer.send(client.data_to_send())
            chunk = await peer.reader.read(1 << 16)
            assert chunk
            for event in client.receive_data(chunk):
                if isinstance(event, events.DataReceived):
                    received[event.stream_id] += event.data
                    client.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                elif isinstance(event, events.TrailersReceived):
                    ended.add(event.stream_id)
    assert received == expected
