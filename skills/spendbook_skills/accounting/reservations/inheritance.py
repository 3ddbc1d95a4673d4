"""Work out what a child reservation or an event takes from the reservation above it.

`schemas/inheritance.py` lists the fields. What the spend states itself wins, and tags are merged.
The functions here add the exceptions.
"""

from collections.abc import Iterable
from typing import Any

from spendbook_skills.accounting.balances.postings import loan_around
from spendbook_skills.accounting.policies.billing_accounts import account_beneath
from spendbook_skills.accounting.policies.scopes import task_of
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Attributed, Reservation, StoredEvent
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.events import Event
from spendbook_skills.schemas.inheritance import CHILD_INHERITS, EVENT_INHERITS


def org_beneath(caller: Caller, requested: str | None, above: Reservation | None) -> str:
    """Spend that names no org belongs to its reservation's, where the key reaches that far."""
    if requested is None and above and caller.sees(above.org_id):
        return above.org_id
    return caller.org(requested)


def for_child(book: Book, child: Reservation, org_id: str, parent: Reservation) -> dict[str, Any]:
    """A child always has its parent's task and loan, so it cannot escape their limits."""
    fields = _inherited(book, child, parent, CHILD_INHERITS) | loan_around(parent)
    return fields | {"org_id": org_id, "task_id": task_of(parent)}


def agent_of(caller: Caller, event: Event, above: Reservation | None) -> str | None:
    """An event always names an agent, so it takes another only if it sets `inherit_agent`."""
    if event.inherit_agent:
        return caller.agent_id or (above and above.agent_id) or event.agent_id
    return caller.agent(event.agent_id)


def for_event(book: Book, event: StoredEvent, above: Reservation) -> dict[str, Any]:
    return _inherited(book, event, above, EVENT_INHERITS) | {"reservation_id": above.id}


def _inherited(
    book: Book, spend: Attributed, above: Reservation, names: Iterable[str]
) -> dict[str, Any]:
    return {name: getattr(spend, name) or getattr(above, name) for name in names} | {
        "billing_account": spend.billing_account or account_beneath(book, above, spend.provider),
        "tags": (above.tags or {}) | (spend.tags or {}) or None,
    }
