"""The typed error that games, services and clients raise when they reject a request."""

from cardhall.api.common.v1.common_pb2 import Reason, Refusal

__all__ = ["Reason", "Refused", "quoted"]

_QUOTED_CHARACTERS_MAX = 40


class Refused(Exception):
    """A rejected request: a machine-readable reason, and a sentence that says what to do."""

    def __init__(self, reason: Reason.ValueType, message: str, retry_after_ms: int = 0) -> None:
        super().__init__(reason, message, retry_after_ms)
        self.reason = reason
        self.message = message
        self.retry_after_ms = retry_after_ms

    def __str__(self) -> str:
        return self.message

    @property
    def uncertain(self) -> bool:
        """Whether the request may have taken effect, so that only a retry can tell."""
        return self.reason in (
            Reason.REASON_UNAVAILABLE,
            Reason.REASON_INTERNAL,
            Reason.REASON_WRONG_NODE,
        )

    @classmethod
    def from_proto(cls, refusal: Refusal) -> "Refused":
        return cls(refusal.reason, refusal.message, refusal.retry_after_ms)

    def to_proto(self) -> Refusal:
        return Refusal(reason=self.reason, message=self.message, retry_after_ms=self.retry_after_ms)


def quoted(text: str) -> str:
    """A user's text made fit for a message: cut short, with control characters escaped."""
    cut = text[:_QUOTED_CHARACTERS_MAX]
    return repr(cut if cut == text else cut + "…")
