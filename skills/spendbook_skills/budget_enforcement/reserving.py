"""`budget_check` and `reserve`: asking before spending."""

from functools import partial
from math import ceil

from spendbook_skills.accounting import approvals, escalations, holds, notices
from spendbook_skills.accounting.admission import Standing, obstacle, standings
from spendbook_skills.accounting.concerns import (
    Concern,
    broken_limits,
    question_about,
    tripped_rules,
)
from spendbook_skills.accounting.postings import attribution, lineage_of, series_near
from spendbook_skills.accounting.series import task_of
from spendbook_skills.accounting.views import reservation_fields, stated_in
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.ledger.amounts import COST, Stated, columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id, new_id
from spendbook_skills.ledger.tables import Check, Counter, Escalation, Reservation, Task
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.orgs import book_of
from spendbook_skills.schemas.periods import SECOND
from spendbook_skills.schemas.reservations import (
    DEPTH_MAX,
    Action,
    BudgetCheckRequest,
    BudgetCheckResult,
    Plan,
    ReserveRequest,
    ReserveResult,
)
from spendbook_skills.schemas.subjects import subject_of

_INHERITED = ("agent_id", "goal_id", "trace_id", "billing_account")
_PARENT_DECIDES = "Nothing was escalated: no approval widens a parent's hold; reserve without it"


async def budget_check(call: Call, request: BudgetCheckRequest) -> Answer:
    draft = _draft(call, request)

    def decide(book: Book) -> Outcome:
        planned = _placed(book, call.caller, request, draft)
        limits = standings(book, planned)
        concerns, warnings = _concerns(book, planned, limits, request)
        if planned.reserved_cost is None:  # A check with no cost asks only where the limits stand.
            unstated = [one for one in concerns if one.trigger == "cost_exceeds"]
            warnings += [f"A reservation would wait. {one.describe()}" for one in unstated]
            concerns = [one for one in concerns if one.trigger != "cost_exceeds"]
        exceeded = obstacle(book, planned, limits) is not None
        approaching = any(limit.status != "ok" for limit in limits)
        action: Action = (
            "escalate" if exceeded or concerns else "warn" if approaching else "proceed"
        )
        result = BudgetCheckResult(
            recommended_action=action,
            exceeded=exceeded,
            approaching=approaching,
            limits=[limit.view() for limit in limits],
            needs_approval=[concern.describe() for concern in concerns],
            warnings=warnings,
        )
        if _needs_an_amount(planned, limits):
            result.warnings.append(f"{planned.model!r} has no price, so its cost was not checked")
        if request.escalate and action == "escalate":
            _escalate_check(book, planned, broken_limits(limits) + concerns, request, result)
        check = Check(
            book=book.name,
            reservation_id=planned.parent_id,
            recommended_action=action,
            escalation_id=result.escalation_id,
            **attribution(planned) | columns("", planned.reserved),
        )
        book.append([check])
        details = _asked(request) | {"recommended_action": action}
        return Outcome(result, planned.org_id, details=details)

    return await call.write(await _book(call, request), decide, preload=partial(_preload, draft))


def _escalate_check(
    book: Book,
    planned: Reservation,
    concerns: list[Concern],
    request: Plan,
    result: BudgetCheckResult,
) -> None:
    if not concerns:
        result.warnings.append(_PARENT_DECIDES)
        return
    queue = derived_id("check", concerns[0].queue(planned))
    causes = [(one.limit.id, one.limit.max) if one.limit else one.cause for one in concerns]
    task = planned.task_id or planned.trace_id or planned.id
    id = derived_id(queue, causes, planned.org_id, planned.agent_id, task, planned.reserved)
    # An answer stands for the same check again. Silence is no answer, so that is asked anew.
    while (earlier := book.get(Escalation, id)) and earlier.state in ("timed_out", "undecided"):
        id = derived_id(id)
    if earlier is None and escalations.is_full(book, queue):
        result.warnings.append("Nothing was escalated: too many checks already wait on this limit")
        return
    question = question_about(book, "check", planned, concerns, request.confidence)
    result.escalation_id = notices.offer_top_up(book, id, question, queue).escalation_id


