"""`list_pauses` shows an org its own pauses, and those of the orgs around it that concern it."""

from sqlalchemy import or_
from sqlmodel import select
from sqlmodel.sql.expression import SelectOfScalar

from spendbook_skills.accounting.pauses.in_force import pauses_of, view_of
from spendbook_skills.budget_enforcement.used_names import (
    SUBJECTS_MAX,
    TOO_MANY,
    names_nobody,
    recent_subjects,
)
from spendbook_skills.dispatch.reading import reads
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.database import is_among
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.queries import in_org, page
from spendbook_skills.ledger.tables import Attribution, Pause
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.orgs import ancestry, book_of
from spendbook_skills.schemas.pauses import ListPausesRequest, ListPausesResult
from spendbook_skills.schemas.selectors import may_select


@reads
def list_pauses(snapshot: Snapshot, caller: Caller, request: ListPausesRequest) -> ListPausesResult:
    table = Pause.table
    org_id, agent_id = caller.org(request.org_id), caller.agent(request.agent_id)
    shown = in_org(table, org_id)
    warnings: list[str] = []
    if org_id != book_of(org_id):
        above, warnings = _above(snapshot.book(book_of(org_id)), org_id, caller, request)
        shown |= is_among(snapshot.connection.dialect.name, table.c.id, "above", above)
    active = select(Pause.orm).where(
        shown,
        table.c.resumed_at.is_(None),
        or_(table.c.until.is_(None), table.c.until > snapshot.now),
    )
    if request.task_id:
        active = active.where(or_(table.c.task_id.is_(None), table.c.task_id == request.task_id))

    def fetch(query: SelectOfScalar[Pause]) -> list[Pause]:
        if not agent_id and not request.tags:
            return snapshot.all(query)
        pauses = snapshot.all(query.limit(None))
        binding = [one for one in pauses if may_select(vars(one), agent_id, request.tags or {})]
        return binding[: request.limit + 1]

    pauses, cursor = page(fetch, active, table.c["org_id", "paused_at", "id"].values(), request)
    views = [view_of(snapshot.book(one.book), one, caller) for one in pauses]
    return ListPausesResult(pauses=views, next_cursor=cursor, warnings=warnings)


def _above(
    book: Book, org_id: str, caller: Caller, request: ListPausesRequest
) -> tuple[list[str], list[str]]:
    """Give the ids of the outer orgs' pauses that this org is shown, with any warnings."""
    pauses = pauses_of(book)
    outer = pauses.set_on(ancestry(org_id)[:-1], book.now)
    shown = {one.id for scope, one in outer if not scope.task_id and names_nobody(scope.series)}
    named = [scope for scope, one in outer if one.id not in shown]
    asked = book, org_id, caller.agent(request.agent_id), request.tags
    tasks = [scope.task_id for scope in named if scope.task_id]
    recent = recent_subjects(*asked) if len(tasks) < len(named) else []
    in_tasks = recent_subjects(*asked, in_tasks=tasks) if tasks else []
    anyone = Attribution(org_id=org_id, agent_id=caller.agent_id, at=book.now)
    for subject in (anyone, *recent[:SUBJECTS_MAX], *in_tasks[:SUBJECTS_MAX]):
        shown.update(one.id for one in pauses.binding([subject], book.now))
    return sorted(shown), [TOO_MANY] if max(len(recent), len(in_tasks)) > SUBJECTS_MAX else []
