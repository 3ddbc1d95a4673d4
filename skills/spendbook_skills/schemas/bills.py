"""Requests and results for billing accounts, and for comparing them with a provider's bill."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Base64Bytes, Field

from spendbook_skills.schemas.base import (
    Input,
    Output,
    Page,
    Paged,
    Ranged,
    Recorded,
    Request,
    counted,
)
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.fields import Count, Name
from spendbook_skills.schemas.money import Dollars, format_dollars
from spendbook_skills.schemas.orgs import OrgFilter, OrgId

FILES_MAX = 100
EXPORT_BYTES_MAX = 11 * 2**20
"""As base64, this fits in one request."""
BUCKETS_MAX = 5000
REQUESTS_SHOWN_MAX = 100

DateOrder = Literal["day_first", "month_first"]
Agreement = Literal["matched", "underreported", "overreported", "incomplete"]


class SetAccountRequest(Request):
    name: Name
    """Unique within the top-level org."""
    provider: Name
    org_id: OrgId | None = None
    """Defaults to the key's org."""
    provider_account_id: Name | None = None
    """The provider's own id for it, by which operators that share it count it once."""


class AccountView(Output):
    name: str
    org_id: str
    provider: str
    provider_account_id: str | None = None
    operator_id: str
    """The operator that is accountable for it."""
    updated_at: datetime
    updated_by: str


class AccountResult(AccountView, Recorded):
    def summary(self) -> str:
        return f"{self.name!r} is an account of {self.org_id} with {self.provider}."


class ListAccountsRequest(Paged):
    org_id: OrgFilter | None = None
    """This org and those inside it. Defaults to the key's org; `*` is all that the key sees."""


class ListAccountsResult(Page):
    accounts: list[AccountView]

    def summary(self) -> str:
        return f"Found {counted(len(self.accounts), 'account')}."


class File(Input):
    name: Name = "the export"
    content: Base64Bytes


def require_small_export(size: int) -> None:
    if size > EXPORT_BYTES_MAX:
        most = EXPORT_BYTES_MAX // 2**20
        raise invalid("files", f"send at most {most} MiB at once; export fewer days")


class ReconcileRequest(Ranged):
    billing_account: Name
    org_id: OrgId | None = None
    """Any org of the account's top-level org. Defaults to the key's org."""
    apply: bool = False
    """Make each closed day's spend what was billed."""
    files: Annotated[list[File], Field(max_length=FILES_MAX)] = Field(default_factory=list)
    """The provider's export. A message's file parts are put here."""
    date_order: DateOrder | None = None
    """For dates such as 04/01/2026, where the file does not show which comes first."""
    decimal_mark: Literal[".", ","] | None = None
    """For amounts such as 1,250, where the file does not show which mark it uses."""
    pages: Annotated[Count, Field(ge=1)] | None = None
    """How many pages the provider's API gave, where the pages do not show that none is missing."""


class Comparison(Output):
    billed_usd: Dollars | None
    """Null where no export has the money."""
    recorded_usd: Dollars
    """As reported, before any bill was applied."""
    delta_usd: Dollars | None
    unreported_usd: Dollars
    """What was billed, beyond rounding, and that nobody reported."""
    unpriced_events: int = 0


class Bucket(Comparison):
    day: date | None
    """In UTC. Null for an export that has no dates."""
    model: str | None
    """Null for the whole day, or for charges that belong to no model."""
    status: Agreement
    closed: bool
    """The day has ended and the export has all of it, so `apply` can take it."""
    applied: bool
    """Its spend is what was billed, by this request or an earlier one."""


class BillTotal(Comparison):
    status: Agreement | Literal["mixed"]


class RequestDifference(Output):
    response_id: str
    billed_usd: Dollars
    recorded_usd: Dollars | None
    """Null if nobody reported this request, or its cost."""


class ChangedLoan(Output):
    reservation_id: str
    from_operator: str
    recorded_usd: Dollars
    billed_usd: Dollars | None
    """Null if the bill no longer gives its amount, so that it is only `settled` again."""


class ExportView(Output):
    name: str
    format: str
    sha256: str


class ReconciliationView(Output):
    reconciliation_id: str
    billing_account: str
    org_id: str
    created_at: datetime
    created_by: str
    exports: list[ExportView]
    status: Agreement | Literal["mixed"]
    total: BillTotal
    buckets: list[Bucket]
    matched_requests: int | None = None
    """For an export that has request ids."""
    differing_requests: list[RequestDifference] = Field(default_factory=list)
    """The largest hundred."""
    applied: bool
    adjusted_usd: Dollars
    """How much this changed the ledger's spend."""
    loans: list[ChangedLoan] = Field(default_factory=list)
    """Those whose requesters were sent a new amount."""


class ReconcileResult(ReconciliationView, Recorded):
    def summary(self) -> str:
        usd, recorded = self.total.billed_usd, format_dollars(self.total.recorded_usd)
        billed = "an unknown amount" if usd is None else format_dollars(usd)
        said = [f"Billed {billed}, recorded {recorded}: {self.status}."]
        if self.applied:
            said.append(f"Applied: spend moved by {format_dollars(self.adjusted_usd)}.")
        elif self.buckets and all(one.applied for one in self.buckets):
            said.append("This bill is already applied.")
        if self.loans:
            said.append(f"It changed {counted(len(self.loans), 'loan')}.")
        return " ".join(said)


class ListReconciliationsRequest(Ranged, Paged):
    org_id: OrgFilter | None = None
    """This org and those inside it. Defaults to the key's org; `*` is all that the key sees."""
    billing_account: Name | None = None
    reconciliation_id: Name | None = None


class ListReconciliationsResult(Page):
    reconciliations: list[ReconciliationView]
    """Newest first."""

    def summary(self) -> str:
        return f"Found {counted(len(self.reconciliations), 'reconciliation')}."
