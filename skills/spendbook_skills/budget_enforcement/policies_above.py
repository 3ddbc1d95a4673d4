"""Find the policies and envelopes of the orgs around an org that bind it.

The org learns what a denial would tell it: each cap, and what is left of it.
"""

from collections import defaultdict
from collections.abc import Iterator

from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.accounting.policies.rules import Limit, Rule
from spendbook_skills.accounting.policies.scopes import CounterKey
from spendbook_skills.accounting.reservations.admission import status_of
from spendbook_skills.budget_enforcement.used_names import (
    SUBJECTS_MAX,
    TOO_MANY,
    names_nobody,
    recent_subjects,
)
from spendbook_skills.ledger.amounts import COST
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Attributed, Attribution, Counter
from spendbook_skills.schemas.money import to_dollars
from spendbook_skills.schemas.orgs import EVERY, ancestry
from spendbook_skills.schemas.policies import LimitAbove, ListPoliciesRequest, PolicyAbove


def policies_above(
    book: Book, org_id: str, bound_agent: str | None, request: ListPoliciesRequest
) -> tuple[list[PolicyAbove], list[str]]:
    """List them outermost first, with any warnings."""
    outer = ancestry(org_id)[:-1]
    rules = rules_of(book)
    candidates = [
        rule
        for rule in rules.all
        if rule.policy.org_id in outer and request.name in (None, rule.policy.name)
    ]
    anyone = Attribution(org_id=org_id, agent_id=bound_agent, at=book.now)
    is_narrowed = any(rule.scope.selectors or rule.terms.billing_account for rule in candidates)
    agent_id = bound_agent or request.agent_id
    recent = recent_subjects(book, org_id, agent_id, request.tags) if is_narrowed else []
    covered: defaultdict[str, list[Attributed]] = defaultdict(list)
    for subject in (one.but(task_id=request.task_id) for one in (anyone, *recent[:SUBJECTS_MAX])):
        for rule in rules.near([subject]):
            if rule.covers([subject]):
                covered[rule.policy.id].append(subject)
    views = [
        _view(book, rule, covered[rule.policy.id], anyone.but(task_id=request.task_id))
        for rule in candidates
        if covered[rule.policy.id] or (names_nobody(rule.scope) and not rule.terms.billing_account)
        if rule.scope.only_window in (None, rule.scope.window_at(book.now).start)
    ]
    return views, [TOO_MANY] if len(recent) > SUBJECTS_MAX else []


def _view(book: Book, rule: Rule, subjects: list[Attributed], anyone: Attributed) -> PolicyAbove:
    policy = rule.policy
    shared = [limit for limit in rule.limits if not limit.series.lent_from]
    return PolicyAbove.model_validate(
        vars(rule.terms)
        | {
            "kind": policy.kind,
            "name": policy.name,
            "org_id": policy.org_id,
            "limits": [
                _fullest(book, rule, limit, set(_keys(limit, subjects, anyone))) for limit in shared
            ],
        }
    )


def _keys(limit: Limit, subjects: list[Attributed], anyone: Attributed) -> Iterator[CounterKey]:
    """Yield the counters that the org shares, or that are of its own agents, tasks and values."""
    series = limit.series
    if series.per == "task":
        subjects = [one for one in subjects if one.task_id and one.org_id == anyone.org_id]
    elif not subjects and not series.each:
        subjects = [anyone]
    for subject in subjects:
        key = series.key(subject)
        lacks_agent = series.agent_id == EVERY and not key.agent_id
        if not lacks_agent and all(value for _, value in key.scope):
            yield key


def _fullest(book: Book, rule: Rule, limit: Limit, keys: set[CounterKey]) -> LimitAbove:
    if not keys:
        cap = to_dollars(limit.max) if limit.unit == COST else limit.max
        return LimitAbove(limit=limit.name, max=cap)
    book.want(Counter, (key.id for key in keys))
    statuses = (status_of(book, rule, limit, key) for key in keys if rule.applies_to(key))
    fullest = min(statuses, key=lambda one: (one.max - one.spent - one.held, one.id), default=None)
    return LimitAbove(**vars(fullest.view())) if fullest else _fullest(book, rule, limit, set())
