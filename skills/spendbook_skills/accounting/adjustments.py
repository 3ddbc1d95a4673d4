"""The postings that keep an account's spend, on a day that was billed, equal to the bill."""

from collections.abc import Iterable, Iterator

from spendbook_skills.accounting.accounts import accounts_of, claims_of
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.tables import Account, BilledDay, Posting
from spendbook_skills.schemas.orgs import contains
from spendbook_skills.schemas.periods import DAY

IS_ADJUSTMENT = Posting.table.c.event_id.is_(None) & Posting.table.c.reservation_id.is_(None)
"""`Posting.is_adjustment` in SQL."""


def billed_day_id(account: Account, at: int) -> str:
    return derived_id(account.id, at // DAY)


def adjustment(account: Account, model: str | None, at: int, cost: int) -> Posting:
    return Posting(
        book=account.book,
        org_id=account.org_id,
        provider=account.provider,
        billing_account=account.name,
        model=model,
        at=at,
        cost=cost,
    )


def offsets(book: Book, postings: Iterable[Posting]) -> Iterator[Posting]:
    """Spend that is reported after its bill says whose it was, and adds nothing.

    An offset must fall under no limit that its spend does not, or it would widen that limit. So it
    has the same provider and model, and spend from outside the account's org gets none.
    """
    for posting in postings:
        if (
            posting.cost
            and posting.at < (book.head.billed_until or 0)
            and not posting.is_adjustment
        ):
            account = accounts_of(book).get(claims_of(book).account_of(posting) or "")
            if (
                account
                and contains(account.org_id, posting.org_id)
                and book.get(BilledDay, billed_day_id(account, posting.at))
            ):
                offset = adjustment(account, posting.model, posting.at, -posting.cost)
                yield offset.but(provider=posting.provider)
