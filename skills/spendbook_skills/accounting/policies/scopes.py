"""Decide which counters a piece of spend belongs to."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from math import inf
from operator import attrgetter
from typing import Literal, NamedTuple

from spendbook_skills.accounting.policies.billing_accounts import Claims, is_delegated
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.tables import Attributed, Counter, LoanAttributed, Posting, Reservation
from spendbook_skills.schemas.names import unpadded
from spendbook_skills.schemas.orgs import EVERY, contains
from spendbook_skills.schemas.periods import MINUTE, PolicyPeriod, Window, window_at
from spendbook_skills.schemas.selectors import (
    SELECTING_FIELDS,
    TAG_PREFIX,
    is_each,
    selects,
    usual_name,
)

Lineage = Sequence[Attributed]
"""A lineage lists the reservations above a piece of spend, outermost first, and then the spend."""


_selected = attrgetter("org_id", "billing_account", *SELECTING_FIELDS)


def task_of(spend: Attributed) -> str | None:
    return spend.task_id or spend.trace_id or (spend.id if type(spend) is Reservation else None)


def value_of(spend: Attributed, field: str) -> str | None:
    """Read a field, or a tag that is named as `tag:NAME`."""
    if field in SELECTING_FIELDS:
        value: str | None = getattr(spend, field)
        return value
    return spend.tags.get(field.removeprefix(TAG_PREFIX)) if spend.tags else None


class CounterKey(NamedTuple):
    series: str
    window_start: int
    agent_id: str | None
    task_org_id: str | None
    task_id: str | None
    scope: tuple[tuple[str, str | None], ...] = ()

    @property
    @lru_cache(maxsize=8192)  # noqa: B019
    def id(self) -> str:
        return derived_id(*self) if self.scope else derived_id(*self[:-1])

    @classmethod
    def of(cls, counter: Counter) -> "CounterKey":
        owner = counter.agent_id, counter.task_org_id, counter.task_id
        scope = tuple(sorted((counter.scope or {}).items()))
        return cls(counter.series, counter.window_start, *owner, scope)

    def empty_counter(self, book: str) -> Counter:
        return Counter(
            id=self.id,
            book=book,
            series=self.series,
            window_start=self.window_start,
            agent_id=self.agent_id,
            task_org_id=self.task_org_id,
            task_id=self.task_id,
            scope=dict(self.scope) or None,
        )


@dataclass(frozen=True)
class Series:
    """A series divides a scope's spend into counters. Policies that agree on both share one.

    The id hashes the names of these fields, so renaming one would detach every counter.
    """

    org_id: str
    agent_id: str | None
    goal_id: str | None
    provider: str | None
    model: str | None
    billing_account: str | None
    per: PolicyPeriod | Literal["task"]
    time_zone: str
    claims: Claims = field(default_factory=Claims)
    """These decide which spend belongs to the `billing_account` without naming it."""
    at_home: bool = False
    """If this is set, the series leaves out what was delegated to other operators."""
    only_window: int | None = None
    """If this is set, the series counts only the period that starts at this time."""
    lent_from: str | None = None
    """If this is set, the series counts the loans from this envelope, peer by peer."""
    tags: tuple[tuple[str, str], ...] = ()
    month_start_day: int | None = None
    counts_reservations: bool = False
    """If this is set, the series counts the reservations that were granted, and no spend."""

    @cached_property
    def id(self) -> str:
        """The id leaves out unset fields, so that a later field resets no counter."""
        terms = vars(self) | {"claims": self.claims.terms}
        return derived_id({f.name: terms[f.name] for f in fields(self) if terms[f.name]})

    def __hash__(self) -> int:
        return hash(self.id)

    @cached_property
    def selectors(self) -> list[tuple[str, str]]:
        """Pair each field or tag that narrows the series with its selector."""
        named = [(field, getattr(self, field)) for field in SELECTING_FIELDS]
        tags = [(TAG_PREFIX + name, selector) for name, selector in self.tags]
        return [(field, selector) for field, selector in tags + named if selector is not None]

    @cached_property
    def each(self) -> list[str]:
        """The values of these fields and tags make the `scope` of a counter."""
        apart = (field for field, selector in self.selectors if is_each(selector))
        return sorted(field for field in apart if field != "agent_id")

    @cached_property
    def is_by_agent(self) -> bool:
        """Its counters name an agent, which a pattern's shared counter does not."""
        return self.agent_id is not None and (self.agent_id == EVERY or "*" not in self.agent_id)

    @cached_property
    def is_rate(self) -> bool:
        """A rate counts each reservation when it is granted, even beneath an earlier hold."""
        return self.per == "minute" or self.counts_reservations

    @cached_property
    def difference(self) -> Callable[[Posting], Hashable]:
        """This reads all that can give two events of one org and quarter hour other counters.

        It holds only for events that lie under no reservation.
        """
        names = ["org_id", *(name for name, _ in self.selectors)]
        names += ("task_id", "trace_id") if self.per == "task" else ()
        names += ("at",) if self.per == "minute" else ()
        names += ("billing_account", "provider", "at") if self.billing_account else ()
        fields = attrgetter(*(name for name in names if not name.startswith(TAG_PREFIX)))
        if tags := [name for name in names if name.startswith(TAG_PREFIX)]:
            return lambda spend: (fields(spend), *[value_of(spend, tag) for tag in tags])
        return fields

    def kept_since(self, now: int) -> float:
        """No request is judged by a minute that is over, so its counter is dropped."""
        return now - now % MINUTE - MINUTE if self.per == "minute" else -inf

    def matches(self, spend: Attributed) -> bool:
        for name, selector in self.selectors:
            if not selects(name, selector, value_of(spend, name)):
                return False
        return (
            contains(self.org_id, spend.org_id)
            and (not self.billing_account or self.billing_account == self.claims.account_of(spend))
            and not (self.at_home and is_delegated(spend))
            and (not self.lent_from or self._peer_of(spend) is not None)
            and (not _is_adjustment(spend) or self._takes(spend))
        )

    def key(self, spend: Attributed) -> CounterKey:
        agent_id = unpadded(spend.agent_id) if self.is_by_agent else self._peer_of(spend)
        scope = self._scope_of(spend) if self.each else ()
        if self.per == "task":
            return CounterKey(self.id, 0, agent_id, spend.org_id, task_of(spend), scope)
        return CounterKey(self.id, self.window_at(spend.at).start, agent_id, None, None, scope)

    def balance_id(self, key: CounterKey) -> str:
        """A task's archived spend cannot be counted again, so its id outlives a change of claims.

        The balance is kept for good, so its id is shorter than its counter's.
        """
        return key._replace(series=self._id_without_claims).id[:20]

    @cached_property
    def _id_without_claims(self) -> str:
        return replace(self, claims=Claims()).id

    def window_at(self, ms: int) -> Window:
        if self.per == "task":
            return Window(0, None)
        return window_at(ms, self.per, self.time_zone, self.month_start_day)

    def keys(self, lineage: Lineage) -> list[tuple[CounterKey, int]]:
        """List the counters that count a lineage's spend, each with the depth where it matched.

        The outermost match decides the period, and no counter comes twice. Under a daily cap, a
        $10 hold from Monday with a $3 event on Tuesday gives only Monday's counter, at depth 0.
        If the cap is per agent and the event is another agent's, it also gives that agent's
        counter for Tuesday, at depth 1.

        A loan may name a period that is still to come. What is spent before that period also
        counts when it is spent. Under a monthly cap, $3 drawn in March on a loan for April gives
        April's counter at depth 0 and March's at depth 1.

        A run holds nothing, so it decides no period. A call on Tuesday, in a run that began on
        Monday, gives Tuesday's counter. Under a rate, no ancestor decides the period.
        """
        if len(lineage) == 1 and not getattr(lineage[0], "loan_id", None) and not self.only_window:
            # Most spend takes this short way.
            return [(self.key(lineage[0]), 0)] if self.matches(lineage[0]) else []
        found = []
        counts_before: dict[object, float] = {}
        for depth, spend in enumerate(redated(lineage, is_rate=self.is_rate)):
            is_lent = isinstance(spend, Reservation) and spend.is_loan and spend.from_operator
            # Limits on each agent, goal or model apply to the draws on a loan, and not to the loan.
            if self.matches(spend) and not (
                is_lent and (self.agent_id or self._lacks_scope(spend))
            ):
                key = self.key(spend)
                whose = key.agent_id, key.task_org_id, key.task_id, key.scope
                if key.window_start < counts_before.get(whose, inf):
                    counts_before[whose] = key.window_start if is_lent else -inf
                    if self.only_window in (None, key.window_start):
                        found.append((key, depth))
        return found

    def resets_at(self, key: CounterKey) -> int | None:
        return self.window_at(key.window_start).end

    def _scope_of(self, spend: Attributed) -> tuple[tuple[str, str | None], ...]:
        return tuple([(field, usual_name(field, value_of(spend, field))) for field in self.each])

    def _takes(self, adjustment: Attributed) -> bool:
        """A bill's adjustment belongs to no agent, task or minute, and may name no model."""
        is_too_narrow = self.agent_id or self.per in ("task", "minute")
        return not is_too_narrow and not self._lacks_scope(adjustment)

    def _lacks_scope(self, spend: Attributed) -> bool:
        return any(value_of(spend, field) is None for field in self.each)

    def _peer_of(self, spend: Attributed) -> str | None:
        if not self.lent_from or not isinstance(spend, LoanAttributed):
            return None
        is_ours = (spend.org_id, spend.envelope) == (self.org_id, self.lent_from)
        return spend.from_operator if is_ours else None


