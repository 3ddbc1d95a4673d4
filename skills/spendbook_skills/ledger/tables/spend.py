"""These tables hold policies, prices, events and reservations."""

from typing import Annotated, TypedDict, get_args

from sqlalchemy import CheckConstraint, Index

from spendbook_skills.ledger.amounts import Amounts, Stated
from spendbook_skills.ledger.tables.base import (
    AS_JSON,
    AppendOnly,
    Int,
    Journaled,
    Json,
    OptionalInt,
    OptionalStr,
    Record,
    Str,
    never_negative,
    partial_index,
)
from spendbook_skills.ledger.tables.escalation_json import TopUp
from spendbook_skills.ledger.tables.pointer_json import Pointers
from spendbook_skills.schemas import reservations


class Policy(Journaled, table=True):
    __tablename__ = "policies"
    __table_args__ = (
        Index("policies_by_name", "book", "org_id", "name", "kind", unique=True),
        Index("policies_by_entry", "book", "entry"),
    )

    org_id: Str
    name: Str
    kind: Str = "policy"
    """The other kind is `envelope`, whose terms are its signed record."""
    version: Int
    terms: Json
    """This is null once the policy is deleted. The row stays so that versions keep counting."""
    top_ups: Annotated[list[TopUp] | None, AS_JSON] = None
    """Approvers added these amounts to its limits. Each lasts until its period ends."""
    locked_by: OptionalStr = None
    """Only an admin of this org, or of one that contains it, may change the policy."""
    updated_at: Int
    updated_by: Str


class Price(Journaled, table=True):
    __tablename__ = "prices"
    __table_args__ = (Index("prices_by_book", "book"),)

    org_id: Str
    model: Str
    since: OptionalInt = None
    version: Int
    terms: Json
    updated_at: Int
    updated_by: Str


class Attributed(Record):
    org_id: Str
    agent_id: OptionalStr = None
    goal_id: OptionalStr = None
    task_id: OptionalStr = None
    trace_id: OptionalStr = None
    capability: OptionalStr = None
    operation: OptionalStr = None
    provider: OptionalStr = None
    model: OptionalStr = None
    billing_account: OptionalStr = None
    tags: Json = None
    at: Int


class LoanAttributed(Attributed):
    """Such spend may lie within a loan between operators."""

    loan_id: OptionalStr = None
    from_operator: OptionalStr = None
    to_operator: OptionalStr = None
    envelope: OptionalStr = None


class Attribution(LoanAttributed):
    """This says whose spend something is, where no row does."""


class Measured(Record):
    cost: OptionalInt = None
    tokens: OptionalInt = None
    compute_ms: OptionalInt = None
    reservation_id: OptionalStr = None

    @property
    def amounts(self) -> Stated:
        return Stated(self.cost, self.tokens, self.compute_ms)


class StoredEvent(Measured, Attributed, AppendOnly, table=True):
    __tablename__ = "events"
    __table_args__ = (
        Index("events_by_id", "id", unique=True),
        Index("events_by_trace", "book", "trace_id", "at", "sequence"),
        Index("events_by_time", "book", "at", "sequence"),
        *(
            partial_index(f"events_by_{key}", key, narrower, where=f"{key} IS NOT NULL")
            for key, narrower in (
                ("span_key", "org_id"),
                ("parent_key", "org_id"),
                ("call_key", "tokens"),
            )
        ),
        never_negative("events", ""),
    )

    id: Str
    content_hash: Str
    dated: bool | None = None
    """This is true if its sender gave its time, so that a repeat of it shows its age."""
    span_id: Str
    parent_span_id: OptionalStr = None
    response_id: OptionalStr = None
    duration_ms: OptionalInt = None
    status: Str
    error_class: OptionalStr = None
    usage: Json = None
    attributes: Json = None
    """This is the event's `metadata`, a name that SQLAlchemy keeps for itself."""
    service_tier: OptionalStr = None
    price: Json = None
    """This is null where the cost was stated, or is unknown."""
    span_kind: OptionalStr = None
    span_key: OptionalStr = None
    """Spans alone have this and the next four. The keys are how related spans find each other."""
    parent_key: OptionalStr = None
    call_key: OptionalStr = None
    sender: OptionalStr = None
    """This is the same for all bearer keys that have the same rights."""
    stated: Json = None
    """The span gave these fields itself, and passes them down to the spans beneath it."""


class Amendment(Measured, Journaled, table=True):
    """An amendment says what the event with its id counts for, in place of what it reported."""

    __tablename__ = "amendments"
    __table_args__ = (never_negative("amendments", ""),)

    org_id: Str
    agent_id: OptionalStr = None
    goal_id: OptionalStr = None
    task_id: OptionalStr = None
    billing_account: OptionalStr = None
    tags: Json = None
    """This is null where the event counts with just the tags that it reported."""
    price: Json = None
    same_call_as: OptionalStr = None
    corrected: bool = False


