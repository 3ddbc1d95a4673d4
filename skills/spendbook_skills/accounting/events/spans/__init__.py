"""One call counts once, however many spans describe it and in whatever order they come.

What a span counts for is a pure function of the spans around it (`shares`). So each arrival
loads the spans that it could affect (`loading`), and the differences are posted.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from spendbook_skills.accounting.events.posting import Move, amendable_in, amended, as_reported
from spendbook_skills.accounting.events.spans.loading import family_of
from spendbook_skills.accounting.events.spans.searching import has_relatives
from spendbook_skills.accounting.events.spans.shares import Shares
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Amendment, StoredEvent

_KEPT_BY_A_CORRECTION = ("cost", "tokens", "compute_ms", "price", "same_call_as")


class Recount(NamedTuple):
    moves: list[Move]
    doubted: int
    """This many arrivals may repeat another span's call, but count in whole or in part."""


def recount(
    book: Book, arrivals: Sequence[StoredEvent], again: Sequence[StoredEvent] = ()
) -> Recount:
    """Count spans that are stored but not yet counted, and revise those that they affect.

    Spans in `again` are counted already, and are looked at afresh.
    """
    if len(arrivals) == 1 and not again and not has_relatives(book, arrivals[0]):
        return Recount([(arrivals[0], 1)], 0)  # Most guarded calls take this short way.
    new = {span.id for span in arrivals}
    family = family_of(book, [*arrivals, *again], new)
    book.want(Amendment, older := family.spans.keys() - new)
    amendments = {id: found for id in older if (found := book.get(Amendment, id))}
    shares = Shares(book, family, amendments)
    moves: list[Move] = []
    for id, span in family.spans.items():
        before = after = amendments.get(id)
        if changes := _changes(span, before, shares):
            book.put(after := (before or as_reported(span)).but(**changes))
        if changes and id not in new:
            moves.append((amended(span, before), -1))
        if changes or id in new:
            moves.append((amended(span, after), 1))
    for row in shares.sums.values():
        book.put(row)
    return Recount(moves, len(shares.doubted & new))


def _changes(span: StoredEvent, before: Amendment | None, shares: Shares) -> dict[str, Any]:
    counted, same_call_as = shares.spans[span.id], shares.same_call_as.get(span.id)
    if counted is span and not (before or same_call_as):
        return {}
    share = amendable_in(counted)
    share["tags"] = None if (counted.tags or None) == (span.tags or None) else counted.tags
    share["same_call_as"] = same_call_as
    present = vars(before) if before else amendable_in(span)
    kept = _KEPT_BY_A_CORRECTION if before and before.corrected else ()
    return {k: value for k, value in share.items() if present.get(k) != value and k not in kept}
