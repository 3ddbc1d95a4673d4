"""These are the rules in force in a book. A change to one policy reads only that policy again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from copy import copy
from functools import cached_property
from operator import is_
from typing import NamedTuple

from spendbook_skills.accounting.policies.anchors import Anchor, AnchorIndex
from spendbook_skills.accounting.policies.billing_accounts import Claims, claims_of
from spendbook_skills.accounting.policies.cache import Reader, until_config_changes
from spendbook_skills.accounting.policies.rules import Limit, Rule
from spendbook_skills.accounting.policies.scopes import (
    Counted,
    CounterKey,
    Lineage,
    Series,
    counters_in,
    signature,
)
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Account, Policy, Posting

_MATCHES_KEPT_MAX = 1024
_LARGE_BATCH = 16


class _Match(NamedTuple):
    rules: list[Rule]
    counters: list[Counted]
    limits: list[tuple[Rule, Limit, CounterKey, int]]


class Rules:
    """An instance's rules never change, so threads and transactions can share it."""

    def __init__(self, claims: Claims) -> None:
        self._claims = claims
        self._by_id: dict[str, Rule] = {}
        self._index = AnchorIndex[Rule]()
        self._matches: dict[object, _Match] = {}
        self._last_match: tuple[Lineage, _Match] = (), _Match([], [], [])
        self.counting: dict[str, tuple[tuple[Rule, Limit], ...]] = {}
        """This maps the id of a series to the limits that count it."""

    @cached_property
    def all(self) -> list[Rule]:
        return sorted(self._by_id.values(), key=_place)

    @cached_property
    def envelopes(self) -> list[Rule]:
        return sorted((rule for rule in self._by_id.values() if rule.envelope), key=_place)

    @cached_property
    def tag_values(self) -> list[str]:
        """List the values that the policies name, of any tag."""
        return list({value for rule in self._by_id.values() for _, value in rule.scope.tags})

    @property
    def series(self) -> list[Series]:
        return list(map(self.series_named, self.counting))

    def by_id(self, id: str) -> Rule | None:
        return self._by_id.get(id)

    def series_named(self, id: str) -> Series:
        _, limit = self.counting[id][0]
        return limit.series

    def near(self, lineage: Lineage) -> list[Rule]:
        """List the rules that could apply to some part of a lineage, outermost org first."""
        return self._match(lineage).rules

    def counters_of(self, lineage: Lineage) -> list[Counted]:
        return self._match(lineage).counters

    def by_counter(self, postings: list[Posting]) -> Iterator[tuple[list[Counted], list[Posting]]]:
        """Group the postings of events that lie under no reservation, once for each counter."""
        if len(postings) < _LARGE_BATCH:
            yield from ((self.counters_of([one]), [one]) for one in postings)
            return
        for neighbours in _grouped(postings, self._index.place_of):
            for series in _series_in(self._index.near(neighbours[:1])):
                for alike in _grouped(neighbours, series.difference):
                    yield counters_in([series], alike[:1]), alike

    def limits_of(self, lineage: Lineage) -> list[tuple[Rule, Limit, CounterKey, int]]:
        """List the limits that count a lineage, each with a counter and the depth of its match."""
        return self._match(lineage).limits

    def _match(self, lineage: Lineage) -> _Match:
        """A call asks this a dozen times, and the next call of its task asks the same."""
        last, match = self._last_match
        if len(lineage) == len(last) and all(map(is_, lineage, last)):
            return match
        known_by = tuple(map(signature, lineage))
        match = self._matches.get(known_by) or self._new_match(lineage, known_by)
        self._last_match = tuple(lineage), match
        return match

    def _new_match(self, lineage: Lineage, known_by: tuple[object, ...]) -> _Match:
        rules = sorted(self._index.near(lineage), key=_place)
        series = _series_in(rules)
        keys = {one.id: one.keys(lineage) for one in series}
        limits = [
            (rule, limit, key, depth)
            for rule in rules
            for limit in rule.limits
            for key, depth in keys[limit.series.id]
            if rule.applies_to(key)
        ]
        counters = [(one, key, depth) for one in series for key, depth in keys[one.id]]
        match = _Match(rules, counters, limits)
        if None not in known_by and not any(one.claims.nearest_first for one in series):
            if len(self._matches) >= _MATCHES_KEPT_MAX:
                self._matches = {}
            self._matches[known_by] = match
        return match

    def with_policies(self, policies: Collection[Policy]) -> "Rules":
        """Each policy takes the place of its earlier version, and a deleted one leaves a gap."""
        if not policies:
            return self
        changed = Rules(self._claims)
        changed._by_id, changed._index = copy(self._by_id), self._index.copy()
        changed.counting = copy(self.counting)
        for policy in policies:
            if earlier := changed._by_id.pop(policy.id, None):
                changed._remove(earlier)
            if policy.terms is not None:
                changed._add(Rule.of(policy, self._claims))
        return changed

    def with_claims(self, claims: Claims) -> "Rules":
        if claims == self._claims:
            return self
        return Rules(claims).with_policies([rule.policy for rule in self._by_id.values()])

    def _add(self, rule: Rule) -> None:
        self._by_id[rule.policy.id] = rule
        self._index.add(Anchor.of(rule.reach), rule)
        for limit in rule.limits:
            id = limit.series.id
            self.counting[id] = (*self.counting.get(id, ()), (rule, limit))

    def _remove(self, rule: Rule) -> None:
        self._index.remove(Anchor.of(rule.reach), rule)
        for id in {limit.series.id for limit in rule.limits}:
            if others := tuple(pair for pair in self.counting.pop(id) if pair[0] is not rule):
                self.counting[id] = others


def _grouped(
    postings: list[Posting], key_of: Callable[[Posting], Hashable]
) -> Iterable[list[Posting]]:
    groups: defaultdict[Hashable, list[Posting]] = defaultdict(list)
    for key, posting in zip(map(key_of, postings), postings, strict=True):
        groups[key].append(posting)
    return groups.values()


def _series_in(rules: Iterable[Rule]) -> Collection[Series]:
    return {limit.series.id: limit.series for rule in rules for limit in rule.limits}.values()


def _place(rule: Rule) -> tuple[str, str, str]:
    return rule.policy.org_id, rule.policy.name, rule.policy.kind


def rules_from(policies: Collection[Policy], accounts: Iterable[Account]) -> Rules:
    return Rules(Claims.of(accounts)).with_policies(policies)


def _updated(book: Book, earlier: Rules | None, changed: list[Policy]) -> Rules:
    claims = claims_of(book)
    return (earlier or Rules(claims)).with_claims(claims).with_policies(changed)


rules_of = until_config_changes(Reader(Policy, _updated).read)


def rules_matching(book: Book, lineage: Lineage) -> list[Rule]:
    return [rule for rule in rules_of(book).near(lineage) if rule.covers(lineage)]
