"""Work out what a recorded event counts for, and post that to the balances."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Subquery, case, func, select

from spendbook_skills.accounting.balances.postings import loan_around, post
from spendbook_skills.accounting.pricing.quotes import lacks_in
from spendbook_skills.accounting.reservations import transitions
from spendbook_skills.ledger.amounts import columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.database import json_member
from spendbook_skills.ledger.tables import TALLIES, Amendment, Posting, Reservation, StoredEvent
from spendbook_skills.schemas.money import to_nanos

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

_BLANK = Posting(book="", org_id="", at=0)
_amendable = attrgetter(*AMENDABLE)

Move = tuple[StoredEvent, int]
"""A move adds an event as it counts (1), or takes it back (-1)."""


def amendable_in(row: StoredEvent | Amendment) -> dict[str, Any]:
    return dict(zip(AMENDABLE, _amendable(row), strict=True))


def as_reported(event: StoredEvent) -> Amendment:
    """Make the amendment that would change nothing."""
    return Amendment(id=event.id, book=event.book, **amendable_in(event))


def amended(event: StoredEvent, amendment: Amendment | None) -> StoredEvent:
    if amendment is None:
        return event
    return event.but(**amendable_in(amendment), tags=amendment.tags or event.tags)


def as_counted(book: Book, event: StoredEvent) -> StoredEvent:
    return amended(event, book.get(Amendment, event.id))


@cache
def counted_events() -> Subquery:
    """Express `as_counted` in SQL, as the table of events with their amendments applied."""
    events, amendments = StoredEvent.table, Amendment.table
    unamended = amendments.c.id.is_(None)
    changed: dict[str, ColumnElement[Any]] = {
        name: case((unamended, events.c[name]), else_=amendments.c[name]) for name in AMENDABLE
    }
    changed["tags"] = func.coalesce(amendments.c.tags, events.c.tags)
    now = (changed.get(column.name, column).label(column.name) for column in events.columns)
    return (
        select(*now).outerjoin_from(events, amendments, amendments.c.id == events.c.id).subquery()
    )


def amend(book: Book, event: StoredEvent, **changes: Any) -> None:
    """Take back what an event counted for, and count it anew."""
    before = book.get(Amendment, event.id) or as_reported(event)
    book.put(after := before.but(**changes))
    count(book, [(amended(event, before), -1), (amended(event, after), 1)])


def is_incomplete(connection: Connection, events: FromClause) -> ColumnElement[bool]:
    """Match the events whose price lacks a rate, as `lacks_in` does."""
    return json_member(connection, events.c.price, "lacks").is_not(None)


def is_unpriced(event: StoredEvent) -> bool:
    """Say whether all or some of an event's cost is unknown."""
    if event.price and lacks_in(event.price):
        return True
    called_a_model = event.span_kind != "step" and (event.model or event.span_kind)
    return event.cost is None and bool(event.tokens or called_a_model)


def count(book: Book, moves: Sequence[Move]) -> None:
    """Post the events' amounts, and add them to their reservations."""
    postings = [posting for event, sign in moves for posting in _postings(book, event, sign)]
    for org_id in {posting.org_id for posting in postings}:
        book.name_org(org_id)
    post(book, postings)
    added: dict[str, dict[str, int]] = {}
    for event, sign in moves:
        if event.reservation_id:
            amounts = added.setdefault(event.reservation_id, {})
            for name, amount in part_of_reservation(event).items():
                if amount:
                    amounts[name] = amounts.get(name, 0) + sign * amount
    for reservation_id, amounts in added.items():
        reservation = book.require(Reservation, reservation_id)
        totals = {name: getattr(reservation, name) + amount for name, amount in amounts.items()}
        transitions.revise(book, reservation.but(**totals))


def part_of_reservation(event: StoredEvent) -> dict[str, int]:
    """A hold stands in only for a cost that is wholly unknown. An incomplete one is an estimate."""
    lacks_a_rate = bool(lacks_in(event.price))
    return {
        **columns("beneath_", event.amounts.or_zero()),
        "priced_parts": event.cost is not None,
        "unpriced_parts": is_unpriced(event) and not lacks_a_rate,
        "estimated_parts": lacks_a_rate,
    }


def _postings(book: Book, event: StoredEvent, sign: int) -> list[Posting]:
    """A part that another model served is posted under that model, for its limits and its bill."""
    above = book.require(Reservation, event.reservation_id) if event.reservation_id else None
    cost, tokens = event.cost or 0, event.tokens or 0
    # `attribution` gives the first fields too, but through a dictionary that is slow to build.
    whole = _BLANK.but(
        org_id=event.org_id,
        agent_id=event.agent_id,
        goal_id=event.goal_id,
        task_id=event.task_id,
        trace_id=event.trace_id,
        capability=event.capability,
        operation=event.operation,
        provider=event.provider,
        model=event.model,
        billing_account=event.billing_account,
        tags=event.tags,
        at=event.at,
    ).but(
        book=book.name,
        event_id=event.id,
        reservation_id=event.reservation_id,
        cost=sign * cost,
        tokens=sign * tokens,
        compute_ms=sign * (event.compute_ms or 0),
        events=sign,
        errors=sign * (event.status == "error"),
        unpriced_events=sign * is_unpriced(event),
    )
    if above and above.loan_id:
        whole = whole.but(**loan_around(above))
    if not (event.price and "other_models" in event.price):
        return [whole]
    parts = []
    for share in event.price["other_models"]:
        its_cost = min(cost, to_nanos(Decimal(share["cost_usd"])))
        its_tokens = min(tokens, share["tokens"])
        cost, tokens = cost - its_cost, tokens - its_tokens
        tallies = dict.fromkeys(TALLIES, 0) | {"cost": sign * its_cost, "tokens": sign * its_tokens}
        parts.append(whole.but(model=share["model"], **tallies))
    return [whole.but(cost=sign * cost, tokens=sign * tokens), *parts]
