"""Play over real gRPC."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from cardhall.api.gateway.v1.play_pb2 import PlayRequest, PlayResponse
from cardhall.api.table.v1.play_pb2 import Command, Watch
from cardhall.refusals import Reason
from cardhall.runtime.rpc.grpc_client import GrpcChannel
from cardhall.runtime.rpc.grpc_server import serve_grpc
from tests.gateway.harness import (
    TABLE,
    Stream,
    event_cursors,
    guest,
    metric,
    mover,
    play,
    real,
    reason,
    seat,
)
from tests.runtime.rpc.echo_server import PLAY, raw_channel, read_to_end, refusal_in
from tests.support.waiting import until


class DealtTable:
    """Two players who are dealt in and watch events only, as busy clients do."""

    async def open(self, stack, held):
        self.stack, server = stack, stack.running["gateway"].server
        serving = serve_grpc(server, "127.0.0.1:0", request_bytes_max=1 << 16)
        self.port = await held.enter_async_context(serving)
        self.channel = GrpcChannel(f"127.0.0.1:{self.port}")
        held.push_async_callback(self.channel.close)
        players = [await guest(stack, "आशा"), await guest(stack, "美玲")]
        await seat(stack, players[0])
        self.streams = [
            await held.enter_async_context(Stream(p.via(self.channel))) for p in players
        ]
        await self.watch(self.streams[0])
        await seat(stack, players[1])
        await self.watch(self.streams[1])
        await mover(*self.streams)

    async def watch(self, stream):
        stream.send(watch=Watch(table_id=TABLE, events_only=True))
        await until(lambda: stream.updates)


@pytest.fixture
async def table(tmp_path):
    async with real(tmp_path, "table", backlog_bytes_max=1_000) as stack, AsyncExitStack() as held:
        await (table := DealtTable()).open(stack, held)
        yield table


async def test_moves_are_answered_counted_and_timed_and_newcomers_have_names(table):
    await play(6, *table.streams)
    events = [event for update in table.streams[0].updates for event in update.events]
    assert [each.seated.player.nickname for each in events if each.HasField("seated")] == ["美玲"]
    assert metric(table.stack, "cardhall_commands_total", reason="OK") == 6
    assert metric(table.stack, "cardhall_command_duration_seconds_count") == 6
    assert metric(table.stack, "cardhall_command_duration_seconds_bucket", le="10.0") == 6
    assert metric(table.stack, "cardhall_command_duration_seconds_sum") > 0


async def test_a_client_that_is_done_gets_its_last_answer_and_no_update_it_gave_up(table):
    stream = await mover(*table.streams)
    had = len(stream.updates)
    stream.send(command=stream.next_move())
    stream.send(unwatch=TABLE)
    stream.stop_sending()
    await asyncio.wait([stream.reader], timeout=10)
    assert (stream.reader.done(), stream.refusal) == (True, None)
    assert [reason(answer) for answer in stream.answers] == ["OK"]
    assert len(stream.updates) <= had + 1


async def test_a_watch_goes_on_from_the_last_frame_when_the_table_service_returns(table):
    await play(4, *table.streams)
    await table.stack.restart("table")

    def resumed(stream):
        return any(event.HasField("resumed") for each in stream.updates for event in each.events)

    await until(lambda: all(map(resumed, table.streams)))
    await play(2, *table.streams)
    for stream in table.streams:
        assert len(set(event_cursors(stream.updates))) == len(event_cursors(stream.updates))


async def test_a_watch_keeps_its_options_when_the_table_service_returns(table):
    stream = await mover(*table.streams)
    had = len(stream.updates)
    stream.send(watch=Watch(table_id=TABLE, events_only=True, without_legal_moves=True))
    await until(lambda: stream.updates[had:])
    await table.stack.restart("table")

    def resumptions():
        return [u for u in stream.updates if any(event.HasField("resumed") for event in u.events)]

    await until(resumptions)
    assert not resumptions()[0].HasField("view")
    prompts = [update.prompt for update in stream.updates[had:]]
    assert prompts[-1].id
    assert not any(prompt.legal_moves for prompt in prompts)


async def test_unknown_fields_nested_to_protobufs_limit_fail_only_their_own_command(table):
    stream = await mover(*table.streams)
    command = Command(request_id="deep", table_id=TABLE)
    command.MergeFromString(b"\x7b" * 99 + b"\x7c" * 99)
    assert reason(await stream.answer_to(command)) == "INVALID_REQUEST"


async def test_a_client_that_stops_reading_is_cut_off_and_learns_why(table):
    ravi = await guest(table.stack, "Ravi")
    watch = PlayRequest(watch=Watch(table_id=TABLE, events_only=True))
    async with raw_channel(f"127.0.0.1:{table.port}", window_bytes=100) as channel:
        opening = channel.stream_stream(
            PLAY, PlayRequest.SerializeToString, PlayResponse.FromString
        )
        call = opening(metadata=[("authorization", f"Bearer {ravi.token}")])
        await call.write(watch)
        while not (await call.read()).frame.updates:
            pass
        await play(20, *table.streams)
        assert metric(table.stack, "cardhall_streams_cut_total", reason="TOO_SLOW") == 1
        refusal = await refusal_in(read_to_end(call))
        assert refusal.reason == Reason.REASON_TOO_SLOW
