"""An anomaly leads to a pause by an approver's answer, or by a policy's own choice."""

from typing import Any

from spendbook_skills.accounting.pauses.changes import set_pause
from spendbook_skills.accounting.pauses.in_force import Scope
from spendbook_skills.accounting.policies.in_force import rules_matching
from spendbook_skills.accounting.policies.locks import responder_org
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.journal import SYSTEM
from spendbook_skills.ledger.tables import Attribution, Escalation, Pause
from spendbook_skills.schemas.anomalies import Finding
from spendbook_skills.schemas.base import parse
from spendbook_skills.schemas.errors import Refusal, invalid
from spendbook_skills.schemas.escalations import ResponseRecord
from spendbook_skills.schemas.names import unpadded
from spendbook_skills.schemas.orgs import EVERY, ancestry, contains
from spendbook_skills.schemas.pauses import PauseAnswer
from spendbook_skills.schemas.periods import SECOND


def asks_for_pause(modified_input: dict[str, Any] | None) -> bool:
    return "pause" in (modified_input or {})


def pausable(org_id: str, details: dict[str, Any] | None) -> dict[str, Scope]:
    """Find what an answer to a notice can pause. Any sender's details may have any shape."""
    try:
        finding = Finding.model_validate((details or {}).get("finding"))
    except ValueError:
        return {}
    scopes = {}
    if _names_one_agent(finding):
        scopes["agent"] = Scope(org_id, unpadded(finding.agent_id))
    if finding.example_trace_ids:
        scopes["task"] = Scope(org_id, task_id=finding.example_trace_ids[0])
    return scopes | {"org": Scope(org_id)}


def scope_asked_for(answer: PauseAnswer, org_id: str, details: dict[str, Any] | None) -> Scope:
    if not (scopes := pausable(org_id, details)):
        raise invalid("pause", "only an anomaly is answered so; use `spendbook pause`")
    if answer.pause not in scopes:
        raise invalid("pause", f"this anomaly names no single {answer.pause}")
    return scopes[answer.pause]


def pause_as_answered(book: Book, notice: Escalation, response: ResponseRecord) -> bool:
    """Set the pause that a `modify` asks for, and say whether that could be done."""
    try:
        answer = parse(PauseAnswer, response.modified_input)
        scope = scope_asked_for(answer, notice.org_id, notice.request["details"])
    except Refusal:
        return False
    org_id = responder_org(notice)
    set_pause(
        book,
        scope,
        response.reason or notice.request["proposed_action"]["input_summary"],
        by=response.responder,
        resumable_from=org_id if contains(org_id, notice.org_id) else notice.org_id,
        until=answer.duration_seconds and book.now + answer.duration_seconds * SECOND,
    )
    return True


def pause_for_loop(book: Book, finding: Finding) -> Pause | None:
    """Pause a looping agent if a policy asks for that. Whoever may change the policy may resume."""
    agent = Attribution(org_id=finding.org_id, agent_id=finding.agent_id, at=book.now)
    asking = {
        rule.policy.locked_by or rule.policy.org_id: rule.policy
        for rule in rules_matching(book, [agent])
        if rule.terms.pause_on_runaway_loop and rule.terms.mode == "enforce"
    }
    if not asking or not _names_one_agent(finding):
        return None
    widest = min(asking, key=[EVERY, *ancestry(finding.org_id)].index)
    policy, scope = asking[widest], Scope(finding.org_id, unpadded(finding.agent_id))
    reason = f"{finding.summary} Policy {policy.name} of {policy.org_id} pauses such loops."
    return set_pause(book, scope, reason, by=SYSTEM, resumable_from=widest)


def _names_one_agent(finding: Finding) -> bool:
    """A name with `*` would be read as a pattern, and get other agents paused."""
    return finding.agent_id is not None and "*" not in finding.agent_id
