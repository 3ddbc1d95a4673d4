"""Every table. Times are epoch milliseconds, and costs are billionths of a US dollar."""

from spendbook_skills.ledger.tables.balances import TALLIES, Counter, Posting, Rollup, Tallied
from spendbook_skills.ledger.tables.books import Entry, Head, Key, Org
from spendbook_skills.ledger.tables.escalations import Case, Escalation, Webhook
from spendbook_skills.ledger.tables.messaging import Bookmark, Letter, PushConfig, Task
from spendbook_skills.ledger.tables.spend import (
    Amendment,
    Attributed,
    Check,
    Measured,
    Policy,
    Price,
    Reservation,
    StoredEvent,
)

__all__ = [
    "TALLIES",
    "Amendment",
    "Attributed",
    "Bookmark",
    "Case",
    "Check",
    "Counter",
    "Entry",
    "Escalation",
    "Head",
    "Key",
    "Letter",
    "Measured",
    "Org",
    "Policy",
    "Posting",
    "Price",
    "PushConfig",
    "Reservation",
    "Rollup",
    "StoredEvent",
    "Tallied",
    "Task",
    "Webhook",
]
