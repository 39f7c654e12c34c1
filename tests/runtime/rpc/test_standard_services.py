"""Health checks and reflection."""

import asyncio
from contextlib import AsyncExitStack

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from cardhall.api.common.v1 import common_pb2
from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.api.gateway.v1.play_rpc import PlayClient
from tests.runtime.rpc.echo_server import (
    SEND,
    echo_server,
    raw_channel,
    read_to_end,
)

SERVING, NOT_SERVING = HealthCheckResponse.SERVING, HealthCheckResponse.NOT_SERVING


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
async def test_reflection_answers_each_question(channel, version):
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
    reflect = channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        ServerReflectionRequest.SerializeToString,
        ServerReflectionResponse.FromString,
    )
    answers = await read_to_end(reflect(ServerReflectionRequest(**each) for each in questions))
    by_name, by_method, by_extension = (
        [FileDescriptorProto.FromString(file) for file in found.file_descriptor_proto]
        for found in (answer.file_descriptor_response for answer in answers[:3])
    )
    assert by_name == by_method
    assert by_name[0].name == pb.DESCRIPTOR.name
    assert {name for file in by_name for name in file.dependency} == {f.name for f in by_name[1:]}
    assert by_extension[0].name.endswith("common.proto")
    assert access in answers[3].all_extension_numbers_response.extension_number
    assert [each.error_response.error_code for each in answers[4:]] == [5, 5, 3]


async def test_health_knows_the_servers_services_and_no_others(channel):
    check = HealthStub(channel).Check
    answer = await check(HealthCheckRequest(service=PlayClient.descriptor.full_name))
    assert answer.status == SERVING
    with pytest.raises(grpc.aio.AioRpcError, match="NOT_FOUND"):
        await check(HealthCheckRequest(service="no.Service"))


async def test_a_health_watch_follows_readiness_and_the_stop_although_another_does_not_read():
    ready = asyncio.Event()
    async with AsyncExitStack() as serving:
        echo = await serving.enter_async_context(echo_server(ready=ready.is_set))
        async with raw_channel(echo.address, 0) as stalled, raw_channel(echo.address) as channel:
            await HealthStub(stalled).Check(HealthCheckRequest())
            unread = HealthStub(stalled).Watch(HealthCheckRequest())
            watch = HealthStub(channel).Watch(HealthCheckRequest(), timeout=20)
            assert (await watch.read()).status == NOT_SERVING
            ready.set()
            assert (await watch.read()).status == SERVING
            stopping = asyncio.create_task(serving.aclose())
            assert (await watch.read()).status == NOT_SERVING
            await stopping
            unread.cancel()
