"""`budget_check` and `reserve`: asking before spending."""

from functools import partial
from math import ceil

from spendbook_skills.accounting import holds
from spendbook_skills.accounting.admission import Standing, standings
from spendbook_skills.accounting.postings import lineage_of, series_near
from spendbook_skills.accounting.series import task_of
from spendbook_skills.accounting.views import reservation_fields, stated_in
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.ledger.amounts import COST, Stated, columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import new_id
from spendbook_skills.ledger.tables import Counter, Reservation, Task
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.orgs import book_of
from spendbook_skills.schemas.periods import SECOND
from spendbook_skills.schemas.reservations import (
    DEPTH_MAX,
    BudgetCheckRequest,
    BudgetCheckResult,
    Plan,
    ReserveRequest,
    ReserveResult,
)
from spendbook_skills.schemas.subjects import subject_of
from spendbook_skills.schemas.tasks import TaskState

_INHERITED = ("agent_id", "goal_id", "trace_id", "billing_account")


async def budget_check(call: Call, request: BudgetCheckRequest) -> Answer:
    draft = _draft(call, request)

    def decide(book: Book) -> Outcome:
        planned = _placed(book, call.caller, request, draft)
        limits = standings(book, planned)
        exceeded = _obstacle(book, planned, limits) is not None
        approaching = any(limit.status != "ok" for limit in limits)
        result = BudgetCheckResult(
            recommended_action="escalate" if exceeded else "warn" if approaching else "proceed",
            exceeded=exceeded,
            approaching=approaching,
            limits=[limit.view() for limit in limits],
            warnings=_observations(limits),
        )
        if _needs_an_amount(planned, limits):
            result.warnings.append(f"{planned.model!r} has no price, so its cost was not checked")
        details = _asked(request) | {"recommended_action": result.recommended_action}
        return Outcome(result, planned.org_id, details=details)

    return await call.write(await _book(call, request), decide, preload=partial(_preload, draft))


async def reserve(call: Call, request: ReserveRequest) -> Answer:
    draft = _draft(call, request).but(grantees=request.grantees, tags=request.tags)

    def decide(book: Book) -> Outcome:
        asked = _placed(book, call.caller, request, draft, ceil(request.ttl_seconds * SECOND))
        limits = standings(book, asked)
        if _needs_an_amount(asked, limits):
            raise invalid("cost_usd", f"{asked.model!r} has no price: state an amount to hold")
        warnings = _observations(limits)
        if request.task_id not in (None, asked.task_id):
            warnings.append(f"A child belongs to its parent's task, {asked.task_id!r}")
        book.put(asked)
        if reason := _obstacle(book, asked, limits):
            reservation = holds.end(book, asked, "denied", reason)
            views = [limit.view() for limit in limits if limit.blocks]
        else:
            reservation = holds.grant(book, asked)
            views = [limit.view(granted=True) for limit in limits]
        return Outcome(
            ReserveResult(**reservation_fields(reservation), limits=views, warnings=warnings),
            reservation.org_id,
            reservation.id,
            TaskState.REJECTED if reason else TaskState.COMPLETED,
            _asked(request) | {"state": reservation.state},
        )

    book_name = await _book(call, request)
    return await call.write(book_name, decide, preload=partial(_preload, draft), present=_present)


def _present(book: Book, task: Task) -> ReserveResult:
    reservation = book.require(Reservation, task.record_id or "")
    return ReserveResult(**{"limits": [], **(task.result or {}), **reservation_fields(reservation)})


async def _book(call: Call, request: Plan) -> str:
    if request.org_id:
        return book_of(call.caller.org(request.org_id))
    return await call.book_holding(Reservation, request.parent_reservation_id)


def _draft(call: Call, request: Plan) -> Reservation:
    """As much of the reservation as can be made before its book is locked."""
    now = call.ledger.clock()
    amounts = stated_in(request).or_else(
        Stated(tokens=request.usage.tokens if request.usage else None)
    )
    org_id = call.caller.org(request.org_id)
    subject = subject_of(request)
    subject.update(org_id=org_id, agent_id=call.caller.agent(request.agent_id))
    return Reservation(
        **subject,
        **columns("reserved_", amounts),
        id=new_id("rsv", now),
        book=book_of(org_id),
        parent_id=request.parent_reservation_id,
        state="pending_approval",
        at=now,
        created_at=now,
        expires_at=now,
    )


def _preload(draft: Reservation, book: Book) -> None:
    if draft.parent_id:
        book.want(Reservation, [draft.parent_id])
    keys = (key for one in series_near(book, [draft]) for key, _ in one.keys([draft]))
    book.want(Counter, (key.id for key in keys))


def _placed(
    book: Book, caller: Caller, request: Plan, draft: Reservation, lifetime: int = 0
) -> Reservation:
    """The draft at the book's time, beneath its parent."""
    now = book.now
    placed = draft.but(book=book.name, at=now, created_at=now, expires_at=now + lifetime)
    if draft.parent_id is None:
        return placed
    parent = holds.require_usable(book, caller, draft.parent_id, "parent_reservation_id")
    if len(lineage_of(book, parent)) >= DEPTH_MAX:
        raise invalid("parent_reservation_id", f"reservations nest at most {DEPTH_MAX} deep")
    return placed.but(
        **{name: getattr(draft, name) or getattr(parent, name) for name in _INHERITED},
        org_id=holds.org_beneath(caller, request.org_id, parent),
        task_id=task_of(parent),
        tags=(parent.tags or {}) | (draft.tags or {}) or None,
    )


def _obstacle(book: Book, asked: Reservation, limits: list[Standing]) -> str | None:
    """Why a request cannot be held. The first that applies is the one given."""
    if asked.parent_id and book.require(Reservation, asked.parent_id).state != "held":
        return "parent_not_held"
    for limit in limits:
        if limit.blocks:
            return "limit_exceeded" if limit.rule else "parent_exceeded"
    return None


def _needs_an_amount(asked: Reservation, limits: list[Standing]) -> bool:
    unpriced = asked.model is not None and asked.reserved_cost is None
    return unpriced and any(limit.unit == COST and limit.enforced for limit in limits)


def _observations(limits: list[Standing]) -> list[str]:
    return [
        f"Would be denied if enforced: {limit.view().describe()}"
        for limit in limits
        if not limit.fits and not limit.enforced
    ]


def _asked(request: Plan) -> dict[str, object]:
    return request.model_dump(mode="json", exclude_unset=True, exclude={"request_id", "org_id"})
