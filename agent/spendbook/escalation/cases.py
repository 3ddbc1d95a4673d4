"""A case is opened by `escalate`, found by `query`, and ended once."""

import asyncio
from functools import partial
from typing import Any, cast

from msgspec.structs import replace

from spendbook.escalation import own_ledger
from spendbook.escalation.alerts import Alerts
from spendbook.escalation.schemas import CaseQuery, CaseQueryResult, CaseResult, CaseState, CaseView
from spendbook_skills.accounting.escalations.case_queries import overdue_cases, page_of_cases
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.dispatch.reading import reads
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.journal import SYSTEM, EntryDraft
from spendbook_skills.ledger.ledger import Ledger, Snapshot
from spendbook_skills.ledger.messaging.tasks import advance_task
from spendbook_skills.ledger.tables import Case, Task
from spendbook_skills.ledger.tables.escalation_json import StoredEscalateRequest
from spendbook_skills.ledger.writer import ALONE, Job
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.errors import Refusal
from spendbook_skills.schemas.escalations import EscalateRequest, ResponseRecord
from spendbook_skills.schemas.orgs import book_of
from spendbook_skills.schemas.periods import SECOND, to_datetime
from spendbook_skills.schemas.tasks import TaskState

OPEN_PER_KEY_MAX = 100
OPEN_PER_KEY_OF_ALL_ORGS_MAX = 10_000
"""A ledger in another process uses such a key, and asks for all of its agents."""

_EXPIRED_PER_COMMIT = 100
_UNANSWERED = dict.fromkeys(ResponseRecord.model_fields)
_TASK_STATES = {"timed_out": TaskState.REJECTED, "withdrawn": TaskState.CANCELED}


async def escalate(alerts: Alerts, call: Call, request: EscalateRequest) -> Answer:
    id = request.escalation_id
    org_id = call.caller.org(request.context.org_id)
    call.caller.agent(request.agent_id)
    # In whatever message it comes again, one escalation has one task.
    call = replace(call, request_id=f"escalation:{id}")
    details = request.details or {}
    sent = request.model_dump(mode="json", exclude={"request_id"})

    def decide(book: Book) -> Outcome:
        if book.get(Case, id):
            cause = f"escalation_id: {id!r} was already used by another key"
            raise Refusal("idempotency_conflict", cause, "escalation_id")
        _require_room(book, call.caller)
        case = Case(
            id=id,
            book=book.name,
            org_id=org_id,
            agent_id=request.agent_id,
            kind=_if_text(details.get("kind")),
            reservation_id=_if_text(details.get("reservation_id")),
            opened_by=call.caller.id,
            task_id=call.task_id,
            request=cast(StoredEscalateRequest, sent),
            created_at=book.now,
            expires_at=book.now + request.timeout_seconds * SECOND,
        )
        book.put(case)
        alerts.announce(book, _view(case))
        return Outcome(result_of(case), org_id, id, TaskState.AUTH_REQUIRED)

    return await call.write(book_of(org_id), decide, preload=lambda book: book.want(Case, [id]))


def _require_room(book: Book, caller: Caller) -> None:
    """A key's open cases are counted per book, so no tenant of a shared key uses up another's."""
    if caller.id == SYSTEM:  # The ledger in this process bounds what it asks, limit by limit.
        return
    most = OPEN_PER_KEY_OF_ALL_ORGS_MAX if caller.spans_all else OPEN_PER_KEY_MAX
    if book.count(Case, opened_by=caller.id, ended_at=None) >= most:
        raise Refusal(
            "too_many_open",
            f"this key has {most} open escalations in {book.name}, which is the most it may have; "
            "cancel one, or send this again when one has ended",
        )


def end(
    book: Book, case: Case, state: CaseState, response: dict[str, Any] | None = None
) -> CaseResult:
    """End the case, and the task of whoever opened it."""
    book.put(case := case.but(state=state, response=response, ended_at=book.now))
    task_state = _TASK_STATES.get(state, TaskState.COMPLETED)
    advance_task(book, book.require(Task, case.task_id), task_state, result := result_of(case))
    return result


def withdraw(book: Book, task: Task) -> str:
    case = book.require(Case, task.record_id or "")
    end(book, case, "withdrawn")
    return case.org_id


async def expire_cases(ledger: Ledger) -> None:
    while overdue := await ledger.read(partial(overdue_cases, most=_EXPIRED_PER_COMMIT)):
        await asyncio.gather(
            *(
                ledger.write(name, Job(partial(_expire, ids), weight=ALONE))
                for name, ids in overdue.items()
            )
        )


def _expire(ids: list[str], book: Book) -> None:
    book.want(Case, ids)
    cases = [book.require(Case, id) for id in ids]
    book.want(Task, (case.task_id for case in cases))
    for case in cases:
        if case.ended_at is None:  # Another replica may have been quicker.
            end(book, case, "timed_out")
            book.append_entry(EntryDraft("expire", SYSTEM, case.org_id, case.id))


@reads
def query(snapshot: Snapshot, caller: Caller, request: CaseQuery) -> CaseQueryResult:
    named = request.model_dump(include={"state", "agent_id", "kind", "reservation_id"})
    found, cursor = page_of_cases(
        snapshot,
        caller,
        org_id=request.org_id,
        id_suffix=request.id_suffix,
        created=request,
        paging=request,
        id=request.escalation_id,
        **named,
    )
    standings: dict[str, dict[str, Any]] = {}
    for name in {case.book for case in found}:
        in_book = [case for case in found if case.book == name]
        standings |= own_ledger.standings_of(snapshot.book(name), in_book)
    views = [_view(case).model_copy(update=standings.get(case.id)) for case in found]
    return CaseQueryResult(escalations=views, next_cursor=cursor)


def _status(case: Case) -> dict[str, Any]:
    return (case.response or _UNANSWERED) | {
        "escalation_id": case.id,
        "state": case.state,
        "expires_at": to_datetime(case.expires_at),
    }


def result_of(case: Case) -> CaseResult:
    return CaseResult(**_status(case))


def _view(case: Case) -> CaseView:
    created_at = to_datetime(case.created_at)
    return CaseView.model_validate({**vars(case), **_status(case), "created_at": created_at})


def _if_text(value: object) -> str | None:
    return value if isinstance(value, str) else None
