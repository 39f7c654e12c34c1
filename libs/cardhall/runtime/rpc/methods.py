"""Describes each RPC method, from its protobuf descriptor."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from cardhall.api.common.v1 import common_pb2
from cardhall.api.common.v1.common_pb2 import Access


@dataclass(frozen=True)
class Method:
    """One RPC: its path, its message types, and who may call it."""

    path: str
    handler_name: str
    request_type: type[Message]
    response_type: type[Message]
    client_streaming: bool
    server_streaming: bool
    access: Access.ValueType
    read_only: bool


@cache
def method_of(service: ServiceDescriptor, name: str) -> Method:
    method = service.methods_by_name[name]
    options: Any = method.GetOptions()
    return Method(
        path=f"/{service.full_name}/{name}",
        handler_name=re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(),
        request_type=GetMessageClass(method.input_type),
        response_type=GetMessageClass(method.output_type),
        client_streaming=method.client_streaming,
        server_streaming=method.server_streaming,
        access=options.Extensions[common_pb2.access],
        read_only=options.idempotency_level == MethodOptions.NO_SIDE_EFFECTS,
    )


def methods_of(service: ServiceDescriptor) -> list[Method]:
    return [method_of(service, method.name) for method in service.methods]
