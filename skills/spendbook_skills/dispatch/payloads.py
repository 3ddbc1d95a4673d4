"""Read a request from JSON text, and fingerprint it."""

import hashlib
import json
from decimal import Decimal, InvalidOperation
from typing import Any

from spendbook_skills.schemas.errors import invalid


def _lossless(number: Decimal) -> float | str:
    """Return the double that a data part would hold if it is exact, and otherwise every digit."""
    double = float(number)
    return double if Decimal(repr(double)) == number else str(number)


_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), default=_lossless, check_circular=False
).encode


def _exact(number: str) -> int | float | Decimal:
    # A double holds every digit of a number this short.
    if len(number) < 16 and 1e-99 < abs(double := float(number)) < 1e15:
        return int(double) if double.is_integer() else double
    try:
        value = Decimal(number)
    except InvalidOperation:
        raise ValueError("a number's exponent is out of range") from None
    is_whole = value.adjusted() < 15 and value == value.to_integral_value()
    return int(value) if is_whole else value


_decode = json.JSONDecoder(parse_float=_exact).decode


def read_json(text: str) -> Any:
    """Parse JSON, or raise ValueError.

    Decimals keep every digit, and `12.0` is `12`, as in a data part.
    """
    try:
        return _decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def fingerprint(payload: dict[str, Any]) -> str:
    """Hash a request, alike however it travelled and whatever the order of its keys."""
    content = payload.copy()
    content.pop("request_id", None)
    try:
        return hashlib.sha256(_encode(content).encode()).hexdigest()
    except RecursionError:
        raise invalid("request", "it is nested too deeply") from None
