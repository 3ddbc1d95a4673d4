"""What the ledger has for an account, summed as a bill is."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import func, select

from spendbook_skills.accounting.accounts import claims_of
from spendbook_skills.accounting.adjustments import IS_ADJUSTMENT
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.queries import Condition, in_org
from spendbook_skills.ledger.tables import Account, Posting, StoredEvent
from spendbook_skills.schemas.periods import DAY

_postings = Posting.table


class Recorded(NamedTuple):
    day: int
    model: str | None
    loan_id: str | None
    is_adjustment: bool
    cost: int
    unpriced_events: int


class Request(NamedTuple):
    """One call that has the provider's id."""

    day: int
    model: str | None
    loan_id: str | None
    cost: int | None


def _of(book: Book, account: Account, since: int, until: int) -> list[Condition]:
    """Only its org's spend: adjustments go there, and another's claim must not free its cap."""
    return [*_claimed(book, account, since, until), in_org(_postings, account.org_id)]


def _claimed(book: Book, account: Account, since: int, until: int) -> list[Condition]:
    in_range = _postings.c.book == book.name, _postings.c.at >= since, _postings.c.at < until
    return [*in_range, claims_of(book).account_in(_postings) == account.name]


def recorded(
    book: Book, account: Account, since: int, until: int, after: int = 0
) -> list[Recorded]:
    """Of the postings whose sequence is past `after`."""
    row = _postings.c
    keys = (
        (row.at - row.at % DAY).label("day"),
        row.model,
        row.loan_id,
        IS_ADJUSTMENT.label("billed"),
    )
    query = (
        select(*keys, func.sum(row.cost), func.sum(row.unpriced_events))
        .where(*_of(book, account, since, until), row.sequence > after)
        .group_by(*keys)
    )
    found = book.connection.execute(query)
    return [Recorded(d, m, loan, bool(a), int(c), int(n)) for d, m, loan, a, c, n in found]


def requests(
    book: Book, account: Account, since: int, until: int, ids: Collection[str]
) -> dict[str, Request]:
    """A call may be recorded on the day before or after the one that it is billed on."""
    row, events = _postings.c, StoredEvent.table
    keys = events.c.response_id, row.at, row.model, row.loan_id
    query = (
        select(*keys, func.sum(row.cost), func.sum(row.unpriced_events))
        .join_from(_postings, events, events.c.id == row.event_id)
        .where(*_of(book, account, since - DAY, until + DAY), events.c.response_id.is_not(None))
        .group_by(*keys)
        .having(func.sum(row.events) > 0)
        .order_by(func.sum(row.cost))
    )
    found: dict[str, Request] = {}
    for id, at, model, loan_id, cost, unpriced in book.connection.execute(query).yield_per(2000):
        if id in ids:  # Of several spans for one call, the last is the one that counts.
            total = int(cost) + (found[id].cost or 0 if id in found else 0)
            found[id] = Request(
                at - at % DAY, model, loan_id, None if unpriced and not total else total
            )
    return found


def foreign_cost(book: Book, account: Account, since: int, until: int) -> int:
    """Spend that names the account from outside its org."""
    where = *_claimed(book, account, since, until), ~in_org(_postings, account.org_id)
    return int(book.connection.scalar(select(func.sum(_postings.c.cost)).where(*where)) or 0)


def unattributed_cost(book: Book, account: Account, since: int, until: int) -> int:
    """Spend in the account's org that names neither a provider nor an account."""
    row = _postings.c
    unnamed = (row[name].is_(None) for name in ("provider", "billing_account", "to_operator"))
    where = in_org(_postings, account.org_id), row.at >= since, row.at < until, *unnamed
    return int(book.connection.scalar(select(func.sum(row.cost)).where(*where)) or 0)
