"""Amounts, times and rows, as people and programs read them."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from spendbook.cli.terminal import minute, visible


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


def print_csv(
    labels: Sequence[str], figures: Sequence[str], rows: Iterable[dict[str, Any]]
) -> None:
    """`labels` are the columns that hold users' text."""
    writer = csv.writer(sys.stdout)
    writer.writerow([*map(_inert, labels), *figures])
    for row in rows:
        writer.writerow(
            [*(_inert(row.get(n) or "") for n in labels), *(str(row[n]).lower() for n in figures)]
        )


def _inert(text: str) -> str:
    """Text that neither a spreadsheet nor a terminal acts on."""
    text = visible(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
