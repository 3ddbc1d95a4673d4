"""Time is kept as epoch milliseconds, and budgets run in the calendar windows found here."""

from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import Annotated, Literal, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, StringConstraints

SECOND = 1000
MINUTE = 60 * SECOND
QUARTER_HOUR = 15 * MINUTE
HOUR = 4 * QUARTER_HOUR
DAY = 24 * HOUR

MONTH = r"^2[0-9]{3}-(0[1-9]|1[0-2])$"

Period = Literal["hour", "day", "week", "month", "quarter", "year", "total"]
PolicyPeriod = Literal["minute", Period]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


class Window(NamedTuple):
    start: int
    end: int | None


def to_ms(moment: datetime) -> int:
    # This rounds up, so that a range with finer bounds selects the same whole milliseconds.
    return -((_EPOCH - moment) // _MILLISECOND)


def to_datetime(ms: int) -> datetime:
    return _EPOCH + ms * _MILLISECOND


@lru_cache(maxsize=256)
def format_time(ms: int) -> str:
    """Write a time as an answer has it."""
    fraction = f".{ms % SECOND:03d}000" if ms % SECOND else ""
    return f"{_format_second(ms // SECOND)}{fraction}Z"


@lru_cache(maxsize=256)
def rfc3339(ms: int) -> str:
    return f"{_format_second(ms // SECOND)}.{ms % SECOND:03d}Z"


@lru_cache(maxsize=256)
def _format_second(second: int) -> str:
    return to_datetime(second * SECOND).isoformat().removesuffix("+00:00")


def describe_time(ms: int) -> str:
    """Write a time for a message. Midnight in UTC is just its date."""
    return format_time(ms).removesuffix("T00:00:00Z")


def day_of(ms: int) -> int:
    """Find the start of a moment's day in UTC."""
    return ms - ms % DAY


def to_local(ms: int, time_zone: str) -> datetime:
    return to_datetime(ms).astimezone(ZoneInfo(time_zone))


def utc_offset(ms: int, time_zone: str) -> int:
    return (to_local(ms, time_zone).utcoffset() or timedelta()) // _MILLISECOND


def window_at(
    ms: int, period: PolicyPeriod, time_zone: str, month_start_day: int | None = None
) -> Window:
    """Find the period that contains a moment."""
    if period == "minute":
        return Window(ms - ms % MINUTE, ms - ms % MINUTE + MINUTE)
    # Every zone's periods begin on a quarter hour, so one answer serves fifteen minutes.
    return _window(ms - ms % QUARTER_HOUR, period, time_zone, month_start_day)


@lru_cache(maxsize=16_384)
def _window(ms: int, period: Period, time_zone: str, month_start_day: int | None) -> Window:
    if period == "total":
        return Window(0, None)
    if period == "hour":
        start = ms - (ms + utc_offset(ms, time_zone)) % HOUR
        return Window(start, start + HOUR)
    today = to_local(ms, time_zone).date()
    first, following = (
        _billing_month(today, month_start_day) if month_start_day else _days(today, period)
    )
    zone = ZoneInfo(time_zone)
    return Window(*(to_ms(datetime.combine(day, time(), zone)) for day in (first, following)))


def _days(today: date, period: Period) -> tuple[date, date]:
    if period == "day":
        return today, today + timedelta(days=1)
    if period == "week":
        monday = today - timedelta(days=today.weekday())
        return monday, monday + timedelta(weeks=1)
    length = _MONTHS[period]
    first = (today.year * 12 + today.month - 1) // length * length
    following = first + length
    return date(first // 12, first % 12 + 1, 1), date(following // 12, following % 12 + 1, 1)


def _billing_month(today: date, start_day: int) -> tuple[date, date]:
    """A month that is too short for the start day starts on its last day."""
    months = (divmod(today.year * 12 + today.month + ahead, 12) for ahead in (-2, -1, 0))
    starts = [date(y, m + 1, min(start_day, monthrange(y, m + 1)[1])) for y, m in months]
    return (starts[1], starts[2]) if today >= starts[1] else (starts[0], starts[1])


@cache
def time_zones() -> dict[str, str]:
    """Map each zone's name to the way it is read, with UTC first."""
    names = ["UTC", *sorted(available_timezones() - {"localtime"})]
    return {name: name.replace("_", " ") for name in names}


def _known_zone(name: str) -> str:
    if name != "UTC" and name not in time_zones():
        raise ValueError(f"unknown time zone {name[:64]!r}; use an IANA name such as Europe/Paris")
    return name


def month_named(name: str) -> Window:
    """Find the UTC window of a month that is written as `2027-06`."""
    return window_at(to_ms(datetime.fromisoformat(f"{name}-01T00:00Z")), "month", "UTC")


def day_named(name: str, time_zone: str) -> Window:
    """Find the window of a local day that is written as `2027-06-01`."""
    noon = datetime.combine(date.fromisoformat(name), time(12), ZoneInfo(time_zone))
    return window_at(to_ms(noon), "day", time_zone)


def _written_out(value: object) -> object:
    # Pydantic would guess whether a bare number is seconds or milliseconds.
    if not isinstance(value, datetime) and not (isinstance(value, str) and ":" in value):
        raise ValueError("give an RFC 3339 time such as 2026-11-01T00:00:00Z")
    return value


def _within_reach(moment: datetime) -> datetime:
    # Near the calendar's ends, a change of time zone or a day more has no date.
    if not 1900 <= moment.year < 3000:
        raise ValueError("give a time in the years 1900 to 2999")
    return moment


TimeZone = Annotated[str, AfterValidator(_known_zone)]
Bound = Annotated[AwareDatetime, BeforeValidator(_written_out)]
"""A bound is one end of a range, and may be as far off as a time can be written."""
Moment = Annotated[Bound, AfterValidator(_within_reach)]
Month = Annotated[str, StringConstraints(pattern=MONTH)]
