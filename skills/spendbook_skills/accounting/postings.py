"""The one way in which spend and holds reach the balances."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import add, attrgetter
from typing import Any

from spendbook_skills.accounting.adjustments import offsets
from spendbook_skills.accounting.limits import rules_of
from spendbook_skills.accounting.series import CounterKey, Lineage, Series
from spendbook_skills.ledger.amounts import NOTHING, UNIT_NAMES, Amounts, columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.tables import (
    TALLIES,
    Attributed,
    Counter,
    Posting,
    Reservation,
    Rollup,
    Shared,
)
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.periods import QUARTER_HOUR

# Any sum within a book then fits 64 bits, and any count fits a data part's doubles.
TOTAL_MAX = Amounts(4 * 10**18, 4 * 10**15, 4 * 10**15)

_LOAN_FIELDS = Shared.model_fields.keys() - Attributed.model_fields.keys()
_tallies_of = attrgetter(*TALLIES)


def attribution(source: Attributed) -> dict[str, Any]:
    values = vars(source)
    return {name: values[name] for name in Attributed.__pydantic_fields__}


def loan_around(reservation: Reservation) -> dict[str, Any]:
    return (
        {name: getattr(reservation, name) for name in _LOAN_FIELDS} if reservation.loan_id else {}
    )


def require_room(total: Amounts, names: Sequence[str] = UNIT_NAMES) -> None:
    for amount, most, name in zip(total, TOTAL_MAX, names, strict=True):
        if amount > most:
            raise invalid(name, "this would overflow a total; correct any amount that is mistaken")


def lineage_of(book: Book, reservation: Reservation) -> list[Reservation]:
    lineage = [reservation]
    while lineage[0].parent_id:
        lineage.insert(0, book.require(Reservation, lineage[0].parent_id))
    return lineage


def posting_lineage(book: Book, posting: Posting) -> Lineage:
    if posting.reservation_id is None:
        return [posting]
    above = lineage_of(book, book.require(Reservation, posting.reservation_id))
    return [*above, posting] if posting.event_id or posting.at < above[-1].at else above


def series_near(book: Book, lineage: Lineage) -> set[Series]:
    return {series for rule in rules_of(book).near(lineage) for series in rule.series}


class CounterChanges:
    """Sums changes by counter, so that a batch touches each counter once."""

    def __init__(self) -> None:
        self.spent: defaultdict[CounterKey, Amounts] = defaultdict(Amounts)
        self.held: defaultdict[CounterKey, Amounts] = defaultdict(Amounts)
        self.unpriced: defaultdict[CounterKey, int] = defaultdict(int)

    def spend(self, series: Iterable[Series], lineage: Lineage, posting: Posting) -> None:
        amounts = posting.amounts
        for one in series:
            for key, _ in one.keys(lineage):
                self.spent[key] = self.spent[key].plus(amounts)
                self.unpriced[key] += posting.unpriced_events

    def hold(self, series: Iterable[Series], lineage: Lineage, change: Amounts) -> None:
        for one in series:
            for key, _ in one.keys(lineage):
                self.held[key] = self.held[key].plus(change)

    @property
    def keys(self) -> set[CounterKey]:
        return self.spent.keys() | self.held.keys()

    def added_to(self, counter: Counter, key: CounterKey) -> Counter:
        return counter.but(
            **columns("spent_", counter.spent.plus(self.spent.get(key, NOTHING))),
            **columns("held_", counter.held.plus(self.held.get(key, NOTHING))),
            unpriced_events=counter.unpriced_events + self.unpriced.get(key, 0),
        )

    def apply(self, book: Book) -> None:
        keys = self.keys
        book.want(Counter, (key.id for key in keys))
        for key in keys:
            counter = self.added_to(counter_at(book, key), key)
            require_room(counter.held)
            book.put(counter)


def counter_at(book: Book, key: CounterKey) -> Counter:
    # A policy's counters are built when it is set, so one that is missing has counted nothing.
    return book.get(Counter, key.id) or key.empty_counter(book.name)


def post(book: Book, postings: Sequence[Posting]) -> None:
    """Book spend, or take some back."""
    if book.head.billed_until:
        postings = [*postings, *offsets(book, postings)]
    changes = CounterChanges()
    total = book.head.spent
    for posting in postings:
        lineage = posting_lineage(book, posting)
        changes.spend(series_near(book, lineage), lineage, posting)
        total = total.plus(posting.amounts)
    require_room(total)
    book.append(postings)
    book.head = book.head.but(**columns("", total))
    changes.apply(book)
    added = rolled_up(postings)
    book.want(Rollup, (rollup.id for rollup in added))
    for rollup in added:
        book.put(merged(rollup, book.get(Rollup, rollup.id)))


def move_hold(book: Book, reservation: Reservation, change: Amounts) -> None:
    changes = CounterChanges()
    lineage = lineage_of(book, reservation)
    changes.hold(series_near(book, lineage), lineage, change)
    changes.apply(book)


def rolled_up(postings: Iterable[Posting]) -> list[Rollup]:
    sums: dict[tuple[str, str, str | None, int], tuple[int, ...]] = {}
    for posting in postings:
        slot = (
            posting.book,
            posting.org_id,
            posting.agent_id,
            posting.at - posting.at % QUARTER_HOUR,
        )
        tallies = _tallies_of(posting)
        sums[slot] = tuple(map(add, sums[slot], tallies)) if slot in sums else tallies
    return [
        Rollup(
            id=derived_id(org_id, agent_id, at),
            book=book,
            org_id=org_id,
            agent_id=agent_id,
            at=at,
            **dict(zip(TALLIES, tallies, strict=True)),
        )
        for (book, org_id, agent_id, at), tallies in sums.items()
    ]


def merged(rollup: Rollup, other: Rollup | None) -> Rollup:
    if other is None:
        return rollup
    return rollup.but(**{name: getattr(rollup, name) + getattr(other, name) for name in TALLIES})
