"""How a gRPC call ends: refusals as statuses, and statuses as refusals."""

from enum import IntEnum

from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped, unused-ignore]

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.refusals import Reason, Refused

DETAILS_KEY = "grpc-status-details-bin"
RESPONSE_BYTES_MAX = 64 << 20


class StatusCode(IntEnum):
    OK = 0
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    UNAUTHENTICATED = 16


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


def details_of(refused: Refused) -> bytes:
    status = Status(code=status_code(refused.reason), message=refused.message)
    status.details.add().Pack(refused.to_proto())
    return bytes(status.SerializeToString())


def refusal_of(code: int, message: str, details: bytes, address: str) -> Refused | None:
    """None if the status is no answer, but tells of a server that could not give one."""
    try:
        for detail in Status.FromString(details).details:
            if detail.Unpack(refusal := Refusal()):
                return Refused.from_proto(refusal)
    except DecodeError:
        return None
    if code == StatusCode.RESOURCE_EXHAUSTED:
        return Refused(Reason.REASON_LIMIT_REACHED, f"Too large: {message}.")
    if code == StatusCode.UNIMPLEMENTED:
        message = f"The server at {address} does not have this method."
        return Refused(Reason.REASON_NOT_FOUND, message)
    return None
