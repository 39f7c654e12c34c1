"""The services that tools expect of any gRPC server: health checks and reflection."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FileDescriptor
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection_pb2

from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_status import StatusCode

_HEALTH = health_pb2.DESCRIPTOR.services_by_name["Health"]
_REFLECTION = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]


class StandardServices:
    """An rpc.Channel that takes Health.Check as its unary call, and reflection as its stream."""

    def __init__(self, names: Sequence[str], ready: Callable[[], bool]) -> None:
        self._names = names
        self._ready = ready

    def routes(self) -> dict[str, tuple[rpc.Channel, rpc.Method]]:
        check = rpc.method_of(_HEALTH, "Check")
        reflect = rpc.method_of(_REFLECTION, "ServerReflectionInfo")
        return {
            check.path: (self, check),
            reflect.path: (self, reflect),
            reflect.path.replace("v1alpha", "v1"): (self, reflect),  # the same on the wire
        }

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        if request.service and request.service not in self._names:
            raise Refused(Reason.REASON_NOT_FOUND, "This server has no such service.")
        return health_pb2.HealthCheckResponse(status="SERVING" if self._ready() else "NOT_SERVING")

    async def stream(
        self, method: rpc.Method, request: AsyncIterator[Any], metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        async for question in request:
            response = reflection_pb2.ServerReflectionResponse(original_request=question)
            try:
                self._reflect(question, response)
            except KeyError:
                response.error_response.error_code = StatusCode.NOT_FOUND
                response.error_response.error_message = "This server knows of no such thing."
            yield response

    def _reflect(self, question: Any, response: Any) -> None:
        pool: Any = descriptor_pool.Default()
        match question.WhichOneof("message_request"):
            case "list_services":
                for name in sorted([*self._names, _HEALTH.full_name, _REFLECTION.full_name]):
                    response.list_services_response.service.add(name=name)
            case "file_by_filename":
                _describe(pool.FindFileByName(question.file_by_filename), response)
            case "file_containing_symbol":
                _describe(_file_of(pool, question.file_containing_symbol), response)
            case "file_containing_extension":
                asked = question.file_containing_extension
                extended = pool.FindMessageTypeByName(asked.containing_type)
                _describe(
                    pool.FindExtensionByNumber(extended, asked.extension_number).file, response
                )
            case "all_extension_numbers_of_type":
                extended = pool.FindMessageTypeByName(question.all_extension_numbers_of_type)
                numbers = response.all_extension_numbers_response
                numbers.base_type_name = extended.full_name
                found = pool.FindAllExtensions(extended)
                numbers.extension_number.extend(sorted(each.number for each in found))
            case _:
                response.error_response.error_code = StatusCode.INVALID_ARGUMENT
                response.error_response.error_message = "The request asks nothing."


def _file_of(pool: Any, symbol: str) -> Any:
    try:
        return pool.FindFileContainingSymbol(symbol)
    except KeyError:  # the pool does not count methods among its symbols
        return pool.FindMethodByName(symbol).containing_service.file


def _describe(file: FileDescriptor, response: Any) -> None:
    """The file, and then all that it imports."""
    files = [file]
    for each in files:
        files += [imported for imported in each.dependencies if imported not in files]
        response.file_descriptor_response.file_descriptor_proto.append(each.serialized_pb)
