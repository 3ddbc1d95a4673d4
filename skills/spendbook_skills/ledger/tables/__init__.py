"""This package's modules define the tables with SQLModel, and it exports their plain row classes.

So `Key`, imported from here, is the class of the rows, and `Key.orm` is the model that it is
derived from. Times are epoch milliseconds, and costs are billionths of a US dollar.
"""

from typing import TypeVar

from spendbook_skills.ledger.records import row_class
from spendbook_skills.ledger.tables.archives import (
    Archive,
    ArchivedId,
    ArchiveFile,
    Carried,
    OpeningBalance,
    Remainder,
    ReservationBalance,
    TaskBalance,
)
from spendbook_skills.ledger.tables.balances import (
    ALL_TIME,
    AnyRollup,
    Counter,
    HourlyRollup,
    Posting,
    Rollup,
    Tallied,
    Tallies,
)
from spendbook_skills.ledger.tables.base import AppendOnly, Journaled, Keyed, Record
from spendbook_skills.ledger.tables.bills import (
    Account,
    BilledDay,
    KeptUpload,
    LateSpend,
    Reconciliation,
)
from spendbook_skills.ledger.tables.books import (
    POLICY_OPERATIONS,
    BookHead,
    Entry,
    Key,
    Org,
    Session,
)
from spendbook_skills.ledger.tables.escalations import Case, Escalation, Webhook
from spendbook_skills.ledger.tables.federation import Loan, Peer, SigningKey, Statement
from spendbook_skills.ledger.tables.messaging import ExportCursor, OutboxMessage, PushConfig, Task
from spendbook_skills.ledger.tables.pauses import Pause
from spendbook_skills.ledger.tables.reports import Breakdown, BreakdownRollup, ReportTags
from spendbook_skills.ledger.tables.spend import (
    Amendment,
    Attributed,
    Attribution,
    Check,
    LoanAttributed,
    Measured,
    Policy,
    Price,
    Reservation,
    SpanSum,
    StoredEvent,
    StoredRun,
)

__all__ = [
    "ALL_TIME",
    "POLICY_OPERATIONS",
    "TALLIES",
    "Account",
    "Amendment",
    "AnyRollup",
    "AppendOnly",
    "Archive",
    "ArchiveFile",
    "ArchivedId",
    "Attributed",
    "Attribution",
    "BilledDay",
    "BookHead",
    "Breakdown",
    "BreakdownRollup",
    "Carried",
    "Case",
    "Check",
    "Counter",
    "Entry",
    "Escalation",
    "ExportCursor",
    "HourlyRollup",
    "Journaled",
    "KeptUpload",
    "Key",
    "Keyed",
    "LateSpend",
    "Loan",
    "LoanAttributed",
    "Measured",
    "OpeningBalance",
    "Org",
    "OutboxMessage",
    "Pause",
    "Peer",
    "Policy",
    "Posting",
    "Price",
    "PushConfig",
    "Reconciliation",
    "Record",
    "RecordT",
    "Remainder",
    "ReportTags",
    "Reservation",
    "ReservationBalance",
    "Rollup",
    "Session",
    "SigningKey",
    "SpanSum",
    "Statement",
    "StoredEvent",
    "StoredRun",
    "Tallied",
    "Tallies",
    "Task",
    "TaskBalance",
    "Webhook",
]

# Each model's name is bound to its row class from here on, and mypy sees the same fields in both.
globals().update(
    {
        name: row_class(value)
        for name, value in globals().items()
        if isinstance(value, type) and issubclass(value, Record)
    }
)

RecordT = TypeVar("RecordT", bound=Record)
TALLIES = tuple(Tallied.fields)
