"""What a recorded event counts for, and how that reaches the balances."""

from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import Subquery, case, select

from spendbook_skills.accounting import holds
from spendbook_skills.accounting.postings import attribution, loan_around, post
from spendbook_skills.ledger.amounts import columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Amendment, Posting, Reservation, StoredEvent

AMENDABLE = (
    "cost",
    "tokens",
    "compute_ms",
    "price",
    "reservation_id",
    "org_id",
    "agent_id",
    "goal_id",
    "task_id",
    "billing_account",
)

Move = tuple[StoredEvent, int]
"""An event as it counts, to add (1) or take back (-1)."""


def as_reported(event: StoredEvent) -> Amendment:
    """The amendment that would change nothing."""
    values = vars(event)
    return Amendment(id=event.id, book=event.book, **{name: values[name] for name in AMENDABLE})


def amended(event: StoredEvent, amendment: Amendment | None) -> StoredEvent:
    if amendment is None:
        return event
    values = vars(amendment)
    return event.but(**{name: values[name] for name in AMENDABLE})


def as_counted(book: Book, event: StoredEvent) -> StoredEvent:
    return amended(event, book.get(Amendment, event.id))


@cache
def counted_events() -> Subquery:
    """`as_counted` in SQL: the table of events, with their amendments applied."""
    events, amendments = StoredEvent.table, Amendment.table
    unamended = amendments.c.id.is_(None)
    now = (
        case((unamended, column), else_=amendments.c[column.name]).label(column.name)
        if column.name in AMENDABLE
        else column
        for column in events.columns
    )
    return (
        select(*now).outerjoin_from(events, amendments, amendments.c.id == events.c.id).subquery()
    )


def amend(book: Book, event: StoredEvent, **changes: Any) -> None:
    """Take back what an event counted for, and count it anew."""
    before = book.get(Amendment, event.id) or as_reported(event)
    book.put(after := before.but(**changes))
    count(book, [(amended(event, before), -1), (amended(event, after), 1)])


def is_unpriced(event: StoredEvent) -> bool:
    called_a_model = event.span_kind != "step" and bool(event.model or event.span_kind)
    return event.cost is None and (bool(event.tokens) or called_a_model)


def count(book: Book, moves: Sequence[Move]) -> None:
    """In the balances, and in the events' reservations."""
    postings = []
    priced: Tally[str] = Tally()
    beneath: defaultdict[str, list[Posting]] = defaultdict(list)
    for event, sign in moves:
        posting = Posting(
            book=book.name,
            event_id=event.id,
            reservation_id=event.reservation_id,
            cost=sign * (event.cost or 0),
            tokens=sign * (event.tokens or 0),
            compute_ms=sign * (event.compute_ms or 0),
            events=sign,
            errors=sign * (event.status == "error"),
            unpriced_events=sign * is_unpriced(event),
            **attribution(event),
            **loan_around(book.require(Reservation, event.reservation_id))
            if event.reservation_id
            else {},
        )
        postings.append(posting)
        if event.reservation_id:
            beneath[event.reservation_id].append(posting)
            priced[event.reservation_id] += sign * (event.cost is not None)
    for org_id in {posting.org_id for posting in postings}:
        book.name_org(org_id)
    post(book, postings)
    for reservation_id, own in beneath.items():
        reservation = book.require(Reservation, reservation_id)
        total = reservation.beneath
        for posting in own:
            total = total.plus(posting.amounts)
        revised = reservation.but(
            **columns("beneath_", total),
            priced_parts=reservation.priced_parts + priced[reservation_id],
            unpriced_parts=reservation.unpriced_parts + sum(p.unpriced_events for p in own),
        )
        holds.revise(book, revised)