class SpanSum(Journaled, table=True):
    """A row keeps running sums for the span with its id. Only large trees of spans have them."""

    __tablename__ = "span_sums"

    beneath: Json = None
    """This is what its descendants count, if they are too many to load for each new one."""
    parent_id: OptionalStr = None
    passed_up: Json = None
    """This is the span's own part of that parent's `beneath`."""


def _one_of(column: str, names: object) -> str:
    return f"{column} IN {get_args(names)}"


class StoredRun(TypedDict):
    cap: int | None
    soft: bool


class Reservation(LoanAttributed, Journaled, table=True):
    """`at` is the moment of admission, which fixes the period that it counts in."""

    __tablename__ = "reservations"
    __table_args__ = (
        partial_index("reservations_open", "book", "expires_at", where="ended_at IS NULL"),
        Index("reservations_by_time", "book", "created_at"),
        partial_index("reservations_by_parent", "parent_id", where="parent_id IS NOT NULL"),
        partial_index("reservations_by_trace", "book", "trace_id", where="trace_id IS NOT NULL"),
        partial_index(
            "reservations_by_loan", "book", "loan_id", "agent_id", where="loan_id IS NOT NULL"
        ),
        partial_index(
            "reservations_open_by_loan",
            *("book", "loan_id", "state"),
            where="loan_id IS NOT NULL AND ended_at IS NULL",
        ),
        never_negative("reservations", "reserved_", "commit_", "beneath_", "nested_"),
        CheckConstraint("state != 'held' OR (granted AND ended_at IS NULL)", name="holds_are_open"),
        CheckConstraint(_one_of("state", reservations.State), name="reservations_known_state"),
        CheckConstraint(
            _one_of("status", reservations.LoanStatus), name="reservations_known_status"
        ),
    )

    parent_id: OptionalStr = None
    state: Str
    reason: OptionalStr = None
    status: OptionalStr = None
    """Only a loan has a status."""
    escalation_id: OptionalStr = None
    granted: bool = False
    late: bool = False
    price: Json = None
    grantees: Json = None
    pointers: Annotated[Pointers | None, AS_JSON] = None
    run: Annotated[StoredRun | None, AS_JSON] = None
    """A run holds nothing itself, and caps what is beneath it."""
    on_expiry: OptionalStr = None
    """This is `commit` if the hold is committed when its time is up."""
    created_at: Int
    expires_at: Int
    ended_at: OptionalInt = None
    committed_at: OptionalInt = None
    reserved_cost: OptionalInt = None
    reserved_tokens: OptionalInt = None
    reserved_compute_ms: OptionalInt = None
    commit_cost: OptionalInt = None
    commit_tokens: OptionalInt = None
    commit_compute_ms: OptionalInt = None
    commit_model: OptionalStr = None
    """Spend that no event describes is booked to this model, the first that a commit named."""
    commit_lacks: Json = None
    """The price had no rate for these parts of its commit's usage."""
    beneath_cost: Int = 0
    beneath_tokens: Int = 0
    beneath_compute_ms: Int = 0
    nested_cost: Int = 0
    nested_tokens: Int = 0
    nested_compute_ms: Int = 0
    priced_parts: Int = 0
    """This many of its events and children say what they cost."""
    unpriced_parts: Int = 0
    """This many of its events and children have an unknown cost."""
    estimated_parts: Int = 0
    """This many of its events' and children's costs are incomplete, or include an estimate."""

    @property
    def is_loan(self) -> bool:
        """This is true of the loan itself, and not of a hold within it."""
        return self.loan_id == self.id

    @property
    def reserved(self) -> Stated:
        return Stated(self.reserved_cost, self.reserved_tokens, self.reserved_compute_ms)

    @property
    def commit(self) -> Stated:
        return Stated(self.commit_cost, self.commit_tokens, self.commit_compute_ms)

    @property
    def beneath(self) -> Amounts:
        """This is its events' spend plus its children's."""
        return Amounts(self.beneath_cost, self.beneath_tokens, self.beneath_compute_ms)

    @property
    def nested(self) -> Amounts:
        """This is what its children hold."""
        return Amounts(self.nested_cost, self.nested_tokens, self.nested_compute_ms)


class Check(Measured, Attributed, AppendOnly, table=True):
    """A `budget_check` leaves its planned amounts, the reservation above them, and its advice."""

    __tablename__ = "checks"
    __table_args__ = (
        Index("checks_by_trace", "book", "trace_id"),
        Index("checks_by_time", "book", "at"),
    )

    recommended_action: Str
    escalation_id: OptionalStr = None
