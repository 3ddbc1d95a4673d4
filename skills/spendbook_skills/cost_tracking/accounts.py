"""`set_account` and `list_accounts`."""

from functools import partial
from typing import Any

from sqlalchemy import select

from spendbook_skills.accounting.accounts import accounts_of
from spendbook_skills.accounting.terms import change_terms, count_ahead
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.dispatch.reading import reads
from spendbook_skills.ledger.book import Book, load
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.queries import in_org, page
from spendbook_skills.ledger.tables import Account, BilledDay
from spendbook_skills.ledger.writer import ALONE
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.bills import (
    AccountResult,
    AccountView,
    ListAccountsRequest,
    ListAccountsResult,
    SetAccountRequest,
)
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.orgs import book_of, contains
from spendbook_skills.schemas.periods import to_datetime


async def set_account(call: Call, request: SetAccountRequest) -> Answer:
    org_id = call.caller.org(request.org_id)
    call.caller.require_whole_book(org_id)  # It could take spend from under a parent's envelope.
    draft = Account(
        **request.model_dump(include={"name", "provider", "provider_account_id"}),
        id=derived_id(book_of(org_id), request.name),
        book=book_of(org_id),
        org_id=org_id,
        rank=2**62,
        updated_at=0,
        updated_by=call.caller.id,
    )
    since = await call.ledger.read(lambda snapshot: _since(snapshot.book(draft.book), draft))
    history = await count_ahead(call.ledger, draft.but(since=since))

    def decide(book: Book) -> Outcome:
        earlier, others = book.get(Account, draft.id), accounts_of(book).values()
        if earlier and (earlier.org_id, earlier.provider) != (org_id, draft.provider):
            cause = f"this account is {earlier.org_id}'s with {earlier.provider}, for good"
            raise invalid("name", cause)
        rank = earlier.rank if earlier else len(others)
        account = draft.but(rank=rank, since=_since(book, draft), updated_at=book.now)
        change_terms(book, account, history)
        warnings = [
            f"Spend with {one.provider} that names no account belongs to {one.name!r}"
            for one in sorted(others, key=lambda one: one.rank)
            if (one.org_id, one.provider) == (org_id, account.provider) and one.rank < account.rank
        ]
        if account.since:
            warnings.append(
                f"Spend before {to_datetime(account.since):%Y-%m-%d} that names no account "
                "stays with the account that was billed for it"
            )
        result = AccountResult(**_fields(book, account), warnings=warnings[:1])
        return Outcome(result, org_id, account.id, details=request.model_dump(exclude_none=True))

    return await call.write(draft.book, decide, weight=ALONE)


def _since(book: Book, account: Account) -> int:
    """A new account takes no billed day from another, whose bill would then count it again."""
    if earlier := book.get(Account, account.id):
        return earlier.since
    ends = (
        day.ends_at
        for other in accounts_of(book).values()
        if other.provider == account.provider and contains(other.org_id, account.org_id)
        for day in book.where(BilledDay, account_id=other.id)
    )
    return max(ends, default=0)


@reads
def list_accounts(
    snapshot: Snapshot, caller: Caller, request: ListAccountsRequest
) -> ListAccountsResult:
    table = Account.table
    query = select(table).where(in_org(table, caller.org(request.org_id)))
    fetch = partial(load, snapshot.connection, Account)
    found, cursor = page(fetch, query, (table.c.org_id, table.c.name), request)
    views = [AccountView(**_fields(snapshot.book(one.book), one)) for one in found]
    return ListAccountsResult(accounts=views, next_cursor=cursor)


def _fields(book: Book, account: Account) -> dict[str, Any]:
    updated_at = to_datetime(account.updated_at)
    return vars(account) | {"operator_id": book.notary.operator_id, "updated_at": updated_at}
