"""The one way in which spend and holds reach the balances."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add, attrgetter
from typing import Any

from spendbook_skills.accounting.adjustments import offsets
from spendbook_skills.accounting.counters import CounterChanges, require_room
from spendbook_skills.accounting.limits import rules_of
from spendbook_skills.accounting.series import Lineage
from spendbook_skills.ledger.amounts import Amounts, columns
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import shared_id
from spendbook_skills.ledger.tables import (
    TALLIES,
    Attributed,
    Posting,
    Reservation,
    Rollup,
    Shared,
)
from spendbook_skills.schemas.periods import QUARTER_HOUR

_LOAN_FIELDS = Shared.fields.keys() - Attributed.fields.keys()
_tallies_of = attrgetter(*TALLIES)


def attribution(source: Attributed) -> dict[str, Any]:
    values = vars(source)
    return {name: values[name] for name in Attributed.fields}


def loan_around(reservation: Reservation) -> dict[str, Any]:
    return (
        {name: getattr(reservation, name) for name in _LOAN_FIELDS} if reservation.loan_id else {}
    )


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


def post(book: Book, postings: Sequence[Posting]) -> None:
    """Book spend, or take some back."""
    if book.head.billed_until:
        postings = [*postings, *offsets(book, postings)]
    changes, rules = CounterChanges(), rules_of(book)
    for posting in postings:
        lineage = posting_lineage(book, posting)
        changes.spend(rules.series_near(lineage), lineage, posting)
    added = rolled_up(postings)
    total = reduce(Amounts.plus, (rollup.amounts for rollup in added), book.head.spent)
    require_room(total)
    book.append(postings)
    book.head = book.head.but(**columns("", total))
    changes.apply(book)
    book.want(Rollup, (rollup.id for rollup in added))
    for rollup in added:
        book.put(merged(rollup, book.get(Rollup, rollup.id)))


def move_hold(book: Book, reservation: Reservation, change: Amounts) -> None:
    changes = CounterChanges()
    lineage = lineage_of(book, reservation)
    changes.hold(rules_of(book).series_near(lineage), lineage, change)
    changes.apply(book)


def rollup_id(org_id: str, agent_id: str | None, at: int) -> str:
    return (
        f"{at // QUARTER_HOUR:06x}{shared_id(org_id, agent_id)}"  # So its index grows at one end.
    )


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
            id=rollup_id(org_id, agent_id, at),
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
