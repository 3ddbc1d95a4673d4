"""Show how full each budget is, from the counters alone, so that no history is read."""

from collections.abc import Iterator

from sqlalchemy import func, select

from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.accounting.policies.rules import Limit, Rule
from spendbook_skills.accounting.policies.scopes import CounterKey
from spendbook_skills.accounting.reservations.admission import LimitStatus, status_of
from spendbook_skills.ledger.amounts import Amounts
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.database import json_member
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.queries import equal_to, ids_by_book, in_org
from spendbook_skills.ledger.tables import Attribution, Counter, Policy
from spendbook_skills.schemas.orgs import EVERY

_policies, _counters = Policy.table, Counter.table
_USED = [
    *(_counters.c[f"spent_{unit}"] + _counters.c[f"held_{unit}"] for unit in Amounts._fields),
    _counters.c.reservations,
]


def first_policies(snapshot: Snapshot, org_id: str, most: int) -> tuple[dict[str, list[str]], int]:
    """Return the ids of at most so many policies, by book, and how many others there are."""
    in_force = in_org(_policies, org_id), _policies.c.terms.is_not(None)
    order = _policies.c.org_id, _policies.c.name, _policies.c.kind
    # Books take turns, so that one with many budgets cannot crowd out the rest.
    turn = func.row_number().over(partition_by=_policies.c.book, order_by=order)
    first = select(_policies.c.book, _policies.c.id).where(*in_force).order_by(turn, *order)
    total = snapshot.connection.execute(select(func.count()).where(*in_force)).scalar_one()
    return ids_by_book(snapshot.connection, first.limit(most)), max(0, total - most)


def limit_statuses(book: Book, ids: set[str]) -> Iterator[tuple[str, LimitStatus]]:
    """Yield each limit of these policies with its policy's name, except the limits per task."""
    limits = [
        (rule, limit, _fullest_counter(book, rule, limit))
        for rule in rules_of(book).all
        if rule.policy.id in ids
        for limit in rule.limits
        if limit.series.per != "task"
    ]
    book.want(Counter, (key.id for _, _, key in limits))
    for rule, limit, key in limits:
        yield rule.policy.name, status_of(book, rule, limit, key)


def _fullest_counter(book: Book, rule: Rule, limit: Limit) -> CounterKey:
    """Find the counter to show. Of those for each agent, peer or value, it is the fullest."""
    series = limit.series
    agent_id = None if series.agent_id == EVERY else series.agent_id
    at = series.only_window or book.now
    key = series.key(Attribution(org_id=series.org_id, agent_id=agent_id, at=at))
    if series.agent_id != EVERY and not series.lent_from and not series.each:
        return key
    return fullest_counters(book, rule, limit, key, 1)[0]


def fullest_counters(
    book: Book, rule: Rule, limit: Limit, like: CounterKey, most: int
) -> list[CounterKey]:
    """Find the counters that share what `like` names. If there are none, it stands for them."""
    named = {field: value for field, value in like.scope if value}
    conditions = [
        *equal_to(_counters, series=like.series, agent_id=like.agent_id),
        _counters.c.window_start == like.window_start,
        *(json_member(book.connection, _counters.c.scope, k) == v for k, v in named.items()),
    ]
    fullest = select(_counters).where(*conditions).order_by(_USED[limit.unit].desc(), "id")
    stored = book.select(Counter, fullest.limit(most + len(rule.terms.exempt or ())))
    # A policy that is being set has counters that no query finds yet.
    window = like.series, like.window_start
    new = (one for one in book.unflushed(Counter) if (one.series, one.window_start) == window)
    counters = {CounterKey.of(one): one for one in (*stored, *new)}

    def place(key: CounterKey) -> tuple[int, str, str]:
        one = counters[key]
        used = (*one.spent.plus(one.held), one.reservations)[limit.unit]
        return -used, key.agent_id or "", str(key.scope)

    return sorted(filter(rule.applies_to, counters), key=place)[:most] or [like]
