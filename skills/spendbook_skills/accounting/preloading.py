"""Name the rows that deciding will need, so that a whole batch loads them in a few statements.

Each `yield` lets the batch's other requests name theirs, before any of those rows is read. A wrong
guess changes no decision: the row is then loaded when it is needed.
"""

from collections.abc import Generator, Iterator, Sequence

from spendbook_skills.accounting.balances import rollups
from spendbook_skills.accounting.balances.counters import want_counters
from spendbook_skills.accounting.events.recording import identity_of, placed
from spendbook_skills.accounting.events.spans.family import keys_for
from spendbook_skills.accounting.events.spans.loading import preload_relatives
from spendbook_skills.accounting.events.spans.searching import stored_spans
from spendbook_skills.accounting.policies.scopes import Lineage
from spendbook_skills.accounting.reservations import inheritance
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.horizon import want_marks
from spendbook_skills.ledger.tables import (
    Loan,
    Org,
    Reservation,
    StoredEvent,
)
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.events import Event
from spendbook_skills.schemas.orgs import ancestry

EVENTS_MAX = 50
"""A request with more events loads its own rows in bulk, and few such requests share a batch."""

Steps = Iterator[None]
Lineages = dict[str | None, list[Reservation]]


def for_draft(caller: Caller, org_id: str | None, draft: Reservation, book: Book) -> Steps:
    """Preload for a request that has yet to be admitted. `org_id` is the org that it names."""
    above = []
    if draft.parent_id:
        above = (yield from _lineages(book, [draft.parent_id]))[draft.parent_id]
    if above:
        org_id = inheritance.org_beneath(caller, org_id, above[-1])
        draft = draft.but(**inheritance.for_child(book, draft, org_id, above[-1]))
    _want_balances(book, [*above, draft])


def for_spend(
    caller: Caller, reservation_id: str | None, events: Sequence[Event], book: Book
) -> Steps:
    """Preload for a change to a reservation, for events, or for both."""
    events = events if len(events) <= EVENTS_MAX else ()
    named = [reservation_id or event.reservation_id for event in events]
    keys = [keys_for(book, one, one.span_id) for one in events if one.span_kind and one.span_id]
    ids = [identity_of(book, caller, one, one.span_id) for one in events if one.span_id]
    book.want(StoredEvent, ids)
    want_marks(book, ids)
    for one in keys:
        stored_spans(book).want_relatives(**one)
    lineages = yield from _lineages(book, [reservation_id, *named])
    if lineage := lineages[reservation_id]:
        _want_balances(book, lineage)
        rollups.want(book, lineage[-1])
    for event, id in zip(events, named, strict=True):
        above = lineages[id]
        spend = placed(book, caller, event, *above[-1:])
        _want_balances(book, [*above, spend])
        rollups.want(book, spend)
    yield from preload_relatives(book, keys)


def _lineages(book: Book, ids: list[str | None]) -> Generator[None, None, Lineages]:
    """Load reservations with their ancestors, a level at each step. A missing one has none."""
    lineages: Lineages = {id: [] for id in ids}
    climbing = {id: id for id in ids if id}
    while True:
        book.want(Reservation, climbing.values())
        yield
        for start, id in list(climbing.items()):
            del climbing[start]
            if (found := book.get(Reservation, id)) and found.book == book.name:
                lineages[start].insert(0, found)
                book.want(Loan, [found.id] * found.is_loan)
                climbing |= {start: found.parent_id} if found.parent_id else {}
        if not climbing:
            return lineages


def _want_balances(book: Book, lineage: Lineage) -> None:
    want_counters(book, lineage)
    if "/" in (org_id := lineage[-1].org_id):
        book.want(Org, ancestry(org_id)[1:])
