"""`list_policies` shows each policy with where its limits stand."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sqlmodel import select
from sqlmodel.sql.expression import SelectOfScalar

from spendbook_skills.accounting.history.forecast import view_with_forecast
from spendbook_skills.accounting.policies.billing_accounts import claims_of
from spendbook_skills.accounting.policies.rules import Limit, Rule
from spendbook_skills.accounting.policies.scopes import CounterKey
from spendbook_skills.accounting.reservations.admission import LimitStatus, status_of
from spendbook_skills.budget_enforcement.overview import fullest_counters
from spendbook_skills.budget_enforcement.policies_above import policies_above
from spendbook_skills.dispatch.reading import reads
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.queries import equal_to, in_org, page
from spendbook_skills.ledger.tables import Attributed, Attribution, Policy
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.orgs import EVERY, book_of
from spendbook_skills.schemas.periods import to_datetime
from spendbook_skills.schemas.policies import (
    LimitView,
    ListPoliciesRequest,
    ListPoliciesResult,
    PolicyView,
)
from spendbook_skills.schemas.selectors import may_select

COUNTERS_SHOWN_MAX = 100


@reads
def list_policies(
    snapshot: Snapshot, caller: Caller, request: ListPoliciesRequest
) -> ListPoliciesResult:
    table = Policy.table
    org_id, agent_id = caller.org(request.org_id), caller.agent(request.agent_id)
    in_force = (
        in_org(table, org_id),
        table.c.terms.is_not(None),
        *equal_to(table, kind="policy", name=request.name),
    )

    def fetch(query: SelectOfScalar[Policy]) -> list[Policy]:
        if not agent_id and not request.tags:
            return snapshot.all(query)
        most = request.limit + 1
        while True:  # It reads further only while too few apply, so no page loads all the rest.
            policies = snapshot.all(query.limit(most))
            applying = [
                one for one in policies if may_select(one.terms, agent_id, request.tags or {})
            ]
            if len(applying) > request.limit or len(policies) < most:
                return applying[: request.limit + 1]
            most *= 8

    order = table.c.org_id, table.c.name
    policies, cursor = page(fetch, select(Policy.orm).where(*in_force), order, request)
    asked = {"agent_id": agent_id, "task_id": request.task_id, "tags": request.tags}
    views = []
    for policy in policies:
        book = snapshot.book(policy.book)
        fields = policy_fields(book, policy, partial(view_with_forecast, book), **asked)
        views.append(PolicyView(**fields))
    result = ListPoliciesResult(policies=views, next_cursor=cursor)
    if request.include_above and not request.cursor:
        result.above = []
        if org_id != book_of(org_id):
            book = snapshot.book(book_of(org_id))
            result.above, result.warnings = policies_above(book, org_id, caller.agent_id, request)
    return result


def policy_fields(
    book: Book,
    policy: Policy,
    show: Callable[[LimitStatus], LimitView] = LimitStatus.view,
    **asked: Any,
) -> dict[str, Any]:
    """Give the fields of a `PolicyView`. `asked` may name the agent, task and tags to show."""
    rule = Rule.of(policy, claims_of(book))
    if rule.terms.agent_id != EVERY:
        asked["agent_id"] = rule.terms.agent_id
    probe = Attribution(org_id=policy.org_id, at=book.now, **asked)
    return {
        **vars(policy),
        **vars(rule.terms),
        "locked": policy.locked_by is not None,
        "updated_at": to_datetime(policy.updated_at),
        "limits": [
            show(status_of(book, rule, limit, key))
            for limit in rule.limits
            for key in _keys_to_show(book, rule, limit, probe)
        ],
    }


def _keys_to_show(book: Book, rule: Rule, limit: Limit, probe: Attributed) -> list[CounterKey]:
    """Choose the counters to show. A limit on each value shows those that used most of it."""
    series = limit.series
    key = series.key(probe)
    lacks_agent = series.agent_id == EVERY and not probe.agent_id
    if series.per == "task" or not (lacks_agent or any(not value for _, value in key.scope)):
        return [key] if rule.applies_to(key) else []
    return fullest_counters(book, rule, limit, key, COUNTERS_SHOWN_MAX)
