"""Find spans by the keys that link them, with bounded work however many share a key."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Select, bindparam, select

from spendbook_skills.accounting.events.spans.family import response_names
from spendbook_skills.accounting.events.spans.parents import SPANS_PER_ID_MAX, Link
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.database import is_among
from spendbook_skills.ledger.tables import StoredEvent as Span

RELATIVES: Sequence[tuple[str, str]] = (
    ("span_key", "parent_key"),
    ("parent_key", "span_key"),
    ("call_key", "call_key"),
)
"""A span's relatives have in the first column what the span has in the second."""

_SPANS_PER_KEY_EXPECTED = 4
_spans = Span.table


@cache
def _by_keys(dialect: str, column: str) -> Select[Any]:
    wanted = is_among(dialect, _spans.c[column], "keys")
    return select(_spans).where(wanted).limit(bindparam("most"))


class StoredSpans:
    """This remembers what each search of a transaction found, so that no key is searched twice."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._found: defaultdict[str, dict[str, list[Span]]] = defaultdict(dict)
        self._wanted: defaultdict[str, set[str]] = defaultdict(set)

    def want(self, column: str, keys: Iterable[str | None]) -> None:
        """Have these keys come along with the next search in their column."""
        self._wanted[column].update(filter(None, keys))

    def want_relatives(self, **keys: str | None) -> None:
        for column, own in RELATIVES:
            self.want(column, [keys[own]])

    def all_with(self, column: str, keys: Collection[str]) -> list[Span] | None:
        """Load the spans with these keys in one statement, or give up if there are too many."""
        found = self._found[column]
        if not all(map(found.__contains__, keys)):
            self._search(column, {*keys, *self._wanted.pop(column, ())})
            if not all(map(found.__contains__, keys)):
                return None
        spans = [span for key in keys for span in found[key]]
        return None if spans and len(spans) >= _most_for(keys) else spans

    def _search(self, column: str, keys: set[str]) -> None:
        new = [key for key in keys if key not in self._found[column]]
        query, most = _by_keys(self._book.connection.dialect.name, column), _most_for(new)
        if len(spans := self._book.select(Span, query, keys=new, most=most)) < most:
            self._found[column] |= {key: [] for key in new}
            for span in spans:
                self._found[column][getattr(span, column)].append(span)


def _most_for(keys: Collection[str]) -> int:
    return _SPANS_PER_KEY_EXPECTED * len(keys) + SPANS_PER_ID_MAX


def stored_spans(book: Book) -> StoredSpans:
    return book.until_flush(StoredSpans, lambda: StoredSpans(book))


def has_relatives(book: Book, span: Span) -> bool:
    """Say whether any other span may be its parent, its child or a report of the same response."""
    stored = stored_spans(book)
    for column, own in RELATIVES:
        if key := getattr(span, own):
            if stored.all_with(column, [key]) != []:
                return True
            if any(one.id != span.id for one in book.loaded_among(Span, column, [key])):
                return True
    return False


class LinkSearch:
    """This finds spans by their `span_key` or `parent_key`, and gives each link's spans once."""

    def __init__(
        self, book: Book, column: str, unflushed: Iterable[Span], most: int | None = None
    ) -> None:
        self._book, self._column, self._most = book, column, most
        self._unlinked: defaultdict[str, list[Span]] = defaultdict(list)
        """Most keys are never asked for, so spans wait here by their key until one is."""
        self._waiting: defaultdict[Link, list[Span]] = defaultdict(list)
        self._loaded_keys: set[str] = set()
        self._asked: set[tuple[str, str]] = set()
        self._given: set[Link] = set()
        self._note(unflushed)

    def find(self, asking: Sequence[tuple[Span, str]]) -> list[tuple[Span, Span]]:
        """For pairs of a span and a key, pair the span with each that it reaches by that key."""
        keys = {key for _, key in asking} - self._loaded_keys
        if (stored := stored_spans(self._book).all_with(self._column, keys)) is not None:
            self._loaded_keys |= keys
            self._note(stored)
        found: list[tuple[Span, Span]] = []
        for span, key in asking:
            is_unused = key in self._loaded_keys and key not in self._unlinked
            if is_unused or (key, span.org_id) in self._asked:
                continue
            self._asked.add((key, span.org_id))
            self._link(key)
            for link in Link.to_reach(key, span.org_id):
                if link not in self._given:
                    self._given.add(link)
                    found += ((span, other) for other in self._spans_of(link))
        return found

    def _note(self, spans: Iterable[Span]) -> None:
        for span in spans:
            if key := getattr(span, self._column):
                self._unlinked[key].append(span)

    def _link(self, key: str) -> None:
        spans, self._unlinked[key] = self._unlinked[key], []
        for span in spans:
            for link in Link.that_reach(key, span.org_id):
                self._waiting[link].append(span)

    def _spans_of(self, link: Link) -> list[Span]:
        spans = self._waiting.pop(link, [])
        if link.key not in self._loaded_keys:
            org = _spans.c.org_id
            # "0" is the character after "/", so this range has exactly the orgs inside.
            inside = (org > f"{link.org_id}/") & (org < f"{link.org_id}0")
            query = select(_spans).where(
                _spans.c[self._column] == link.key, inside if link.inside else org == link.org_id
            )
            spans += self._book.select(Span, query.limit(self._most))
        return spans[: self._most]


class ResponseSearch:
    """This finds the spans that name one response. Some gateways give every response one id."""

    def __init__(self, book: Book, unflushed: Iterable[Span], new: Collection[str]) -> None:
        self._book, self._new = book, new
        self._known: defaultdict[tuple[object, ...], list[Span]] = defaultdict(list)
        self._searched: set[tuple[object, ...]] = set()
        self.crowded: set[tuple[object, ...]] = set()
        """Too many spans have each of these names for it to mean one response."""
        self._note(unflushed)

    def find(self, spans: Iterable[Span]) -> list[Span]:
        calls = [span for span in spans if span.call_key]
        keys = {call.call_key or "" for call in calls if (call.call_key,) not in self._searched}
        stored = stored_spans(self._book).all_with("call_key", keys)
        self._note(stored or ())
        found: list[Span] = []
        for call in calls:
            for name in response_names(call):
                if name not in self._searched:
                    found += self._search(name, is_loaded=stored is not None and name[0] in keys)
                if name not in self.crowded:
                    break
        return found

    def _note(self, spans: Iterable[Span]) -> None:
        for span in spans:
            for name in response_names(span) if span.call_key else ():
                self._known[name].append(span)

    def _search(self, name: tuple[object, ...], *, is_loaded: bool) -> list[Span]:
        self._searched.add(name)
        spans = self._known[name]
        if not is_loaded:
            values = dict(zip(("call_key", "tokens"), name, strict=False))
            query = select(_spans).filter_by(**values).limit(SPANS_PER_ID_MAX + 1)
            spans = spans + self._book.select(Span, query)
        alike = {span.id: span for span in spans}
        if len(alike) > SPANS_PER_ID_MAX:
            self.crowded.add(name)
        # Those that were few enough until now may have been joined, and must be looked at again.
        earlier = [span for id, span in alike.items() if id not in self._new]
        return earlier if len(earlier) <= SPANS_PER_ID_MAX else []
