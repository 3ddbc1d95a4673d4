"""Load all that the ledger has on one trace, by index and without reading the postings."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Select, null, select

from spendbook_skills.accounting import approvals
from spendbook_skills.accounting.balances.postings import lineage_of
from spendbook_skills.accounting.events.posting import as_counted, counted_events, is_unpriced
from spendbook_skills.accounting.events.precedents import before_commit, before_event
from spendbook_skills.accounting.reservations import ownership, spending
from spendbook_skills.ledger.amounts import columns
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.queries import Condition, equal_to, in_books, in_org
from spendbook_skills.ledger.tables import (
    Amendment,
    Check,
    Escalation,
    Reservation,
    StoredEvent,
    Tallies,
)
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.audit import RECORDS_MAX, AuditRequest
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.orgs import contains
from spendbook_skills.telemetry_emission.audit.thresholds import Piece

_BULKY = ("attributes", "tags", "usage")


class Trace:
    """This holds as much of a trace as the caller may see, with each list oldest first."""

    def __init__(self, snapshot: Snapshot, caller: Caller, request: AuditRequest) -> None:
        self._snapshot, self._caller = snapshot, caller
        self._id, self._org_id = request.trace_id, caller.org(request.org_id)
        self.pieces = [*self._events()]
        self.events = [one.source for one in self.pieces if isinstance(one.source, StoredEvent)]
        self.checks = self._checks()
        self.reservations = self._reservations()
        self.escalations = self._escalations()

    def _of_trace(self, table: FromClause) -> list[Condition]:
        return [in_books(table, self._org_id), table.c.trace_id == self._id]

    def _visible(self, table: FromClause, *selected: ColumnElement[Any]) -> Select[Any]:
        return select(*selected).where(
            *self._of_trace(table),
            in_org(table, self._org_id),
            *equal_to(table, agent_id=self._caller.agent_id),
        )

    def _rows(self, query: Select[Any], what: str) -> Sequence[Any]:
        # The query is unsorted, because an ORDER BY tempts a planner to walk the index on time.
        rows = self._snapshot.connection.execute(query.limit(RECORDS_MAX + 1)).all()
        if len(rows) > RECORDS_MAX:
            cause = f"this trace has over {RECORDS_MAX:,} {what}; use query and cost_report"
            raise invalid("trace_id", cause)
        return rows

    def _events(self) -> Iterator[Piece]:
        table, counted = StoredEvent.table, counted_events()
        query = self._visible(
            counted,
            *(null().label(one.name) if one.name in _BULKY else one for one in table.c),
            before_event(counted).label("preceded_by"),
        ).join_from(counted, table, table.c.id == counted.c.id)
        rows = sorted(self._rows(query, "events"), key=lambda row: (row.at, row.book, row.sequence))
        for row in rows:
            self._snapshot.book(row.book).want(Amendment, [row.id])
        for row in rows:
            event, book = StoredEvent.picked_from(row._mapping), self._snapshot.book(row.book)
            now = as_counted(book, event)
            tallies = Tallies(
                **columns("", now.amounts.or_zero()),
                events=1,
                errors=int(event.status == "error"),
                unpriced_events=int(is_unpriced(now)),
            )
            book.want(Reservation, [now.reservation_id] if now.reservation_id else [])
            yield Piece(book, event, now.reservation_id, event.at, tallies, row.preceded_by)

    def _checks(self) -> list[Check]:
        rows = self._rows(self._visible(Check.table, *Check.table.c), "checks")
        checks = (Check.picked_from(row._mapping) for row in rows)
        return sorted(checks, key=lambda check: (check.at, check.book, check.sequence))

    def _reservations(self) -> list[Reservation]:
        """Load the reservations, and add to the pieces what they spent beyond their events."""
        table = Reservation.table
        query = self._visible(table, table.c.book, table.c.id, before_commit(table))
        rows = self._rows(query, "reservations")
        for name, id, _ in rows:
            self._snapshot.book(name).want(Reservation, [id])
        found = {}
        for name, id, preceded_by in sorted(map(tuple, rows)):
            book = self._snapshot.book(name)
            own = found[id] = book.require(Reservation, id)
            if any((undescribed := spending.undescribed(own)).values()):
                at = own.committed_at or own.at
                self.pieces.append(Piece(book, own, id, at, Tallies(**undescribed), preceded_by))

        drawn_on = {one.reservation_id: one.book for one in self.pieces if one.reservation_id}
        for id, book in drawn_on.items():
            for above in lineage_of(book, book.require(Reservation, id)):
                if ownership.usable(book, self._caller, above.id):
                    found[above.id] = above
        return sorted(found.values(), key=lambda one: (one.created_at, one.id))

    def _escalations(self) -> list[Escalation]:
        """An outer org may have decided, so those of visible requests count wherever they are."""
        table = Escalation.table
        query = select(table.c.book, table.c.id).where(*self._of_trace(table))
        rows = self._rows(query, "escalations")
        for name, id in rows:
            self._snapshot.book(name).want(Escalation, [id])
        asked_by_checks = {check.escalation_id for check in self.checks}
        found = {
            one.id: one
            for one in (self._snapshot.book(name).require(Escalation, id) for name, id in rows)
            if one.escalation_id in asked_by_checks
            or (
                contains(self._org_id, one.org_id) and self._caller.agent_id in (None, one.agent_id)
            )
        }
        for reservation in self.reservations:
            if reservation.escalation_id:
                one = approvals.escalation_of(self._snapshot.book(reservation.book), reservation)
                found[one.id] = one
        return sorted(found.values(), key=lambda one: (one.created_at, one.escalation_id))
