"""`reserve` holds budget before it is spent."""

from math import ceil

from spendbook_skills.accounting import approvals
from spendbook_skills.accounting.rendering import ReservationOutcome, result_of
from spendbook_skills.accounting.reservations.admission import limit_statuses
from spendbook_skills.accounting.reservations.prohibitions import prohibition
from spendbook_skills.accounting.views import reservation_fields
from spendbook_skills.budget_enforcement.admitting import (
    PARENT_DECIDES,
    admit,
    as_asked,
    book_for,
    complete_draft,
    draft_of,
    needs_an_amount,
    preload_for,
    reasons_to_ask,
)
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.horizon import still_stored
from spendbook_skills.ledger.tables import Reservation, StoredRun, Task
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.money import to_nanos
from spendbook_skills.schemas.periods import SECOND
from spendbook_skills.schemas.reservations import (
    ReserveRequest,
    ReserveResult,
)
from spendbook_skills.schemas.states import State


async def reserve(call: Call, request: ReserveRequest) -> Answer:
    draft = draft_of(call, request).but(
        grantees=request.grantees,
        on_expiry="commit" if request.on_expiry == "commit" else None,
        run=_run_in(request),
    )

    def decide(book: Book) -> Outcome:
        asked = complete_draft(
            book, call.caller, request, draft, ceil(request.ttl_seconds * SECOND)
        )
        limits = limit_statuses(book, asked)
        if needs_an_amount(book, asked, limits, request):
            raise invalid(
                "cost_usd",
                f"{asked.model!r} has no price: state an amount or use set_price, "
                "or give a guard cost_usd= or models=",
            )
        approval_reasons, warnings = reasons_to_ask(book, asked, limits, request)
        if request.task_id not in (None, asked.task_id):
            warnings.append(f"A child belongs to its parent's task, {asked.task_id!r}")
        if asked.model and asked.reserved_cost is None and not (request.usage or asked.run):
            warnings.append("This holds no cost; give usage or cost_usd")
        book.put(asked)
        reservation = admit(call, book, asked, limits, approval_reasons, request)
        if request.escalate and reservation.reason == "parent_exceeded":
            warnings.append(PARENT_DECIDES)
        if reservation.granted and not limits and not asked.run:
            warnings.append(
                f"No limit applies to this request in {asked.org_id}; "
                "check the names in it, or set a policy"
            )
        shown = [limit for limit in limits if reservation.state != State.DENIED or limit.blocks]
        outcome: ReservationOutcome = {
            "reservation_row": reservation.row(),
            "limits": [limit.figures(granted=reservation.granted) for limit in shown],
            "warnings": warnings,
        }
        if reservation.state == State.DENIED and (cause := prohibition(book, asked)):
            outcome["explanation"] = cause.explanation
        return Outcome(
            # An approval builds on the result of a task that waits.
            result_of(outcome) if reservation.state == State.PENDING_APPROVAL else outcome,
            reservation.org_id,
            reservation.id,
            approvals.task_state(reservation),
            as_asked(request) | {"state": reservation.state},
        )

    book_name = await book_for(call, request)
    return await call.write(
        book_name, decide, preload=preload_for(call, request, draft), present=_present
    )


def _run_in(request: ReserveRequest) -> StoredRun | None:
    if request.run is None:
        return None
    for name in ("cost_usd", "tokens", "compute_ms", "usage"):
        if getattr(request, name) is not None:
            raise invalid(name, "a run holds nothing; give its cap as run.cap_usd")
    if request.confidence is not None:
        raise invalid("confidence", "no rule judges a run; give it with the reservations beneath")
    if request.on_expiry == "commit":
        raise invalid("on_expiry", "a run holds nothing that could count")
    cap = request.run.cap_usd
    return {"cap": None if cap is None else to_nanos(cap), "soft": request.run.soft}


def cancel_waiting(book: Book, task: Task) -> str:
    return approvals.withdraw(book, book.require(Reservation, task.record_id or "")).org_id


def _present(book: Book, task: Task) -> ReserveResult:
    reservation = still_stored(book, Reservation, task.record_id or "")
    return ReserveResult(**{"limits": [], **(task.result or {}), **reservation_fields(reservation)})