async def reserve(call: Call, request: ReserveRequest) -> Answer:
    draft = _draft(call, request).but(grantees=request.grantees, tags=request.tags)

    def decide(book: Book) -> Outcome:
        asked = _placed(book, call.caller, request, draft, ceil(request.ttl_seconds * SECOND))
        limits = standings(book, asked)
        if _needs_an_amount(asked, limits):
            raise invalid("cost_usd", f"{asked.model!r} has no price: state an amount to hold")
        concerns, warnings = _concerns(book, asked, limits, request)
        if request.task_id not in (None, asked.task_id):
            warnings.append(f"A child belongs to its parent's task, {asked.task_id!r}")
        book.put(asked)
        reservation = _admit(call, book, asked, limits, concerns, request)
        if request.escalate and reservation.reason == "parent_exceeded":
            warnings.append(_PARENT_DECIDES)
        if reservation.granted and not limits:
            warnings.append(
                f"No limit applies to this request in {asked.org_id}; "
                "check the names in it, or set a policy"
            )
        shown = [limit for limit in limits if limit.blocks or reservation.state != "denied"]
        views = [limit.view(granted=reservation.granted) for limit in shown]
        return Outcome(
            ReserveResult(**reservation_fields(reservation), limits=views, warnings=warnings),
            reservation.org_id,
            reservation.id,
            approvals.task_state(reservation),
            _asked(request) | {"state": reservation.state},
        )

    book_name = await _book(call, request)
    return await call.write(book_name, decide, preload=partial(_preload, draft), present=_present)


def _admit(
    call: Call,
    book: Book,
    asked: Reservation,
    limits: list[Standing],
    concerns: list[Concern],
    request: Plan,
) -> Reservation:
    """Hold it, deny it, or have it wait for a person."""
    reason = obstacle(book, asked, limits)
    if reason == "limit_exceeded" and request.escalate:
        reason, concerns = None, broken_limits(limits) + concerns
    if concerns and not reason:
        queue = concerns[0].queue(asked)
        if not escalations.is_full(book, queue):
            details = {"reservation_id": asked.id, "requested_by": call.caller.id}
            question = question_about(
                book, "approval", asked, concerns, request.confidence, **details
            )
            return approvals.wait(book, asked, question, queue, call.task_id)
        reason = "too_many_waiting"
    notices.note_request(book, asked, limits)
    return holds.end(book, asked, "denied", reason) if reason else holds.grant(book, asked)


def cancel_waiting(book: Book, task: Task) -> str:
    return approvals.withdraw(book, book.require(Reservation, task.record_id or "")).org_id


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
    if parent.state == "pending_approval":
        raise invalid("parent_reservation_id", "it still waits for approval")
    if len(lineage_of(book, parent)) >= DEPTH_MAX:
        raise invalid("parent_reservation_id", f"reservations nest at most {DEPTH_MAX} deep")
    return placed.but(
        **{name: getattr(draft, name) or getattr(parent, name) for name in _INHERITED},
        org_id=holds.org_beneath(caller, request.org_id, parent),
        task_id=task_of(parent),
        tags=(parent.tags or {}) | (draft.tags or {}) or None,
    )


def _needs_an_amount(asked: Reservation, limits: list[Standing]) -> bool:
    unpriced = asked.model is not None and asked.reserved_cost is None
    return unpriced and any(limit.unit == COST and limit.enforced for limit in limits)


def _concerns(
    book: Book, asked: Reservation, limits: list[Standing], request: Plan
) -> tuple[list[Concern], list[str]]:
    """Why it needs a person, and warnings of what policies that only observe would do."""
    tripped = tripped_rules(book, asked, limits, request.confidence)
    observed = [one for one in tripped if one.rule.terms.mode == "observe"]
    warnings = [
        f"Would be denied if enforced: {limit.describe()}"
        for limit in limits
        if not limit.fits and not limit.enforced
    ] + [f"Would wait for approval if enforced. {one.describe()}" for one in observed]
    return [one for one in tripped if one.rule.terms.mode == "enforce"], warnings


def _asked(request: Plan) -> dict[str, object]:
    return request.model_dump(mode="json", exclude_unset=True, exclude={"request_id", "org_id"})
