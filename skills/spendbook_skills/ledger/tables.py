"""Every table. Times are epoch milliseconds, and costs are billionths of a US dollar."""

from sqlalchemy import CheckConstraint, Index, text

from spendbook_skills.ledger.amounts import Amounts, Stated
from spendbook_skills.ledger.records import (
    Covered,
    Fact,
    Int,
    IntKey,
    Json,
    Keyed,
    OptionalInt,
    OptionalStr,
    Record,
    Str,
    StrKey,
    never_negative,
    stored_in,
)


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


@stored_in("books")
class Head(Record):
    """Where a book stands. Its row is also the book's lock."""

    book: StrKey
    clock: Int = 0
    entries: Int = 0
    last_hash: OptionalStr = None
    facts: Int = 0
    next_deadline: OptionalInt = None
    """No reservation expires before this."""
    rules_stamp: OptionalStr = None
    """Changes whenever a policy does, so that parsed policies can be reused."""
    cost: Int = 0
    tokens: Int = 0
    compute_ms: Int = 0

    @property
    def spent(self) -> Amounts:
        return Amounts(self.cost, self.tokens, self.compute_ms)


@stored_in(
    "journal",
    Index("journal_by_time", "book", "at", "sequence"),
)
class Entry(Record):
    book: StrKey
    sequence: IntKey
    at: Int
    org_id: Str
    operation: Str
    actor: Str
    record_id: OptionalStr = None
    details: Json
    covers: Json
    """By table: one hash over its new facts, or a hash for each row that changed."""
    input_hash: Str
    parent_hash: OptionalStr = None
    hash: Str = ""


@stored_in("orgs")
class Org(Keyed):
    pass


@stored_in("keys", Index("keys_by_secret", "secret_hash", unique=True))
class Key(Covered):
    secret_hash: Str
    role: Str
    org_id: Str
    agent_id: OptionalStr = None
    operator_id: OptionalStr = None
    label: OptionalStr = None
    created_at: Int
    revoked_at: OptionalInt = None


@stored_in(
    "tasks",
    _partial_index("tasks_by_owner", "owner", "updated_at", where="result IS NOT NULL"),
)
class Task(Keyed):
    """A request and its answer. The id derives from the caller and the request id.

    Retention clears the result and keeps the row, so a request id is never forgotten.
    """

    service: Str
    owner: Str
    context_id: Str
    fingerprint: Str
    operation: Str
    record_id: OptionalStr = None
    state: Str
    summary: OptionalStr = None
    result: Json
    updated_at: Int


@stored_in("policies", Index("policies_by_name", "book", "org_id", "name", unique=True))
class Policy(Covered):
    org_id: Str
    name: Str
    version: Int
    terms: Json
    """Null once deleted; the row stays so that versions keep counting."""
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


class Measured(Record):
    cost: OptionalInt = None
    tokens: OptionalInt = None
    compute_ms: OptionalInt = None
    reservation_id: OptionalStr = None

    @property
    def amounts(self) -> Stated:
        return Stated(self.cost, self.tokens, self.compute_ms)


@stored_in(
    "events",
    Index("events_by_id", "id", unique=True),
    Index("events_by_trace", "book", "trace_id", "at", "sequence"),
    Index("events_by_time", "book", "at", "sequence"),
    never_negative("events", ""),
)
class StoredEvent(Measured, Attributed, Fact):
    id: Str
    content_hash: Str
    span_id: Str
    parent_span_id: OptionalStr = None
    response_id: OptionalStr = None
    duration_ms: OptionalInt = None
    status: Str
    error_class: OptionalStr = None
    usage: Json = None
    attributes: Json = None
    """The event's `metadata`, a name that SQLAlchemy keeps for itself."""


@stored_in("amendments", never_negative("amendments", ""))
class Amendment(Measured, Covered):
    """What the event with this id counts for, where that is no longer what it reported."""

    corrected: bool = False


@stored_in(
    "reservations",
    _partial_index("reservations_open", "book", "expires_at", where="ended_at IS NULL"),
    Index("reservations_by_time", "book", "created_at"),
    never_negative("reservations", "reserved_", "commit_", "beneath_", "nested_"),
    CheckConstraint("state != 'held' OR (granted AND ended_at IS NULL)", name="holds_are_open"),
)
class Reservation(Attributed, Covered):
    """`at` is the moment of admission, which fixes the period that it counts in."""

    parent_id: OptionalStr = None
    state: Str
    reason: OptionalStr = None
    granted: bool = False
    late: bool = False
    grantees: Json = None
    pointers: Json = None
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
    beneath_cost: Int = 0
    beneath_tokens: Int = 0
    beneath_compute_ms: Int = 0
    nested_cost: Int = 0
    nested_tokens: Int = 0
    nested_compute_ms: Int = 0
    priced_parts: Int = 0
    """How many of its events and children say what they cost."""
    unpriced_parts: Int = 0
    """How many cost something unknown."""

    @property
    def reserved(self) -> Stated:
        return Stated(self.reserved_cost, self.reserved_tokens, self.reserved_compute_ms)

    @property
    def commit(self) -> Stated:
        return Stated(self.commit_cost, self.commit_tokens, self.commit_compute_ms)

    @property
    def beneath(self) -> Amounts:
        """Its events plus its children's spend."""
        return Amounts(self.beneath_cost, self.beneath_tokens, self.beneath_compute_ms)

    @property
    def nested(self) -> Amounts:
        """What its children hold."""
        return Amounts(self.nested_cost, self.nested_tokens, self.nested_compute_ms)


class Tallied(Record):
    cost: Int = 0
    tokens: Int = 0
    compute_ms: Int = 0
    events: Int = 0
    errors: Int = 0
    unpriced_events: Int = 0
    unpriced_commits: Int = 0
    estimated_cost: Int = 0

    @property
    def amounts(self) -> Amounts:
        return Amounts(self.cost, self.tokens, self.compute_ms)


TALLIES = tuple(Tallied.model_fields)


@stored_in("postings", Index("postings_by_time", "book", "at"))
class Posting(Tallied, Attributed, Fact):
    """A signed change in spend: an event's, or a reservation's where no event describes it."""

    event_id: OptionalStr = None
    reservation_id: OptionalStr = None


@stored_in("rollups", Index("rollups_by_time", "book", "at"))
class Rollup(Tallied, Keyed):
    """The sum of one agent's postings in the quarter hour that starts at `at`."""

    org_id: Str
    agent_id: OptionalStr = None
    at: Int


@stored_in(
    "counters",
    Index("counters_by_series", "series", "window_start"),
    never_negative("counters", "held_"),
)
class Counter(Keyed):
    """The balance that limits are checked against: one period, or one task, of one scope."""

    series: Str
    window_start: Int
    agent_id: OptionalStr = None
    task_org_id: OptionalStr = None
    task_id: OptionalStr = None
    spent_cost: Int = 0
    spent_tokens: Int = 0
    spent_compute_ms: Int = 0
    held_cost: Int = 0
    held_tokens: Int = 0
    held_compute_ms: Int = 0
    unpriced_events: Int = 0

    @property
    def spent(self) -> Amounts:
        return Amounts(self.spent_cost, self.spent_tokens, self.spent_compute_ms)

    @property
    def held(self) -> Amounts:
        return Amounts(self.held_cost, self.held_tokens, self.held_compute_ms)
