"""Refusals as gRPC statuses, and back. The Refusal travels in the status's details."""

from contextlib import suppress

import grpc
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped, unused-ignore]
from grpc import StatusCode
from grpc_status import rpc_status  # type: ignore[import-untyped]

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc.errors import TryAnotherServer

_DETAILS_KEY = "grpc-status-details-bin"

_STATUS_CODES = {
    Reason.REASON_INVALID_REQUEST: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_INVALID_NICKNAME: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_INVALID_PASSWORD: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_INVALID_RECEIPT: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_BUY_IN_OUT_OF_RANGE: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.REASON_REQUEST_ID_REUSED: StatusCode.ALREADY_EXISTS,
    Reason.REASON_LOGIN_TAKEN: StatusCode.ALREADY_EXISTS,
    Reason.REASON_UNAVAILABLE: StatusCode.UNAVAILABLE,
    Reason.REASON_WRONG_NODE: StatusCode.UNAVAILABLE,
    Reason.REASON_INTERNAL: StatusCode.INTERNAL,
    Reason.REASON_RATE_LIMITED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_LIMIT_REACHED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_OVERLOADED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_TOO_SLOW: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_UNAUTHENTICATED: StatusCode.UNAUTHENTICATED,
    Reason.REASON_TOKEN_EXPIRED: StatusCode.UNAUTHENTICATED,
    Reason.REASON_WRONG_CREDENTIALS: StatusCode.UNAUTHENTICATED,
    Reason.REASON_FORBIDDEN: StatusCode.PERMISSION_DENIED,
    Reason.REASON_BANNED: StatusCode.PERMISSION_DENIED,
}


def status_code(reason: Reason.ValueType) -> StatusCode:
    return _STATUS_CODES.get(reason, StatusCode.FAILED_PRECONDITION)


def status_of(refused: Refused) -> grpc.Status:
    details = Status(code=status_code(refused.reason).value[0], message=refused.message)
    if not isinstance(refused, TryAnotherServer):
        details.details.add().Pack(refused.to_proto())
    status: grpc.Status = rpc_status.to_status(details)
    return status


def refusal_of(error: grpc.aio.AioRpcError, address: str) -> Refused | None:
    """None if the server gave no answer: it is down, out of reach or too slow."""
    # Not rpc_status.from_call, which raises if a proxy has reworded the status's message.
    details = dict(tuple(error.trailing_metadata() or ())).get(_DETAILS_KEY, b"")
    with suppress(DecodeError):
        for detail in Status.FromString(details).details:
            if detail.Unpack(refusal := Refusal()):
                return Refused.from_proto(refusal)
    if error.code() == StatusCode.RESOURCE_EXHAUSTED:
        return Refused(Reason.REASON_LIMIT_REACHED, f"Too large: {error.details()}.")
    if error.code() == StatusCode.UNIMPLEMENTED:
        message = f"The server at {address} does not have this method."
        return Refused(Reason.REASON_NOT_FOUND, message)
    return None
