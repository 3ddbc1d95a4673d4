"""Every change to a reservation goes through here, and is checked against `states.py`."""

from collections import Counter, defaultdict

from sqlalchemy import ColumnElement, case

from spendbook_skills.accounting.balances.counters import require_storable
from spendbook_skills.accounting.balances.postings import attribution, loan_around, move_hold, post
from spendbook_skills.accounting.reservations import spending, states
from spendbook_skills.ledger.amounts import columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Posting, Reservation
from spendbook_skills.schemas.states import LoanStatus, State


def revise(book: Book, after: Reservation) -> Reservation:
    """Store a reservation's new version, post the difference, and carry it up to its ancestors."""
    before = book.require(Reservation, after.id)
    states.require_allowed(before, after)
    if after.nested_cost or after.nested_tokens or after.nested_compute_ms:
        require_storable(after.nested)
    book.put(after)
    if after.ended_at is None:
        wake_at(book, after.expires_at)

    if postings := _undescribed_change(before, after):
        post(book, postings)
    was, now, is_new = spending.left(before), spending.left(after), after.granted > before.granted
    if was != now or is_new:
        move_hold(book, after, now.minus(was), is_new=is_new)

    if after.parent_id:
        parent = book.require(Reservation, after.parent_id)
        revised = _with_child_revised(parent, before, after)
        if revised != parent:
            revise(book, revised)
    return after


def _undescribed_change(before: Reservation, after: Reservation) -> list[Posting]:
    """Post the change in the spend that no event describes, under the model that it has now."""
    was, now = spending.undescribed(before), spending.undescribed(after)
    if was == now and before.commit_model == after.commit_model:
        return []
    by_model: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    by_model[before.commit_model or before.model].subtract(was)
    by_model[after.commit_model or after.model].update(now)
    subject = attribution(after) | loan_around(after)
    subject["at"] = spending.commit_date(after)
    nothing = Posting(book=after.book, reservation_id=after.id, **subject)
    return [
        nothing.but(model=model, **change)
        for model, change in by_model.items()
        if any(change.values())
    ]


def wake_at(book: Book, deadline: int) -> None:
    if book.head.next_deadline is None or deadline < book.head.next_deadline:
        book.head = book.head.but(next_deadline=deadline)


def _with_child_revised(
    parent: Reservation, before: Reservation, after: Reservation
) -> Reservation:
    spent = spending.spent(after).minus(spending.spent(before))
    held = spending.held(after).minus(spending.held(before))
    unpriced = spending.is_unpriced(after) - spending.is_unpriced(before)
    estimated = spending.includes_estimate(after) - spending.includes_estimate(before)
    priced = spending.is_priced(after) - spending.is_priced(before)
    is_open_to_others = parent.is_loan or parent.grantees
    if is_open_to_others and not after.granted and spending.cost_is_unstated(parent):
        priced = 0  # Anyone could ask, be denied and commit $0, to erase the owner's estimate.
    return parent.but(
        **columns("beneath_", parent.beneath.plus(spent)),
        **columns("nested_", parent.nested.plus(held)),
        priced_parts=max(0, parent.priced_parts + priced),
        unpriced_parts=parent.unpriced_parts + unpriced,
        estimated_parts=parent.estimated_parts + estimated,
    )


def set_status(book: Book, loan: Reservation, status: LoanStatus) -> Reservation:
    """Change only a loan's status. No amount depends on it, so nothing is posted."""
    after = loan.but(status=status)
    states.require_allowed(book.require(Reservation, loan.id), after)
    book.put(after)
    return after


def grant(book: Book, asked: Reservation) -> Reservation:
    if not asked.is_loan:
        asked = asked.but(expires_at=within_loan(book, asked, asked.expires_at))
    return revise(book, asked.but(state=State.HELD, granted=True))


def within_loan(book: Book, hold: Reservation, expires_at: int) -> int:
    """Shorten an expiry where needed, so that no hold outlasts the loan that it draws on."""
    if hold.loan_id is None:
        return expires_at
    return min(expires_at, book.require(Reservation, hold.loan_id).expires_at)


def end(
    book: Book, reservation: Reservation, state: State, reason: str | None = None
) -> Reservation:
    return revise(book, reservation.but(state=state, reason=reason, ended_at=book.now))


def lapse(book: Book, hold: Reservation) -> None:
    """End a hold or an offer whose time is up."""
    if state_on_expiry(hold) == State.COMMITTED:
        reason = hold.reason or (spending.NOT_SETTLED if hold.on_expiry else None)
        end(book, hold.but(committed_at=book.now), State.COMMITTED, reason)
    else:
        end(book, hold, State.EXPIRED)


def state_on_expiry(reservation: Reservation) -> State:
    """Say what an open reservation becomes when its time is up. `state_at` is the same rule in SQL.

    A hold that may have been spent unrecorded is committed, so that it counts in full.
    """
    if reservation.state == State.PENDING_APPROVAL:
        return State.DENIED
    was_refused = reservation.reason == spending.COMMIT_REFUSED
    if reservation.to_operator or reservation.on_expiry or was_refused:
        return State.COMMITTED
    return State.EXPIRED


def state_at(now: int) -> ColumnElement[str]:
    """Give the state in SQL, because a row learns of its expiry only with its book's next write."""
    row = Reservation.table.c
    overdue = row.ended_at.is_(None) & (row.expires_at <= now)
    was_refused = row.reason == spending.COMMIT_REFUSED
    may_be_spent = row.to_operator.is_not(None) | row.on_expiry.is_not(None) | was_refused
    on_expiry = case(
        (row.state == State.PENDING_APPROVAL.value, State.DENIED.value),
        (may_be_spent, State.COMMITTED.value),
        else_=State.EXPIRED.value,
    )
    return case((overdue, on_expiry), else_=row.state)
