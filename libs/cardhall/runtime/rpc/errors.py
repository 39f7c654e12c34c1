"""The refusals that any transport can give."""

from cardhall.refusals import Reason, Refused


class TryAnotherServer(Refused):
    """UNAVAILABLE from a server whose replicas can do what it cannot.

    Over gRPC it carries no details, as if the server were down, so that every client fails over.
    """

    def __init__(self, message: str) -> None:
        super().__init__(Reason.REASON_UNAVAILABLE, message)


def reason_name(reason: Reason.ValueType) -> str:
    return Reason.Name(reason).removeprefix("REASON_")


def failed() -> Refused:
    message = "The server failed. Try again, and tell its operator if this goes on."
    return Refused(Reason.REASON_INTERNAL, message)


def too_large(bytes_max: int, what: str = "request") -> Refused:
    message = f"The {what} is too large. Keep it within {bytes_max:,} bytes."
    return Refused(Reason.REASON_LIMIT_REACHED, message)


def unavailable(what: str) -> Refused:
    return Refused(Reason.REASON_UNAVAILABLE, f"Cannot reach {what} just now. Try again shortly.")
