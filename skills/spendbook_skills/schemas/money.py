"""Money is exact: decimals at the edges, and integer billionths of a dollar ("nanos") inside."""

from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, Field, PlainSerializer, WithJsonSchema

USD_MAX = 1_000_000_000
_NANO = Decimal("1e-9")
_NANOS_PER_DOLLAR = Decimal("1e9")


def rounded(dollars: Decimal) -> Decimal:
    """Round to the nearest nano, but never from something to nothing."""
    nearest = dollars.quantize(_NANO, ROUND_HALF_UP)
    return _NANO if not nearest and dollars > 0 else nearest


def to_nanos(dollars: Decimal) -> int:
    return int(rounded(dollars) * _NANOS_PER_DOLLAR)


def nearest_nanos(dollars: Decimal | int) -> int:
    """A bill's parts must add up, so this rounds to the nearest and a tiny one may become zero."""
    return round(Decimal(dollars).scaleb(9))


@lru_cache(maxsize=1024)  # Caps, usual amounts and zero come again and again.
def to_dollars(nanos: int) -> Decimal:
    return Decimal(nanos).scaleb(-9)


def format_usd(dollars: Decimal) -> str:
    """Write dollars in plain notation, with at least two decimals and no other trailing zeros."""
    if not dollars:
        return "0.00"
    # `str` is far quicker than `format`, but gives tiny and huge amounts an exponent.
    plain = str(dollars)
    whole, _, fraction = (format(dollars, "f") if "E" in plain else plain).partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2, '0')}"


@lru_cache(maxsize=1024)
def format_nanos(nanos: int) -> str:
    """Write an amount as `format_usd` does."""
    digits = str(abs(nanos)).rjust(10, "0")
    return f"{'-' if nanos < 0 else ''}{digits[:-9]}.{digits[-9:-7]}{digits[-7:].rstrip('0')}"


def format_dollars(dollars: Decimal) -> str:
    """Write dollars for a sentence, such as -$4.00."""
    return f"{'-' if dollars < 0 else ''}${format_usd(abs(dollars))}"


Dollars = Annotated[Decimal, PlainSerializer(format_usd, return_type=str, when_used="json")]
"""An amount in an answer is a decimal string."""

Usd = Annotated[
    Dollars,
    Field(ge=0, le=USD_MAX, allow_inf_nan=False),
    AfterValidator(rounded),
    WithJsonSchema(
        {"type": ["number", "string"], "minimum": 0, "maximum": USD_MAX}, mode="validation"
    ),
]
"""An amount in a request is a number or a decimal string."""


def in_dollars(currency: str) -> str:
    if currency.strip().upper() != "USD":
        raise ValueError(
            f"{currency[:16]!r} is not supported: only USD is, and nothing is converted"
        )
    return "USD"


Currency = Annotated[str, AfterValidator(in_dollars)]
