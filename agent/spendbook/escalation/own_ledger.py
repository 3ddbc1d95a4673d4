"""The ledger in this process shares its database, so its cases can say what an answer does.

The ledger would fetch an answer within a second or two. Handing it over at once lets the person
who gave it see its outcome. If that fails, the ledger still fetches it.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from spendbook.escalation.schemas import CaseResult
from spendbook_skills.accounting.escalations import outcomes
from spendbook_skills.accounting.replies import approvers
from spendbook_skills.dispatch.calls import Answer
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.journal import SYSTEM
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.tables import Case, Escalation
from spendbook_skills.ledger.writer import Job
from spendbook_skills.schemas.errors import Unavailable
from spendbook_skills.schemas.escalations import EscalationOutcome, ResponseRecord


def escalations_behind(book: Book, cases: Sequence[Case]) -> list[Escalation]:
    ids = [case.id for case in cases if case.opened_by == SYSTEM]
    return book.among(Escalation, "escalation_id", ids)


def standings_of(book: Book, cases: Sequence[Case]) -> dict[str, dict[str, Any]]:
    """Give the fields of `EscalationStanding` for each of the ledger's cases, by its id."""
    behind = escalations_behind(book, cases)
    outcomes.want_standings(book, behind)
    return {one.escalation_id: outcomes.standing_of(book, one) for one in behind}


async def with_outcome(ledger: Ledger, answer: Answer, case_id: str) -> Answer:
    """Have the ledger act on an answer that is on record, and add what came of it."""
    assert answer.task
    with suppress(Unavailable):
        outcome = await ledger.write(answer.task.book, Job(partial(_hand_over, case_id)))
        if outcome and "state" in answer.data:  # An old request's result may have been dropped.
            result = CaseResult(**answer.data, outcome=outcome)
            return replace(answer, data=result.as_data(), summary=result.summary())
    return answer


def _hand_over(case_id: str, book: Book) -> EscalationOutcome | None:
    case = book.require(Case, case_id)
    for escalation in escalations_behind(book, [case]):
        approvers.decide(book, escalation.id, ResponseRecord.model_validate(case.response))
        return outcomes.outcome_of(book, book.require(Escalation, escalation.id))
    return None
