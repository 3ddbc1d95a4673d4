"""Billing accounts, and what their providers have billed."""

from sqlalchemy import Index

from spendbook_skills.ledger.records import Covered, Int, Json, OptionalStr, Str, stored_in


@stored_in("accounts", Index("accounts_by_name", "book", "name", unique=True))
class Account(Covered):
    name: Str
    org_id: Str
    provider: Str
    provider_account_id: OptionalStr = None
    rank: Int
    """Of an org's accounts with one provider, the first has the spend that names none."""
    since: Int = 0
    """Earlier spend that names no account stays with the account that was billed for it."""
    updated_at: Int
    updated_by: Str


@stored_in("billed_days")
class BilledDay(Covered):
    """A day on which an account's spend is what was billed, whatever is reported later."""

    account_id: Str
    ends_at: Int
    reconciliation_id: Str


@stored_in("reconciliations", Index("reconciliations_by_time", "book", "created_at"))
class Reconciliation(Covered):
    org_id: Str
    billing_account: Str
    created_at: Int
    result: Json
