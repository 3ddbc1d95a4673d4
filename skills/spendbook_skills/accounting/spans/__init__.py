"""One call counts once, however many spans describe it and in whatever order they come.

What a span counts for is a pure function of the spans around it (`shares`). So each arrival
loads the spans that it could affect (`family`), and the differences are posted.
"""

from collections.abc import Sequence
from typing import Any

from spendbook_skills.accounting.counting import Move, amended, as_reported
from spendbook_skills.accounting.spans.family import family_of
from spendbook_skills.accounting.spans.shares import shares
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Amendment, StoredEvent

_FIGURES = ("cost", "tokens", "compute_ms", "price")


def recount(
    book: Book, arrivals: Sequence[StoredEvent], again: Sequence[StoredEvent] = ()
) -> list[Move]:
    """For spans that are stored but not yet counted: their moves, and those that they cause.

    Spans in `again` are counted already, and looked at afresh.
    """
    family = family_of(book, [*arrivals, *again])
    new = {span.id for span in arrivals}
    book.want(Amendment, family.spans.keys() - new)
    moves: list[Move] = []
    for id, share in shares(book, family).items():
        span = family.spans[id]
        before = None if id in new else book.get(Amendment, id)
        changes = _changes(span, before, share)
        after = (before or as_reported(span)).but(**changes) if changes else before
        if changes and after:
            book.put(after)
        if changes and id not in new:
            moves.append((amended(span, before), -1))
        if changes or id in new:
            moves.append((amended(span, after), 1))
    return moves


def _changes(span: StoredEvent, before: Amendment | None, share: dict[str, Any]) -> dict[str, Any]:
    present = vars(before or span)
    if before and before.corrected and before.same_call_as == share["same_call_as"]:
        share = {name: value for name, value in share.items() if name not in _FIGURES}
    if present["reservation_id"]:  # A span never leaves the reservation that it has drawn on.
        share = share | {"reservation_id": present["reservation_id"]}
    return {name: value for name, value in share.items() if present.get(name) != value}
