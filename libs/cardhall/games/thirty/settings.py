"""A room's settings: their defaults and their limits."""

from cardhall.api.thirty.v1 import thirty_pb2 as pb
from cardhall.games.checks import check_range

_HOUR_MS = 3_600_000
_RANGES = {
    # More than a hidden king, and no more than a whole suit.
    "target_points": (14, 91),
    "action_timeout_ms": (1, _HOUR_MS),
    "answer_timeout_ms": (1, _HOUR_MS),
    "missed_turns_max": (1, 100),
}


def default_settings() -> pb.Settings:
    return pb.Settings(
        target_points=30, action_timeout_ms=30_000, answer_timeout_ms=15_000, missed_turns_max=3
    )


def check_settings(settings: pb.Settings) -> None:
    for name, (least, most) in _RANGES.items():
        check_range(settings, name, least, most)
