"""Days and weeks. A period is known by its kind and its first day, as in "2026-03-02"."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from cardhall.api.leaderboard.v1 import board_pb2 as pb
from cardhall.refusals import Reason, Refused, quoted

PeriodKind: TypeAlias = pb.PeriodKind.ValueType

DAY, WEEK, ALL_TIME = pb.PERIOD_KIND_DAY, pb.PERIOD_KIND_WEEK, pb.PERIOD_KIND_ALL_TIME
KINDS = (DAY, WEEK, ALL_TIME)

_YEARS = range(1970, 9999)


class Period(NamedTuple):
    """A day, a week or all time."""

    kind: PeriodKind
    #: Empty for all time.
    first_day: str


def period_of(kind: PeriodKind, day: date) -> Period:
    if kind == ALL_TIME:
        return Period(kind, "")
    first = day - timedelta(days=day.weekday() if kind == WEEK else 0)
    return Period(kind, first.isoformat())


def read_kind(kind: PeriodKind) -> PeriodKind:
    if kind and kind not in KINDS:
        message = f"There is no period of kind {kind}. Ask for a day, a week or all time."
        raise Refused(Reason.REASON_INVALID_REQUEST, message)
    return kind or ALL_TIME


def read_day(text: str) -> date:
    with suppress(ValueError):
        day = date.fromisoformat(text.strip())
        if day.year in _YEARS:
            return day
    message = f"{quoted(text)} is not a day since 1970. Write one like 2026-03-04."
    raise Refused(Reason.REASON_INVALID_REQUEST, message)


class Calendar:
    """Converts between times and periods in the boards' time zone."""

    def __init__(self, time_zone: str) -> None:
        self.time_zone = time_zone
        self._zone = ZoneInfo(time_zone)

    def day_of(self, time_ms: int) -> date:
        return datetime.fromtimestamp(time_ms // 1000, self._zone).date()

    def describe(self, period: Period) -> pb.Period:
        if period.kind == ALL_TIME:
            return pb.Period(kind=ALL_TIME)
        first = date.fromisoformat(period.first_day)
        following = first + timedelta(days=7 if period.kind == WEEK else 1)
        return pb.Period(
            kind=period.kind,
            first_day=period.first_day,
            start_ms=self._start_ms(first),
            end_ms=self._start_ms(following),
        )

    def _start_ms(self, day: date) -> int:
        return int(datetime.combine(day, time(), self._zone).timestamp()) * 1000
