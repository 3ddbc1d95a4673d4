"""These are the requests and results for telemetry events."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from spendbook_skills.schemas.base import (
    Detailed,
    ErrorView,
    Page,
    Paged,
    Ranged,
    Recorded,
    Request,
    counted,
    field_error,
    refusal_from,
)
from spendbook_skills.schemas.errors import Refusal
from spendbook_skills.schemas.fields import Capability, Count, Metadata, Name, Tags
from spendbook_skills.schemas.money import Dollars, Usd
from spendbook_skills.schemas.prices import PriceUsed, ServiceTier
from spendbook_skills.schemas.subjects import SpendFilter, Subject, SubjectView
from spendbook_skills.schemas.usage import Usage

EVENTS_PER_BATCH_MAX = 5000

_EARLIEST_MS = 10**12  # This is in September 2001. Any time in seconds is a far smaller number.
_FRACTIONS = (float, Decimal)


def _in_milliseconds(timestamp: int) -> int:
    if timestamp < _EARLIEST_MS:
        raise ValueError("this looks like seconds; give milliseconds since 1970")
    return timestamp


def _whole_milliseconds(value: object) -> object:
    # Clocks give fractions, and they change no amount.
    return int(value) if isinstance(value, _FRACTIONS) and 0 <= float(value) < 1e15 else value


Milliseconds = Annotated[Count, BeforeValidator(_whole_milliseconds)]


SpanKind = Literal["step", "model_call", "sdk_call", "guarded_call"]


class Event(Subject):
    """One thing that an agent did."""

    trace_id: Name
    agent_id: Name
    capability: Capability
    """Such as `&reason.plan`."""
    operation: Name
    span_id: Name | None = None
    """Unique within the trace. Left out: derived from the key, the request id and the index."""
    parent_span_id: Name | None = None
    timestamp_ms: Annotated[Milliseconds, AfterValidator(_in_milliseconds)] | None = None
    """Epoch milliseconds, at most a day ahead. Left out: the time of arrival."""
    duration_ms: Milliseconds | None = None
    tokens_consumed: Count | None = None
    """Left out: the input and output tokens of `usage`."""
    cost_usd_estimated: Usd | None = None
    """Left out: unknown, which is not zero."""
    compute_ms: Count | None = None
    status: Literal["ok", "error"] = "ok"
    error_class: Name | None = None
    metadata: Metadata | None = None
    reservation_id: Name | None = None
    """The reservation that this spend draws on."""
    response_id: Name | None = None
    """The provider's id for the call."""
    tags: Tags | None = None
    """Labels that reports can filter and group by."""
    usage: Usage | None = None
    """With `model`, gives the event its cost where it states none."""
    service_tier: ServiceTier | None = None
    """Such as `flex`, `priority`, `batch` or `fast`."""
    span_kind: SpanKind | None = None
    """Left out, the event is taken at its word. Otherwise it is a span, and a model call that
    several spans describe counts once."""
    inherit_agent: bool = False
    """`agent_id` is a last resort, after the agent of its key, an outer span or its reservation."""


def _keep_refusal(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError as error:
        return refusal_from(error)


EventOrRefusal = Annotated[
    Event | Refusal,
    GetPydanticSchema(lambda _, generate: generate(Event)),
    WrapValidator(_keep_refusal),
]
"""In a batch, a bad event becomes a Refusal, so that it does not fail its neighbours."""


class EmitRequest(Request):
    events: Annotated[list[EventOrRefusal], Field(max_length=EVENTS_PER_BATCH_MAX)] | None = None
    """A batch. One bad event does not fail it."""
    event: EventOrRefusal | None = None
    """A batch of one."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.events is None) == (self.event is None):
            raise field_error("events", "give either events or one event")
        return self

    @property
    def batch(self) -> list[Event | Refusal]:
        return [self.event] if self.event else self.events or []


class RejectedEvent(ErrorView):
    index: int


class EmitResult(Recorded):
    accepted: int
    duplicates: int
    """Events that the ledger already had."""
    rejected: list[RejectedEvent]

    def summary(self) -> str:
        return describe_intake(self.accepted, self.duplicates, len(self.rejected))


def describe_intake(accepted: int, duplicates: int, rejected: int) -> str:
    return (
        f"Accepted {counted(accepted, 'event')}; "
        f"{counted(duplicates, 'duplicate')}, {rejected:,} rejected."
    )


class QueryRequest(SpendFilter, Ranged, Paged):
    status: Literal["ok", "error"] | None = None
    reservation_id: Name | None = None
    tags: Tags | None = None
    """Only events that have all these tags."""
    newest_first: bool = False


class EventView(SubjectView):
    event_id: str
    span_id: str
    timestamp_ms: int
    status: str
    tokens_consumed: int | None
    cost_usd_estimated: float | None
    compute_ms: int | None
    """As first reported, like `tokens_consumed` and `cost_usd_estimated`."""
    cost_usd: Dollars | None
    """The exact cost that counts now; null while it is unknown."""
    tokens: int | None
    """The tokens that count now."""
    counted_compute_ms: int | None = None
    """Present when the compute time that counts now is not the one reported."""
    corrected: bool = False
    price: PriceUsed | None = None
    span_kind: SpanKind | None = None
    same_call_as: str | None = None
    """The `event_id` under which this model call counts, if that is another."""
    service_tier: str | None = None
    parent_span_id: str | None = None
    duration_ms: int | None = None
    error_class: str | None = None
    reservation_id: str | None = None
    response_id: str | None = None
    usage: dict[str, Any] | None = None
    tags: dict[str, str] | None = None
    metadata: dict[str, Any] | None = None


class QueryResult(Page, Detailed):
    events: list[EventView]

    def summary(self) -> str:
        return f"Found {counted(len(self.events), 'event')}."
