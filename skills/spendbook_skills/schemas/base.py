"""All requests and results build on these models."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from difflib import get_close_matches
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from spendbook_skills.schemas.errors import Fault, Refusal
from spendbook_skills.schemas.fields import CAPABILITY, NO_NUL, SHA256, Name, NotBoolean, Text
from spendbook_skills.schemas.periods import MONTH, Bound, describe_time, to_datetime, to_ms

PAGE_MAX = 1000
FAULTS_MAX = 10
"""A refusal names this many of a request's faults."""

_HINTS_MAX = 3
"""Finding the nearest name is slow, and a batch may have thousands of unknown ones."""

_PATTERN_CAUSES = {
    NO_NUL: "must not contain NUL characters",
    SHA256: "give a SHA-256 as 64 lower-case hexadecimal digits",
    MONTH: "give a month such as 2027-06",
    CAPABILITY: "a capability starts with '&', such as &reason.plan",
}
_TYPE_CAUSES = {
    "missing": "this field is required",
    "model_type": "must be a JSON object",
    "decimal_parsing": "give an amount in plain digits, such as 1200.50",
    "float_parsing": "give a number in plain digits, such as 0.75",
    "int_parsing": "give a whole number in plain digits, such as 1000000",
    "date_from_datetime_parsing": "give a date such as 2026-11-01",
    "datetime_from_date_parsing": "give an RFC 3339 time such as 2026-11-01T00:00:00Z",
}


def nearest(name: str, known: list[str]) -> str:
    name = name[:64].lower()
    longer_forms = [candidate for candidate in known if name in candidate]
    return get_close_matches(name, longer_forms or known, n=1, cutoff=0)[0]


class Input(BaseModel):
    """An input is what a caller wrote. Null means left out, and unknown fields are refused."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields_only(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if not data.keys() <= cls.__pydantic_fields__.keys():
            raise ValidationError.from_exception_data(cls.__name__, [*_beside_unknown(cls, data)])
        if None not in data.values():
            return data
        return {name: value for name, value in data.items() if value is not None}


def _beside_unknown(model: type[Input], data: dict[str, Any]) -> Iterator[InitErrorDetails]:
    """Yield the unknown fields, and then the faults of the rest, which they must not hide."""
    known = list(model.__pydantic_fields__)
    for number, name in enumerate(sorted(data.keys() - known)[: FAULTS_MAX + 1]):
        hint = f"; did you mean {nearest(name, known)}?" if known and number < _HINTS_MAX else ""
        unknown = field_error(ascii(name[:64])[1:-1], f"unknown field{hint}")
        yield InitErrorDetails(type=unknown, input=None)
    try:
        model.model_validate({name: data[name] for name in known if name in data})
    except ValidationError as error:
        for fault in error.errors(include_url=False, include_input=False)[:FAULTS_MAX]:
            cause = PydanticCustomError("rule", "{cause}", {"cause": cause_in(fault)})
            yield InitErrorDetails(type=cause, loc=steps_to(fault), input=None)


InputT = TypeVar("InputT", bound=Input)


def field_error(field: str, cause: str) -> PydanticCustomError:
    """Make the error for a rule that spans several fields, naming the one to blame."""
    return PydanticCustomError("rule", "{cause}", {"field": field, "cause": cause})


def steps_to(fault: ErrorDetails) -> tuple[str | int, ...]:
    context = fault.get("ctx", {})
    return (*fault["loc"], *([context["field"]] if "field" in context else []))


def path_of(steps: Iterable[str | int]) -> str:
    path = "".join(f"[{s}]" if isinstance(s, int) else f".{ascii(s[:64])[1:-1]}" for s in steps)
    return path.removeprefix(".")


def cause_in(fault: ErrorDetails) -> str:
    cause = _PATTERN_CAUSES.get(fault.get("ctx", {}).get("pattern", ""), fault["msg"])
    cause = _TYPE_CAUSES.get(fault["type"], cause).removeprefix("Value error, ")
    cause = re.sub(r"^[A-Z]\w+ should ", "must ", cause).replace(" after validation,", ",")
    return cause[0].lower() + cause[1:]


def refusal_from(error: ValidationError) -> Refusal:
    found = error.errors(include_url=False, include_input=False)
    faults = [Fault(path_of(steps_to(one)) or "value", cause_in(one)) for one in found[:FAULTS_MAX]]
    refusal = Refusal.of("invalid", faults)
    if len(found) > FAULTS_MAX:
        refusal.message += " | and more"
    return refusal


def parse(model: type[InputT], data: object) -> InputT:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise refusal_from(error) from None


class Request(Input):
    request_id: Name | None = None
    """Makes a retried write safe. Defaults to the A2A `messageId`."""


class Paged(Request):
    limit: Annotated[int, Field(ge=1, le=PAGE_MAX), NotBoolean] = 100
    """The most items to return."""
    cursor: Text | None = None
    """The `next_cursor` of the page before."""


class Ranged(Request):
    since: Bound | None = None
    """Inclusive. Left out: from the beginning."""
    until: Bound | None = None
    """Exclusive. Left out: to the end."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise field_error("until", "must not be before since")
        return self


class Output(BaseModel):
    """An output is part of an answer. A field is left out while it holds its default."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class FaultView(Output):
    field: str | None
    cause: str


class ErrorView(Output):
    code: str
    message: str
    field: str | None
    faults: list[FaultView] | None = None
    """Present if there are several. `field` is that of the first, and `message` names them all."""


class Receipt(Output):
    book: str
    sequence: int
    hash: str


class Result(Output):
    warnings: list[str] = Field(default_factory=list)

    def summary(self) -> str:
        """Sum the result up in one line, for a person or a model to read."""
        raise NotImplementedError

    def full_summary(self) -> str:
        return self.summary()


class Detailed(Result):
    """Such a result is read from detail that can be archived."""

    archived_before: datetime | None = None
    """Present if the answer may lack detail from before this time, which is archived."""

    def lacks_detail(self, before: int) -> None:
        self.archived_before = to_datetime(before)
        self.warnings.append(
            f"{describe_archive(before)}, and may be missing here; the archive's files have it"
        )

    def full_summary(self) -> str:
        if self.archived_before is None:
            return self.summary()
        return f"{self.summary()} {describe_archive(to_ms(self.archived_before))}."


def describe_archive(before: int) -> str:
    return f"Detail before {describe_time(before)} is archived"


class Recorded(Result):
    receipt: Receipt | None = None
    """The journal entry that covers this write."""


class Page(Result):
    next_cursor: str | None
    """Pass as `cursor` to continue; null on the last page."""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
