"""These operations set and lift pauses."""

from functools import partial

from spendbook_skills.accounting.pauses import changes
from spendbook_skills.accounting.pauses.in_force import Scope, pauses_of, view_of
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.queries import in_org
from spendbook_skills.ledger.tables import (
    Attribution,
    Pause,
    Reservation,
    Task,
)
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.errors import forbidden, invalid, not_found
from spendbook_skills.schemas.names import unpadded
from spendbook_skills.schemas.orgs import EVERY, book_of
from spendbook_skills.schemas.pauses import (
    PauseRequest,
    PauseResult,
    PauseScope,
    ResumeResult,
    describe_paused,
)
from spendbook_skills.schemas.periods import DAY, SECOND, to_ms

RESERVATIONS_SEARCHED_MAX = 1000


async def pause(call: Call, request: PauseRequest) -> Answer:
    scope, caller = _scope(call.caller, request), call.caller
    is_in_use = await call.ledger.read(partial(_matches_recent_reservation, scope))

    def decide(book: Book) -> Outcome:
        until = _end(request, book.now)
        standing = changes.set_pause(
            book, scope, request.reason, by=caller.id, resumable_from=caller.org_id, until=until
        )
        result = _result(book, standing, caller)
        if standing.until != until:
            result.warnings.append("It was already paused for longer; to shorten that, resume it")
        if not is_in_use:
            result.warnings.append("No recent reservation matches this pause; check its names")
        if caller.spans_all and request.org_id is None:
            result.warnings.append(f"No org was named, so this stops nothing outside {caller.home}")
        return Outcome(result, scope.org_id, standing.id, details=_as_asked(request))

    def present(book: Book, task: Task) -> PauseResult:
        kept = {name: (task.result or {}).get(name) for name in ("warnings", "receipt")}
        now = _result(book, book.require(Pause, task.record_id or ""), caller)
        return PauseResult(**vars(now) | {name: value for name, value in kept.items() if value})

    return await call.write(book_of(scope.org_id), decide, present=present)


async def resume(call: Call, request: PauseScope) -> Answer:
    scope, caller = _scope(call.caller, request), call.caller

    def decide(book: Book) -> Outcome:
        found = changes.pauses_on(book, scope)
        own = [one for one in found if caller.sees(one.resumable_from)]
        if found and not own:
            org_id = found[0].resumable_from
            whose = "all orgs" if org_id == EVERY else f"all of {org_id}"
            cause = view_of(book, found[0], caller).describe()
            raise forbidden("op", f"{cause}; to resume it takes a key of {whose}")
        lifted = [view_of(book, changes.lift(book, one, caller.id), caller) for one in own]
        others = _still_paused(book, scope, caller)
        if not own:
            what = describe_paused(scope.org_id, scope.agent_id, scope.task_id, scope.tags)
            advice = others[0] if others else "`list_pauses` shows what is paused"
            raise not_found("op", f"no pause is on exactly {what}. {advice}")
        result = ResumeResult(resumed=lifted, warnings=others)
        return Outcome(result, scope.org_id, own[0].id, details=_as_asked(request))

    return await call.write(book_of(scope.org_id), decide)


def _scope(caller: Caller, request: PauseScope) -> Scope:
    tags = {name: value.strip() for name, value in sorted((request.tags or {}).items())}
    agent_id = unpadded(caller.agent(request.agent_id))
    return Scope(caller.org(request.org_id), agent_id, request.task_id, tags or None)


def _end(request: PauseRequest, now: int) -> int | None:
    if request.until is None:
        return request.duration_seconds and now + request.duration_seconds * SECOND
    if to_ms(request.until) <= now:
        raise invalid("until", "must be in the future")
    return to_ms(request.until)


def _result(book: Book, pause: Pause, caller: Caller) -> PauseResult:
    return PauseResult(**vars(view_of(book, pause, caller)))


def _as_asked(request: PauseScope) -> dict[str, object]:
    return request.model_dump(mode="json", exclude_none=True, exclude={"request_id", "org_id"})


def _still_paused(book: Book, scope: Scope, caller: Caller) -> list[str]:
    """Name the pauses that cover all of a scope, as nothing in it can go on until they end."""
    spend = Attribution(
        org_id=scope.org_id, agent_id=scope.agent_id, task_id=scope.task_id, tags=scope.tags, at=0
    )
    covering = pauses_of(book).binding([spend], book.now)
    return [f"Still in force: {view_of(book, one, caller).describe()}" for one in covering]


def _matches_recent_reservation(scope: Scope, snapshot: Snapshot) -> bool:
    """A misspelt name makes a pause that stops nothing. The search is short, as the pause waits."""
    table = Reservation.table
    names = table.c["id", "org_id", "agent_id", "task_id", "trace_id", "tags", "at"]
    recent = (
        table.select()
        .with_only_columns(*names)
        .where(in_org(table, scope.org_id), table.c.created_at > snapshot.now - DAY)
        .order_by(table.c.created_at.desc())
        .limit(RESERVATIONS_SEARCHED_MAX)
    )
    rows = snapshot.connection.execute(recent).all()
    return any(
        scope.matches(Attribution.picked_from(row._mapping)) or row.id == scope.task_id
        for row in rows
    )
