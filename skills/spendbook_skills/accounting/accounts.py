"""Which billing account a piece of spend belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, FromClause, and_, case

from spendbook_skills.accounting.stamps import until_terms_change
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.queries import in_org
from spendbook_skills.ledger.tables import Account, Attributed, Shared
from spendbook_skills.schemas.orgs import contains


@dataclass(frozen=True)
class Claims:
    """Whose the spend is that names no account."""

    nearest_first: tuple[tuple[str, str, int, str], ...] = ()
    """Each a provider, an org, the moment from which it holds, and an account's name."""

    @classmethod
    def of(cls, accounts: Iterable[Account]) -> "Claims":
        ordered = sorted(accounts, key=lambda one: (-len(one.org_id), one.rank))
        return cls(tuple((one.provider, one.org_id, one.since, one.name) for one in ordered))

    def around(self, name: str | None) -> "Claims":
        """Only those that decide what is this account's."""
        providers = {provider for provider, *_, account in self.nearest_first if account == name}
        return Claims(tuple(claim for claim in self.nearest_first if claim[0] in providers))

    def account_of(self, spend: Attributed) -> str | None:
        if spend.billing_account or is_delegated(spend):
            return spend.billing_account
        for provider, org_id, since, name in self.nearest_first:
            if provider == spend.provider and contains(org_id, spend.org_id) and spend.at >= since:
                return name
        return None

    def account_in(self, postings: FromClause) -> ColumnElement[str]:
        """`account_of` in SQL."""
        row = postings.c
        stands = row.billing_account.is_not(None) | row.to_operator.is_not(None)
        claimed = (
            (and_(row.provider == provider, in_org(postings, org_id), row.at >= since), name)
            for provider, org_id, since, name in self.nearest_first
        )
        return case((stands, row.billing_account), *claimed)


def is_delegated(spend: Attributed) -> bool:
    return isinstance(spend, Shared) and spend.to_operator is not None


@until_terms_change
def accounts_of(book: Book) -> dict[str, Account]:
    return {account.name: account for account in book.where(Account)}


@until_terms_change
def claims_of(book: Book) -> Claims:
    return Claims.of(accounts_of(book).values())


def account_beneath(book: Book, above: Attributed, provider: str | None) -> str | None:
    """Spend inherits an account, unless it went to another provider than that account's."""
    account = accounts_of(book).get(above.billing_account) if above.billing_account else None
    return None if account and provider not in (None, account.provider) else above.billing_account
