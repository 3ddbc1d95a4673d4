"""These tables hold the postings, and the sums that derive from them."""

from typing import Annotated, ClassVar

from sqlalchemy import Index

from spendbook_skills.ledger.amounts import Amounts
from spendbook_skills.ledger.tables.base import (
    AS_JSON,
    AppendOnly,
    Int,
    Json,
    Keyed,
    OptionalStr,
    Record,
    Str,
    never_negative,
    partial_index,
)
from spendbook_skills.ledger.tables.bill_json import Basis
from spendbook_skills.ledger.tables.spend import LoanAttributed
from spendbook_skills.schemas.periods import HOUR, QUARTER_HOUR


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


class Tallies(Tallied):
    """These are the tallies alone, where no row has them."""


ALL_TIME = -(2**62)
"""This lies before every date, so no range of time includes it."""


class Posting(Tallied, LoanAttributed, AppendOnly, table=True):
    """A posting raises or lowers spend for an event, a reservation beyond its events, or a bill."""

    __tablename__ = "postings"
    __table_args__ = (
        Index("postings_by_time", "book", "at"),
        partial_index(
            "postings_by_reservation", "reservation_id", where="reservation_id IS NOT NULL"
        ),
        partial_index(
            "adjustments_by_time", "book", "at", where="event_id IS NULL AND reservation_id IS NULL"
        ),
    )

    event_id: OptionalStr = None
    reservation_id: OptionalStr = None
    basis: Annotated[Basis | None, AS_JSON] = None
    """An adjustment keeps the spend that it stands against, and whether it cancels another."""

    @property
    def is_adjustment(self) -> bool:
        return self.event_id is None and self.reservation_id is None


class AnyRollup(Tallied, Keyed):
    """A roll-up sums one agent's postings over the `span` milliseconds that start at `at`."""

    span: ClassVar[int]

    org_id: Str
    agent_id: OptionalStr = None
    at: Int


class Rollup(AnyRollup, table=True):
    __tablename__ = "rollups"
    __table_args__ = (Index("rollups_by_time", "book", "at"),)

    span = QUARTER_HOUR


class HourlyRollup(AnyRollup, table=True):
    """Each org also has one row at `ALL_TIME`, which sums all of its own postings.

    That row shares this table so that it is read and written by the same statements as the hours.
    """

    __tablename__ = "hourly_rollups"
    __table_args__ = (Index("hourly_rollups_by_time", "book", "at"),)

    span = HOUR


class Counter(Keyed, table=True):
    """Limits are checked against counters. Each covers one period, or one task, of one scope."""

    __tablename__ = "counters"
    __table_args__ = (
        Index("counters_by_series", "series", "window_start"),
        never_negative("counters", "held_"),
    )

    series: Str
    window_start: Int
    agent_id: OptionalStr = None
    task_org_id: OptionalStr = None
    task_id: OptionalStr = None
    scope: Json = None
    """These are its values of the other fields and tags that its series counts separately."""
    spent_cost: Int = 0
    spent_tokens: Int = 0
    spent_compute_ms: Int = 0
    held_cost: Int = 0
    held_tokens: Int = 0
    held_compute_ms: Int = 0
    unpriced_events: Int = 0
    reservations: Int = 0

    @property
    def spent(self) -> Amounts:
        return Amounts(self.spent_cost, self.spent_tokens, self.spent_compute_ms)

    @property
    def held(self) -> Amounts:
        return Amounts(self.held_cost, self.held_tokens, self.held_compute_ms)
