"""A room's settings: their defaults and their limits."""

from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.games.checks import check_range

_DAY_MS = 86_400_000
_MODES = (pb.MODE_ARCADE, pb.MODE_TIMED, pb.MODE_JOKER)
_RANGES = {
    "clock_ms": (1, _DAY_MS),
    "timed_pauses_max": (0, 100),
    "items_max": (0, 100),
    "idle_timeout_ms": (1, 30 * _DAY_MS),
}


def default_settings() -> pb.Settings:
    return pb.Settings(
        mode=pb.MODE_ARCADE,
        clock_ms=180_000,
        timed_pauses_max=3,
        items_max=3,
        idle_timeout_ms=_DAY_MS,
    )


def check_settings(settings: pb.Settings) -> None:
    if settings.mode not in _MODES:
        raise ValueError(f"mode must be one of {', '.join(map(pb.Mode.Name, _MODES))}")
    for name, (least, most) in _RANGES.items():
        check_range(settings, name, least, most)
