"""Decide which book an event belongs to.

It is the book of the org that the event names, or else of its reservation, or else of its key.
`emit` sorts a batch by this before it locks anything. A commit's events all go to the book of the
commit's reservation, so recording checks each one again.
"""

from collections.abc import Mapping

from spendbook_skills.ledger.book import Book
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.events import Event
from spendbook_skills.schemas.orgs import book_of


def book_for(caller: Caller, event: Event, by_reservation: Mapping[str | None, str]) -> str:
    """An org that the key does not reach leads to the key's own book, which refuses the event."""
    if event.org_id is None:
        return by_reservation[event.reservation_id]
    return book_of(event.org_id if caller.sees(event.org_id) else caller.home)


def require_in_book(book: Book, org_id: str) -> None:
    if org_id != book.name and book_of(org_id) != book.name:
        raise invalid("org_id", f"this event's reservation belongs to {book.name}")


def home_in(book: Book, caller: Caller) -> str:
    """Name the caller's org within a book. A key that spans all orgs stands at the book's top."""
    return book.name if caller.spans_all else caller.home
