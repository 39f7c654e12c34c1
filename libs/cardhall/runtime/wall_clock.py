"""The wall clock, guarded against steps that do not last."""

import structlog

log = structlog.get_logger()

#: A smaller step is followed at once.
STEP_MS_MIN = 1_000
STEP_LASTS_MS = 60_000


class WallClock:
    """Follows the wall clock, but carries on by the monotonic clock until a step has lasted.

    It goes by the offset between the two clocks, which only a step changes.
    """

    def __init__(self) -> None:
        self._offset_ms: int | None = None
        #: The offset before the last step that was followed.
        self._earlier_offset_ms: int | None = None
        #: A step that is not followed yet: its offset, and the monotonic time when it was seen.
        self._step: tuple[int, int] | None = None

    def read(self, wall_ms: int, monotonic_ms: int) -> int:
        """The time to go by, given a reading of both clocks."""
        offset_ms = wall_ms - monotonic_ms
        if self._offset_ms is None or _close(offset_ms, self._offset_ms):
            if self._step:
                log.warning("the wall clock is back")
        elif _close(offset_ms, self._earlier_offset_ms):
            log.warning("the wall clock is back", by_ms=offset_ms - self._offset_ms)
            self._earlier_offset_ms = None
        else:
            by_ms = offset_ms - self._offset_ms
            if not (self._step and _close(offset_ms, self._step[0])):
                log.warning("the wall clock jumped", by_ms=by_ms, followed_in_ms=STEP_LASTS_MS)
                self._step = (offset_ms, monotonic_ms)
            if monotonic_ms - self._step[1] < STEP_LASTS_MS:
                return monotonic_ms + self._offset_ms
            log.warning("followed the wall clock's jump", by_ms=by_ms)
            self._earlier_offset_ms = self._offset_ms
        self._offset_ms, self._step = offset_ms, None
        return wall_ms


def _close(offset_ms: int, other_ms: int | None) -> bool:
    return other_ms is not None and abs(offset_ms - other_ms) < STEP_MS_MIN
