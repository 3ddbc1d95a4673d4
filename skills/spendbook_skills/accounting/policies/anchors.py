"""A book may have a policy for each of its customers, so spend finds its few through an index."""

from collections.abc import Collection, Hashable, Iterable
from typing import Generic, NamedTuple, Self, TypeVar

from spendbook_skills.accounting.policies.scopes import Lineage, Series, loose_signature, value_of
from spendbook_skills.ledger.tables import Attributed, Posting
from spendbook_skills.schemas.orgs import ancestry
from spendbook_skills.schemas.periods import MINUTE, QUARTER_HOUR
from spendbook_skills.schemas.selectors import usual_name

T = TypeVar("T")


class Anchor(NamedTuple):
    """All the spend that a scope matches is in this org, and has these values in these fields."""

    org_id: str
    fields: tuple[str, ...]
    values: tuple[str | None, ...]

    @classmethod
    def of(cls, scope: Series) -> Self:
        exact = {field: usual_name(field, one) for field, one in scope.selectors if "*" not in one}
        return cls(scope.org_id, tuple(exact), tuple(exact.values()))


class AnchorIndex(Generic[T]):
    def __init__(self, items: Iterable[tuple[Anchor, T]] = ()) -> None:
        self._items: dict[tuple[object, ...], tuple[T, ...]] = {}
        self._fields: dict[tuple[str, ...], None] = {}
        self._names: tuple[str, ...] = ()
        for anchor, item in items:
            self.add(anchor, item)

    def copy(self) -> "AnchorIndex[T]":
        other = AnchorIndex[T]()
        other._items, other._fields = self._items.copy(), self._fields.copy()
        other._names = self._names
        return other

    def add(self, anchor: Anchor, item: T) -> None:
        self._items[anchor] = (*self._items.get(anchor, ()), item)
        if anchor.fields not in self._fields:
            self._fields[anchor.fields] = None
            self._names = tuple({*self._names, *anchor.fields})

    def remove(self, anchor: Anchor, item: T) -> None:
        self._items[anchor] = tuple(one for one in self._items[anchor] if one is not item)

    def place_of(self, spend: Attributed) -> Hashable:
        """Spend in one place has the same items near it, and lies in one org and quarter hour."""
        values = [value_of(spend, name) for name in self._names] if self._names else ()
        return spend.org_id, spend.at // QUARTER_HOUR, *values

    def near(self, lineage: Lineage) -> list[T]:
        """List the items that could match some part of a lineage."""
        anchors: dict[tuple[object, ...], None] = {}
        for spend in lineage:
            orgs = ancestry(spend.org_id)
            for fields in self._fields:
                values = tuple([usual_name(field, value_of(spend, field)) for field in fields])
                for org_id in orgs:
                    anchors[org_id, fields, values] = None
        return [item for anchor in anchors for item in self._items.get(anchor, ())]


class SeriesIndex(AnchorIndex[Series]):
    def __init__(self, series: Collection[Series]) -> None:
        super().__init__((Anchor.of(one), one) for one in series)
        self.counts_reservations = any(one.counts_reservations for one in series)
        self._by_task = any(one.per == "task" for one in series)
        # Periods begin on a quarter hour, but an account may claim spend from any moment on.
        by_minute = any(one.per == "minute" for one in series)
        by_account = any(one.billing_account for one in series)
        self._span = 1 if by_account else MINUTE if by_minute else QUARTER_HOUR

    def likeness(self, posting: Posting) -> object | None:
        """Postings with the same likeness have the same counters. None is like no other."""
        return loose_signature(posting, self._span, by_task=self._by_task)
