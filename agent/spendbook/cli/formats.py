"""Amounts, times and rows, as people and programs read them."""

import json
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from spendbook.cli.terminal import minute


def amount(value: str | int | None) -> str:
    """Answers give dollars as decimal strings and counts as numbers. No digit is dropped."""
    if value is None:
        return "unknown"
    if isinstance(value, str):
        dollars = Decimal(value)
        return f"{'-' if dollars < 0 else ''}${abs(dollars):,f}"
    return f"{value:,}"


def when(written: str) -> str:
    """A time in an answer, to the minute."""
    return minute(datetime.fromisoformat(written))


def moment(written: str | None, zone: str = "UTC") -> str | None:
    """A bare date means its midnight. The agent judges everything else."""
    with suppress(ValueError, LookupError, OSError):
        return datetime.combine(
            date.fromisoformat(written or ""), time(), ZoneInfo(zone)
        ).isoformat()
    return written


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, sort_keys=True))
