"""Spend and holds reach the balances only through here."""

from collections.abc import Sequence
from functools import reduce
from operator import attrgetter
from typing import Any

from spendbook_skills.accounting.balances import rollups
from spendbook_skills.accounting.balances.counters import CounterChanges
from spendbook_skills.accounting.balances.room import Room
from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.accounting.policies.scopes import Lineage
from spendbook_skills.ledger.amounts import NOTHING, Amounts, columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import (
    Attributed,
    LoanAttributed,
    Posting,
    Reservation,
)

_LOAN_FIELDS = LoanAttributed.fields.keys() - Attributed.fields.keys()
_attribution = attrgetter(*Attributed.fields)


def attribution(source: Attributed) -> dict[str, Any]:
    return dict(zip(Attributed.fields, _attribution(source), strict=True))


def loan_around(reservation: Reservation) -> dict[str, Any]:
    return (
        {name: getattr(reservation, name) for name in _LOAN_FIELDS} if reservation.loan_id else {}
    )


def lineage_of(book: Book, reservation: Reservation) -> list[Reservation]:
    lineage = [reservation]
    while lineage[0].parent_id:
        lineage.insert(0, book.require(Reservation, lineage[0].parent_id))
    return lineage


def nearest_hold(book: Book, reservation_id: str | None) -> Reservation | None:
    """Find the reservation with this id or, if that is a run, the one that the run draws on."""
    while reservation_id:
        reservation = book.require(Reservation, reservation_id)
        if not reservation.run:
            return reservation
        reservation_id = reservation.parent_id
    return None


def posting_lineage(book: Book, posting: Posting) -> Lineage:
    if posting.reservation_id is None:
        return [posting]
    above = lineage_of(book, book.require(Reservation, posting.reservation_id))
    if posting.event_id:
        return [*above, posting]
    reservation = above[-1]
    if reservation.run:  # Its commit has a date of its own.
        reservation = above[-1] = reservation.but(at=posting.at)
    if posting.model != reservation.model:  # Only the commit named this model.
        above.append(reservation.but(model=posting.model))
    return [*above, posting] if posting.at < reservation.at else above


def post(book: Book, postings: Sequence[Posting], *, needs_room: bool = True) -> None:
    """Record spend, or take some back."""
    changes, rules, alone = CounterChanges(book.now), rules_of(book), []
    for posting in postings:
        if posting.event_id and not posting.reservation_id:
            alone.append(posting)
        else:
            changes.spend(rules.counters_of(posting_lineage(book, posting)), posting)
    for counters, alike in rules.by_counter(alone) if alone else ():
        changes.spend_together(counters, alike)
    sums = rollups.sums_of(postings)
    added = [(one.rollups[0].org_id, Amounts(*one.tallies[:3])) for one in sums]
    if needs_room:
        Room(book).take(added)
    book.append(postings)
    total = reduce(Amounts.plus, [amounts for _, amounts in added], book.head.spent)
    book.head = book.head.but(**columns("", total))
    changes.apply(book)
    rollups.add_sums(book, sums)


def move_hold(book: Book, reservation: Reservation, change: Amounts, *, is_new: bool) -> None:
    """Change what a reservation holds, and count the reservation if it has just been granted."""
    changes = CounterChanges(book.now)
    counters = rules_of(book).counters_of(lineage_of(book, reservation))
    if change != NOTHING:
        changes.hold(counters, change)
    if is_new:
        changes.grant(counters, reservation)
    changes.apply(book)