Counted = tuple[Series, CounterKey, int]
"""This names a counter of a lineage, with its series and the depth where that matched."""


def counters_in(series: Iterable[Series], lineage: Lineage) -> list[Counted]:
    return [(one, key, depth) for one in series for key, depth in one.keys(lineage)]


def signature(spend: Attributed) -> tuple[object, ...] | None:
    """Give all that a series without claims reads of spend, or None for spend within a loan.

    Lineages with the same signatures have the same counters.
    """
    if isinstance(spend, LoanAttributed) and spend.loan_id:
        return None
    tags = tuple(spend.tags.items()) if spend.tags else None
    kind = (True, not spend.run) if type(spend) is Reservation else _is_adjustment(spend)
    return _selected(spend), task_of(spend), spend.at // MINUTE, tags, kind


def loose_signature(posting: Posting, span: int, *, by_task: bool) -> tuple[object, ...] | None:
    """Give `signature` for a posting that stands alone, with its time in steps of `span`."""
    if posting.reservation_id or posting.loan_id or posting.is_adjustment:
        return None
    tags = tuple(posting.tags.items()) if posting.tags else None
    return _selected(posting), by_task and task_of(posting), posting.at // span, tags


def redated(lineage: Lineage, *, is_rate: bool) -> Lineage:
    """Give each ancestor that decides no period the time of what is directly beneath it."""
    dated = list(lineage)
    for depth in reversed(range(len(dated) - 1)):
        above, below = dated[depth : depth + 2]
        if getattr(above, "run", None) or (is_rate and isinstance(below, Reservation)):
            dated[depth] = above.but(at=below.at)
    return dated


def _is_adjustment(spend: Attributed) -> bool:
    return type(spend) is Posting and spend.is_adjustment
