"""Limit how much an org may spend or hold, so that no sum can overflow.

An org has less room than the org around it, so no key can use up the room of an org outside its
own. While a whole book is far from full, nothing is read to find that out. After that, one
row is read for each org, however long its history is.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from operator import attrgetter

from sqlalchemy import Double, cast, func, select

from spendbook_skills.accounting.balances.counters import counter_at
from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.ledger.amounts import NOTHING, UNIT_NAMES, UNITS, Amounts, columns
from spendbook_skills.ledger.book import Book, load
from spendbook_skills.ledger.database import is_among
from spendbook_skills.ledger.tables import ALL_TIME, HourlyRollup, Posting, Reservation
from spendbook_skills.schemas.errors import Refusal, invalid
from spendbook_skills.schemas.orgs import ancestry

# Twice this fits `SUM_MAX`, as a book may also have spend from before inner orgs had less room.
BOOK_MAX = Amounts(4 * 10**18, 4 * 10**15, 4 * 10**15)
# Holds stop this far short of the end of the room, so that their commits still fit.
MARGIN = Amounts(10**13, 10**10, 10**10)

Changes = Iterable[tuple[str, Amounts]]
"""Each change pairs an org with amounts that belong to it."""

_held_in = attrgetter(*columns("held_", NOTHING))
_nested_in = attrgetter(*columns("nested_", NOTHING))


def most_for(org_id: str) -> Amounts:
    return _most_at(org_id.count("/"))


@cache
def _most_at(depth: int) -> Amounts:
    return Amounts(*(most // max(1, 4 * depth) for most in BOOK_MAX))


class _Totals:
    """Each org's total includes its inner orgs, none of which counts for more than its room."""

    def __init__(self, changes: Changes) -> None:
        self._totals: dict[str, Amounts] = {}
        for org_id, change in changes:
            self._totals |= self._after([(org_id, change)])

    def add(self, changes: Changes) -> tuple[str, int] | None:
        """Add the changes, or else return an org and a unit that have no room for them."""
        after = self._after(changes)
        for org_id, total in after.items():
            before, most = self._totals.get(org_id, NOTHING), most_for(org_id)
            for unit in UNITS:
                if total[unit] > max(before[unit], most[unit]):
                    return org_id, unit
        self._totals |= after
        return None

    def _after(self, changes: Changes) -> dict[str, Amounts]:
        after: dict[str, Amounts] = {}
        for org_id, change in changes:
            for name in reversed(ancestry(org_id)):
                before, most = after.get(name, self._totals.get(name, NOTHING)), most_for(name)
                after[name] = before.plus(change)
                change = Amounts(*map(min, after[name], most)).minus(
                    Amounts(*map(min, before, most))
                )
        return after


class Room:
    """This tracks whether there is room for the spend that is about to be posted to a book."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._book_total = book.head.spent
        self._taken: list[tuple[str, Amounts]] = []
        self._totals: _Totals | None = None

    def take(
        self, changes: Sequence[tuple[str, Amounts]], names: Sequence[str] = UNIT_NAMES
    ) -> None:
        """Count the changes, or refuse them all. A change that lowers a total always fits."""
        if self._totals is None:
            total, depth = self._book_total, 0
            for org_id, change in changes:
                total, depth = total.plus(change), max(depth, org_id.count("/"))
            if not (changes and total.exceeds(_most_at(depth))):
                self._book_total = total
                self._taken += changes
                return
            self._totals = _Totals([*_spent(self._book), *self._taken])
        if full := self._totals.add(changes):
            org_id, unit = full
            cause = f"this would overflow the total of {org_id}"
            raise invalid(names[unit], f"{cause}; correct any amount that is mistaken")


def has_room(book: Book, lineage: Sequence[Reservation]) -> bool:
    """Say whether the request at the end of a lineage could be held, and its spend recorded."""
    asked = lineage[-1]
    org_id, amounts = asked.org_id, asked.reserved.or_zero()
    try:
        Room(book).take([(org_id, amounts.at_least(MARGIN))])
    except Refusal:
        return False
    counters = rules_of(book).counters_of(lineage)
    sums = [_held_in(counter_at(book, series, key)) for series, key, _ in counters]
    most_held = Amounts(*map(max, NOTHING, *sums, *map(_nested_in, lineage)))
    is_crowded = most_held.plus(amounts).exceeds(most_for(org_id))
    # A large hold is checked even where nothing sums holds, as a later policy will.
    if is_crowded or amounts.exceeds(MARGIN):
        return _Totals(_held(book, asked)).add([(org_id, amounts)]) is None
    return True


def _spent(book: Book) -> Changes:
    stored = book.until_flush(_spent, partial(_stored_spend, book))
    unflushed: defaultdict[str, Amounts] = defaultdict(Amounts)
    for posting in book.unflushed(Posting):
        unflushed[posting.org_id] = unflushed[posting.org_id].plus(posting.amounts)
    return [*stored, *unflushed.items()]


def _stored_spend(book: Book) -> Changes:
    query = select(HourlyRollup.table).filter_by(book=book.name, at=ALL_TIME)
    return [(one.org_id, one.amounts) for one in load(book.connection, HourlyRollup, query)]


def _held(book: Book, asked: Reservation) -> Changes:
    """Sum what the other open reservations asked for, as that is the most that they can hold."""
    changed = {one.id: one for one in book.unflushed(Reservation)} | {asked.id: asked}
    row = Reservation.table.c
    # Doubles are close enough for a bound, and cannot overflow on holds that were never checked.
    sums = (func.sum(cast(row[f"reserved_{name}"], Double)) for name in Amounts._fields)
    is_changed = is_among(book.connection.dialect.name, row.id, "ids", list(changed))
    query = select(row.org_id, *sums).group_by(row.org_id)
    query = query.where(row.book == book.name, row.ended_at.is_(None), ~is_changed)
    for org_id, *amounts in book.connection.execute(query):
        yield org_id, Amounts(*(int(amount or 0) for amount in amounts))
    for one in changed.values():
        if one.ended_at is None and one is not asked:
            yield one.org_id, one.reserved.or_zero()
