"""The spans whose share an arrival could change, and those that their shares depend on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from sqlalchemy import func

from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id, shared_id
from spendbook_skills.ledger.tables import StoredEvent as Span
from spendbook_skills.schemas.events import Event
from spendbook_skills.schemas.orgs import contains


def keys_for(book: Book, event: Event, span_id: str) -> dict[str, str | None]:
    trace = shared_id(book.name, event.trace_id)[:16]
    is_named_call = event.response_id and event.span_kind != "step"
    return {
        "span_key": trace + span_id,
        "parent_key": event.parent_span_id and trace + event.parent_span_id,
        "call_key": derived_id(book.name, event.response_id) if is_named_call else None,
    }


def is_call(span: Span) -> bool:
    return span.span_kind != "step"


def has_figures(span: Span) -> bool:
    return span.amounts != (None, None, None)


def end_of(span: Span) -> int:
    return span.at + (span.duration_ms or 0)


def are_related(one: Span, other: Span) -> bool:
    """Sibling orgs may reuse each other's ids, and never describe each other's calls."""
    return contains(one.org_id, other.org_id) or contains(other.org_id, one.org_id)


class Family:
    def __init__(self, spans: Iterable[Span]) -> None:
        # In an order that does not depend on arrival.
        self.spans = {span.id: span for span in sorted(spans, key=lambda one: (one.at, one.id))}

    @cached_property
    def parents(self) -> dict[str, Span]:
        named: defaultdict[str | None, list[Span]] = defaultdict(list)
        for span in self.spans.values():
            named[span.span_key].append(span)
        parents: dict[str, Span] = {}
        for span in self.spans.values():
            candidates = [one for one in named.get(span.parent_key, ()) if are_related(one, span)]
            if candidates:
                parents[span.id] = max(candidates, key=lambda one: one.sender == span.sender)
        _cut_cycles(parents)
        return parents

    @cached_property
    def children(self) -> defaultdict[str, list[Span]]:
        children: defaultdict[str, list[Span]] = defaultdict(list)
        for id, parent in self.parents.items():
            children[parent.id].append(self.spans[id])
        return children

    @cached_property
    def top_down(self) -> list[Span]:
        order = [span for span in self.spans.values() if span.id not in self.parents]
        for span in order:
            order.extend(self.children.get(span.id, ()))
        return order


def _cut_cycles(parents: dict[str, Span]) -> None:
    walked_from: dict[str, str] = {}
    for start in list(parents):
        id = start
        while id in parents and id not in walked_from:
            walked_from[id] = start
            id = parents[id].id
        if walked_from.get(id) == start:
            del parents[id]


def family_of(book: Book, arrivals: Sequence[Span]) -> Family:
    """Not the whole trace: a long run's thousandth call costs no more than its first."""
    known = {span.id: span for span in arrivals}
    opened: set[str] = set()
    found, to_open = list(arrivals), list(arrivals)
    while found or to_open:
        opened.update(span.id for span in to_open)
        below = book.among(Span, "parent_key", {span.span_key or "" for span in to_open})
        above = book.among(Span, "span_key", {span.parent_key for span in found if span.parent_key})
        around = {span.id: span for span in (*below, *above, *_same_response(book, found))}
        found = [span for id, span in around.items() if id not in known]
        known |= around
        # Any other span's share does not depend on what lies beneath it.
        weighty = (span for span in found if is_call(span) or has_figures(span))
        to_open = list({one.id: one for one in (*below, *weighty) if one.id not in opened}.values())
    return Family(known.values())


def _same_response(book: Book, spans: Sequence[Span]) -> Iterator[Span]:
    if calls := [span for span in spans if span.call_key]:
        # Some gateways give every response the same id.
        start, end = min(call.at for call in calls), max(map(end_of, calls))
        at, duration = Span.table.c.at, func.coalesce(Span.table.c.duration_ms, 0)
        keys = {call.call_key or "" for call in calls}
        alike = book.among(Span, "call_key", keys, at + 0 <= end, at + duration >= start)
        yield from (span for span in alike if span.at <= end and end_of(span) >= start)
