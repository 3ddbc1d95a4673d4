"""Requests share these field types and their bounds."""

import json
import math
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

COUNT_MAX = 10**15
NESTING_MAX = 16
TAGS_MAX = 64
METADATA_CHARACTERS_MAX = 32_768
NO_NUL = r"^[^\x00]*$"
SHA256 = r"^[0-9a-f]{64}$"
CAPABILITY = r"^&[^\s\x00*]+$"

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def as_name(text: str) -> str:
    """Make another system's text fit a `Name`, since refusing it would lose the spend with it."""
    if text.isprintable():
        return text[:256]
    return text[:256].encode(errors="replace").decode().replace("\0", "?")


def _not_boolean(value: object) -> object:
    if type(value) is int:
        return value
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    # Making an int of 1e999999999 would take minutes; as a float it is refused at once.
    return float(value) if isinstance(value, Decimal) else value


def _plain(value: Any, depth: int = 0) -> Any:
    """Copy free-form JSON, refusing what either database or a data part cannot carry."""
    if depth > NESTING_MAX:
        raise ValueError(f"nested deeper than {NESTING_MAX} levels")
    match value:
        case str():
            if b"\0" in value.encode():
                raise ValueError("must not contain NUL characters")
        case dict():
            return {_plain(key): _plain(item, depth + 1) for key, item in value.items()}
        case list():
            return [_plain(item, depth + 1) for item in value]
        case int() if abs(value) >= 2**53:
            return str(value)  # A data part's doubles would change its digits.
        case float() | Decimal():
            if not math.isfinite(value):
                raise ValueError("numbers must be finite")
            return float(value)
    return value


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = _plain(metadata)
    is_short = len(repr(plain)) < METADATA_CHARACTERS_MAX // 6  # No escape is longer than that.
    if not is_short and len(_as_json(plain)) > METADATA_CHARACTERS_MAX:
        raise ValueError(f"longer than {METADATA_CHARACTERS_MAX} characters as JSON")
    return plain


NotBoolean = BeforeValidator(_not_boolean)
Name = Annotated[str, StringConstraints(min_length=1, max_length=256, pattern=NO_NUL)]
Text = Annotated[str, StringConstraints(min_length=1, max_length=2048, pattern=NO_NUL)]
Capability = Annotated[str, StringConstraints(max_length=256, pattern=CAPABILITY)]
Count = Annotated[int, Field(ge=0, le=COUNT_MAX), NotBoolean]
Percent = Annotated[float, Field(ge=0, le=100, allow_inf_nan=False), NotBoolean]
TagValue = Annotated[str, StringConstraints(max_length=256, pattern=NO_NUL)]
Tags = Annotated[dict[Name, TagValue], Field(max_length=TAGS_MAX)]
Metadata = Annotated[dict[str, Any], AfterValidator(_storable)]
