"""`correct`: mend a mistaken amount with a new entry, in its original period."""

from sqlalchemy import select

from spendbook_skills.accounting import figures, holds
from spendbook_skills.accounting.counting import amend, as_counted
from spendbook_skills.accounting.views import (
    amounts_view,
    event_view,
    reservation_fields,
    stated_in,
)
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.ledger.amounts import Stated, columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.queries import equal_to, in_org
from spendbook_skills.ledger.tables import Reservation, StoredEvent, Task
from spendbook_skills.ledger.writer import ALONE
from spendbook_skills.schemas.costs import CorrectRequest, CorrectResult
from spendbook_skills.schemas.errors import invalid, not_found
from spendbook_skills.schemas.orgs import book_of
from spendbook_skills.schemas.reservations import ReservationView


async def correct(call: Call, request: CorrectRequest) -> Answer:
    org_id = call.caller.org(request.org_id)
    call.caller.require_whole_book(org_id)
    if request.reservation_id:
        book_name = await call.book_holding(Reservation, request.reservation_id)
    elif request.event_id:
        book_name = await call.book_holding(StoredEvent, request.event_id)
    else:
        book_name = book_of(org_id)

    def decide(book: Book) -> Outcome:
        if request.reservation_id:
            reservation = holds.require_owned(book, call.caller, request.reservation_id)
            return _correct_reservation(book, reservation, request)
        return _correct_event(book, _named_event(book, org_id, request), request)

    def present(book: Book, task: Task) -> CorrectResult:
        result = CorrectResult(**task.result or {})
        reservation_id = request.reservation_id
        if reservation_id is None:
            result.event = event_view(book, book.require(StoredEvent, task.record_id or ""))
            reservation_id = result.event.reservation_id
        if reservation_id:
            reservation = book.require(Reservation, reservation_id)
            result.reservation = ReservationView(**reservation_fields(reservation))
        return result

    return await call.write(book_name, decide, present=present, weight=ALONE)


def _named_event(book: Book, org_id: str, request: CorrectRequest) -> StoredEvent:
    table = StoredEvent.table
    if request.event_id:
        conditions = equal_to(table, book=book.name, id=request.event_id)
    else:
        named = request.model_dump(include={"trace_id", "span_id", "agent_id"})
        conditions = [in_org(table, org_id), *equal_to(table, **named)]
    events = book.select(StoredEvent, select(table).where(*conditions).limit(2))
    if not events:
        raise not_found(
            "event_id" if request.event_id else "span_id", f"{book.name} has no such event"
        )
    if len(events) > 1:
        raise invalid("span_id", "several events have this trace and span; name one by event_id")
    return events[0]


def _correct_event(book: Book, event: StoredEvent, request: CorrectRequest) -> Outcome:
    before = as_counted(book, event)
    after = stated_in(request).or_else(before.amounts)
    amend(book, event, **columns("", after), corrected=True)
    result = CorrectResult(event=event_view(book, event))
    if before.reservation_id:
        reservation = book.require(Reservation, before.reservation_id)
        # A commit already allowed for an amount that was unknown, so that moves nothing.
        moved = (
            commit if commit is None or old is None or new is None else max(0, commit + new - old)
            for commit, old, new in zip(reservation.commit, before.amounts, after, strict=True)
        )
        result = _recommit(book, reservation, Stated(*moved), result)
    return Outcome(result, event.org_id, event.id, details=_details(request, before.amounts))


def _correct_reservation(book: Book, reservation: Reservation, request: CorrectRequest) -> Outcome:
    if reservation.committed_at is None:
        raise invalid(
            "reservation_id", "it has no commit to correct; commit it, or correct an event"
        )
    stated = stated_in(request)
    result = _recommit(book, reservation, stated.or_else(reservation.commit), CorrectResult())
    if any(new is not None and new < n for new, n in zip(stated, reservation.beneath, strict=True)):
        result.warnings.append(
            "Its events and children add up to more, and count; correct those too"
        )
    details = _details(request, reservation.commit)
    return Outcome(result, reservation.org_id, reservation.id, details=details)


def _recommit(
    book: Book, reservation: Reservation, commit: Stated, result: CorrectResult
) -> CorrectResult:
    revised = holds.revise(book, reservation.but(**columns("commit_", commit)))
    result.reservation = ReservationView(**reservation_fields(revised))
    parent = book.get(Reservation, revised.parent_id) if revised.parent_id else None
    if parent and figures.spent(parent) != parent.beneath:
        result.warnings.append(f"The commit of its parent {parent.id} is greater, and still counts")
    return result


def _details(request: CorrectRequest, before: Stated) -> dict[str, object]:
    return {
        "reason": request.reason,
        "before": amounts_view(before).as_data(),
        "after": amounts_view(stated_in(request).or_else(before)).as_data(),
    }
