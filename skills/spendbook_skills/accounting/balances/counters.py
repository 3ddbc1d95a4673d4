"""Change the counters that limits are checked against."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from operator import add, attrgetter, neg

from sqlalchemy import delete

from spendbook_skills.accounting.balances.adjustments import counted_in
from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.accounting.policies.scopes import Counted, CounterKey, Lineage, Series
from spendbook_skills.ledger.amounts import RESERVATIONS, UNIT_NAMES, Amounts
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import (
    Counter,
    OpeningBalance,
    Posting,
    Reservation,
    TaskBalance,
)
from spendbook_skills.schemas.errors import invalid

# Up to here a cost fits 64 bits, and a count fits a data part's doubles.
SUM_MAX = Amounts(9 * 10**18, 9 * 10**15, 9 * 10**15)

SPENT_FIGURES = ("spent_cost", "spent_tokens", "spent_compute_ms", "unpriced_events")
FIGURES = (
    *SPENT_FIGURES,
    *("held_cost", "held_tokens", "held_compute_ms"),
    "reservations",
)
figures_of = attrgetter(*FIGURES)
_id_of = attrgetter("id")
_spent_by = attrgetter("cost", "tokens", "compute_ms", "unpriced_events")


def require_storable(total: Sequence[int]) -> None:
    """This is the last guard. The rule in `room` keeps every sum well below it."""
    if max(total) <= SUM_MAX.tokens:  # That is the least of the three.
        return
    for amount, most, name in zip(total, SUM_MAX, UNIT_NAMES, strict=True):
        if amount > most:
            raise invalid(name, "this would overflow a total; correct any amount that is mistaken")


def is_counted(reservation: Reservation) -> bool:
    """A limit on reservations counts those beneath a run or a loan, and not these themselves."""
    return not reservation.run and not reservation.is_loan


def counter_at(book: Book, series: Series, key: CounterKey) -> Counter:
    # A policy's counters are built when it is set, so one that is missing has counted nothing.
    counter = book.get(Counter, key.id) or key.empty_counter(book.name)
    may_be_archived = key.task_id and book.head.archived_before
    if may_be_archived and (old := book.get(TaskBalance, series.balance_id(key))):
        return counter.but(**{one: vars(counter)[one] + vars(old)[one] for one in SPENT_FIGURES})
    return counter


def kept_since(book: Book, series: Series) -> float:
    """Give the start of the oldest period that still has its counters."""
    since = book.head.counted_since
    if since is None or series.only_window or series.per == "minute":
        return series.kept_since(book.now)
    return series.window_at(since).start


def used_of(counter: Counter, unit: int) -> tuple[int, int]:
    """Give what a counter has spent and what it holds, in one unit."""
    figures = figures_of(counter)
    return (counter.reservations, 0) if unit == RESERVATIONS else (figures[unit], figures[4 + unit])


def want_counters(book: Book, lineage: Lineage) -> None:
    """Name a lineage's counters ahead of time, so that a batch loads them in one query."""
    counters = rules_of(book).counters_of(lineage)
    book.want(Counter, [key.id for _, key, _ in counters])
    if book.head.archived_before:
        book.want(
            TaskBalance, [series.balance_id(key) for series, key, _ in counters if key.task_id]
        )


class CounterChanges:
    """Changes are summed by counter, so that a batch touches each counter once."""

    def __init__(self, now: int) -> None:
        self._now = now
        self._series: dict[str, Series] = {}
        self.sums: dict[CounterKey, tuple[int, ...]] = {}
        """Each tuple is in the order of `FIGURES`."""

    def spend(self, counters: Sequence[Counted], posting: Posting) -> None:
        if posting.basis:
            for series, key, depth in counters:
                self._add([(series, key, depth)], (counted_in(series, key, posting), *[0] * 7))
            return
        self._add(counters, (*_spent_by(posting), 0, 0, 0, 0))

    def spend_together(self, counters: Sequence[Counted], postings: Sequence[Posting]) -> None:
        """Add postings that have the same counters, and are no adjustments."""
        if counters:
            spent = map(sum, zip(*map(_spent_by, postings), strict=True))
            self._add(counters, (*spent, 0, 0, 0, 0))

    def hold(self, counters: Sequence[Counted], change: Amounts) -> None:
        self._add(counters, (0, 0, 0, 0, *change, 0))

    def grant(self, counters: Sequence[Counted], reservation: Reservation) -> None:
        if is_counted(reservation):
            self._add(counters, (0, 0, 0, 0, 0, 0, 0, 1))

    def open_with(self, counters: Sequence[Counted], balance: OpeningBalance) -> None:
        """An opening balance knows no task and no minute."""
        known = [one for one in counters if one[0].per not in ("task", "minute")]
        self._add(known, (*balance.amounts, balance.unpriced_events, 0, 0, 0, 0))
        if balance.reservations:
            self._add(known, (0, 0, 0, 0, 0, 0, 0, balance.reservations))

    def reversed(self) -> "CounterChanges":
        other = copy(self)
        other.sums = {key: tuple(map(neg, change)) for key, change in self.sums.items()}
        return other

    def kept_in(self, book: Book) -> Mapping[CounterKey, tuple[int, ...]]:
        """Leave out the periods whose counters an archive has dropped."""
        if book.head.counted_since is None:
            return self.sums
        since = {id: kept_since(book, series) for id, series in self._series.items()}
        return {key: one for key, one in self.sums.items() if key.window_start >= since[key.series]}

    def apply(self, book: Book) -> None:
        sums_by_key = self.kept_in(book)
        counters = book.get_each(Counter, list(map(_id_of, sums_by_key)))
        for counter, (key, change) in zip(counters, sums_by_key.items(), strict=True):
            book.put(_plus(counter or key.empty_counter(book.name), change))
        for series in self._series.values():
            if series.per == "minute":
                book.until_flush(series.id, partial(_drop_past_minutes, book, series))

    def _add(self, counters: Sequence[Counted], change: tuple[int, ...]) -> None:
        sums, is_a_grant = self.sums, bool(change[-1])
        for series, key, _ in counters:
            if series.counts_reservations != is_a_grant:
                continue
            self._series[series.id] = series
            if series.per == "minute" and key.window_start < series.kept_since(self._now):
                continue
            earlier = sums.get(key)
            sums[key] = tuple(map(add, earlier, change)) if earlier else change


def _plus(counter: Counter, change: tuple[int, ...]) -> Counter:
    cost, tokens, compute_ms, unpriced, held_cost, held_tokens, held_compute_ms, granted = change
    counter = counter.but(
        spent_cost=counter.spent_cost + cost,
        spent_tokens=counter.spent_tokens + tokens,
        spent_compute_ms=counter.spent_compute_ms + compute_ms,
        unpriced_events=counter.unpriced_events + unpriced,
        held_cost=counter.held_cost + held_cost,
        held_tokens=counter.held_tokens + held_tokens,
        held_compute_ms=counter.held_compute_ms + held_compute_ms,
        reservations=counter.reservations + granted,
    )
    if held_cost > 0 or held_tokens > 0 or held_compute_ms > 0:
        require_storable((counter.held_cost, counter.held_tokens, counter.held_compute_ms))
    return counter


def _drop_past_minutes(book: Book, series: Series) -> None:
    table = Counter.table
    past = table.c.series == series.id, table.c.window_start < series.kept_since(book.now)
    book.defer(delete(table).where(*past))
