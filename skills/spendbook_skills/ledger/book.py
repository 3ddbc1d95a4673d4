"""In a transaction, a book's rows are loaded once, changed in memory and written in bulk."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, compress, repeat
from operator import is_
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Select,
    Table,
    delete,
    func,
    select,
)

from spendbook_skills.ledger.database import is_among
from spendbook_skills.ledger.journal import EntryDraft, entry_for, stored_hash_at
from spendbook_skills.ledger.lookup import Lookup
from spendbook_skills.ledger.security.signer import Signer
from spendbook_skills.ledger.storing import Batch, store
from spendbook_skills.ledger.tables import (
    AppendOnly,
    BookHead,
    Entry,
    Journaled,
    Keyed,
    Org,
    Record,
    RecordT,
    StoredEvent,
)
from spendbook_skills.schemas.orgs import ancestry

FoundT = TypeVar("FoundT", bound=Keyed | StoredEvent)
T = TypeVar("T")

_REMOVED = False  # This differs from None, which only says that a row was not found.
_UNREAD = object()


@cache
def _by_values(dialect: str, table: Table, column: str = "id") -> Select[Any]:
    return select(table).where(is_among(dialect, table.c[column], "values"))


def load(
    connection: Connection, kind: type[RecordT], query: Executable, /, **values: Any
) -> list[RecordT]:
    result = connection.execute(query, values)
    return kind.from_values(tuple(result.keys()), result.all())


def load_as_stored(connection: Connection, kind: type[RecordT], query: Executable) -> list[RecordT]:
    """Run a query of `as_stored` columns, and keep each row's stored form for hashing."""
    rows = connection.execute(query).all()
    # SQLite lets any column hold bytes, and those would hash like the text that spells them.
    if kind is not Entry and bytes in map(type, chain.from_iterable(rows)):
        raise TypeError(f"a row of {kind.table_name} holds bytes")
    return [kind.from_row(dict(zip(kind.fields, row, strict=True))).unpacked() for row in rows]


def find(connection: Connection, kind: type[FoundT], id: str) -> FoundT | None:
    return next(
        iter(load(connection, kind, _by_values(connection.dialect.name, kind.table), values=[id])),
        None,
    )


def books_of(connection: Connection, kind: type[FoundT], ids: Iterable[str]) -> dict[str, str]:
    query = _by_values(connection.dialect.name, kind.table)
    return {row.id: row.book for row in connection.execute(query, {"values": list(ids)})}


def _of_kind(kind: type[RecordT], records: list[Any]) -> list[RecordT]:
    return list(compress(records, map(is_, map(type, records), repeat(kind))))


class _Rehearsed(Exception):
    pass


class Book:
    """A book that is never flushed is a consistent view, with time's effects applied."""

    def __init__(
        self, connection: Connection, head: BookHead, clock: int, signer: Signer | None = None
    ) -> None:
        self.connection = connection
        self.name = head.book
        self._signer = signer
        self.now = max(clock, head.clock)
        self.head = self._stored_head = head
        self._rows: defaultdict[type[Record], dict[str, Any]] = defaultdict(dict)
        self._lookups: defaultdict[type[Record], Lookup] = defaultdict(Lookup)
        self._wanted: defaultdict[type[Record], set[str]] = defaultdict(set)
        self._stored: defaultdict[type[Record], set[str]] = defaultdict(set)
        self._written: list[Record] = []
        self._unjournaled = 0
        self._deferred: list[Executable] = []
        self._undo: list[tuple[dict[str, Any], str, object]] = []
        """Each item has the rows of one kind, an id among them, and what it had before."""
        self._answers: dict[object, Any] = {}

    @property
    def signer(self) -> Signer:
        if self._signer is None:
            raise RuntimeError("this view of a book cannot sign")
        return self._signer

    @property
    def stored_head(self) -> BookHead:
        """This is the head without what is unflushed, so it describes what a query finds."""
        return self._stored_head

    @property
    def is_behind(self) -> bool:
        """Say whether a deadline has passed that has not been acted on."""
        return self.head.next_deadline is not None and self.head.next_deadline <= self.now

    def scratch(self) -> "Book":
        """Make a view with nothing loaded, so that the rows of a long walk do not pile up here."""
        return Book(self.connection, self.head, self.now)

    def want(self, kind: type[Record], ids: Iterable[str]) -> None:
        """Have these rows come along with the next one of their kind that is loaded."""
        self._wanted[kind].update(ids)

    def load_wanted(self) -> None:
        for kind in list(self._wanted):
            self._load(kind)

    def _load(self, kind: Any) -> None:
        rows = self._rows[kind]
        if ids := [wanted for wanted in self._wanted.pop(kind) if wanted not in rows]:
            self.select(kind, _by_values(self.connection.dialect.name, kind.table), values=ids)
            for wanted in ids:
                rows.setdefault(wanted, None)

    def get(self, kind: type[FoundT], id: str) -> FoundT | None:
        rows = self._rows[kind]
        if id not in rows:
            self._wanted[kind].add(id)
            self._load(kind)
        found: FoundT | None = rows[id] or None
        return found

    def get_each(self, kind: type[FoundT], ids: list[str]) -> list[FoundT | None]:
        """Get rows with at most one query."""
        rows = self._rows[kind]
        if not all(map(rows.__contains__, ids)):
            self._wanted[kind].update(ids)
            self._load(kind)
        return [rows[id] or None for id in ids]

    def require(self, kind: type[FoundT], id: str) -> FoundT:
        """Get a row that must exist, because another row points to it."""
        found: FoundT | None = self._rows[kind].get(id) or self.get(kind, id)
        if found is None:
            raise LookupError(f"{kind.table.name} has lost its row {id}")
        return found

    def select(self, kind: type[FoundT], query: Executable, /, **values: Any) -> list[FoundT]:
        """Give the present versions of the stored rows that a query finds, but no unflushed row."""
        rows = self._rows[kind]
        found = load(self.connection, kind, query, **values)
        self._stored[kind].update(ids := [record.id for record in found])
        for record in found:
            if rows.get(record.id) is None:
                rows[record.id] = record
                if kind in self._lookups:
                    self._lookups[kind].add(record)
        return [rows[id] for id in ids if rows[id]]

    def where(self, kind: type[FoundT], /, **values: object) -> list[FoundT]:
        """List the book's rows that have these values now, flushed or not."""
        table = kind.table
        self.select(kind, select(table).filter_by(book=self.name, **values))
        return self._lookups[kind].find(self._rows[kind], tuple(values), [tuple(values.values())])

    def among(
        self,
        kind: type[FoundT],
        column: str,
        values: Collection[str],
        *narrower: ColumnElement[bool],
    ) -> list[FoundT]:
        """List the rows with one of the values, flushed or not. `narrower` only saves loading."""
        if not values:
            return []
        query = _by_values(self.connection.dialect.name, kind.table, column)
        self.select(kind, query.where(*narrower) if narrower else query, values=list(values))
        return self.loaded_among(kind, column, values)

    def loaded_among(self, kind: type[FoundT], column: str, values: Iterable[str]) -> list[FoundT]:
        """List the rows with one of the values, of those that are loaded or unflushed."""
        return self._lookups[kind].find(self._rows[kind], (column,), [(one,) for one in values])

    def count(self, kind: type[FoundT], /, **values: object) -> int:
        """Count the book's rows that have these values now, without loading them."""
        table = kind.table
        written = {row.id: row for row in self._written if isinstance(row, kind)}
        changed = [id for id in written if id in self._stored[kind]]
        query = select(func.count()).select_from(table).filter_by(book=self.name, **values)
        stored = self.connection.execute(query.where(table.c.id.not_in(changed))).scalar_one()
        return stored + sum(values.items() <= vars(row).items() for row in written.values())

    def put(self, record: Keyed) -> None:
        if isinstance(record, Journaled):
            record.stamp(self.head.entries + 1)
        self._remember(record)
        self._written.append(record)

    def append(self, records: Sequence[AppendOnly]) -> None:
        entry = self.head.entries + 1
        for sequence, record in enumerate(records, self.head.facts + 1):
            record.stamp(entry, sequence)
            if type(record) is StoredEvent:
                self._remember(record)
        self._written.extend(records)
        self.head = self.head.but(facts=self.head.facts + len(records))

    def remove(self, record: Keyed) -> None:
        """Delete a row. Only rows that the journal does not cover may be deleted."""
        rows, table = self._rows[type(record)], record.table
        self._undo.append((rows, record.id, rows[record.id]))
        rows[record.id] = _REMOVED
        self.defer(delete(table).where(table.c.id == record.id))

    def unjournaled(self, kind: type[RecordT]) -> list[RecordT]:
        """List in order what the present write has written so far."""
        return _of_kind(kind, self._written[self._unjournaled :])

    def unflushed(self, kind: type[RecordT]) -> list[RecordT]:
        """List in order what has been written and a query cannot see yet."""
        return _of_kind(kind, self._written)

    def until_flush(self, name: object, read: Callable[[], T]) -> T:
        """Read something from the stored rows once, as they change only with a flush."""
        if name not in self._answers:
            self._answers[name] = read()
        answer: T = self._answers[name]
        return answer

    def defer(self, statement: Executable) -> None:
        """Run a statement after the rows are written."""
        self._deferred.append(statement)

    def name_org(self, org_id: str) -> None:
        """Record an org and its ancestors. The top one needs no row, as its journal lists it."""
        for name in ancestry(org_id)[1:]:
            if self.get(Org, name) is None:
                self.put(Org(id=name, book=self.name))

    def append_entry(self, draft: EntryDraft) -> Entry:
        """Cover all that was written since the last entry with a new one."""
        if draft.org_id != self.name:
            self.name_org(draft.org_id)
        entry = entry_for(self.head, self.now, draft, self._written[self._unjournaled :])
        self._written.append(entry)
        self._unjournaled = len(self._written)
        self.head = self.head.but(entries=entry.sequence, last_hash=entry.hash)
        return entry

    def hash_at(self, sequence: int) -> str | None:
        """Give the hash of one of the book's entries, flushed or not."""
        unflushed = (entry.hash for entry in self.unflushed(Entry) if entry.sequence == sequence)
        return next(unflushed, None) or stored_hash_at(self.connection, self.name, sequence)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Whatever is done inside is undone if it raises."""
        head, unjournaled = self.head, self._unjournaled
        written, deferred, undo = len(self._written), len(self._deferred), len(self._undo)
        try:
            yield
            self._require_journaled()
        except BaseException:
            while len(self._undo) > undo:
                rows, id, before = self._undo.pop()
                rows[id] = before
                if before is _UNREAD:
                    del rows[id]
                self._lookups.clear()  # They may never have seen the version that is back.
            del self._written[written:], self._deferred[deferred:]
            self.head, self._unjournaled = head, unjournaled
            raise

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Whatever is done inside is undone."""
        with suppress(_Rehearsed), self.attempt():
            yield
            raise _Rehearsed

    def flush(self) -> None:
        self._require_journaled()
        if not self._written and not self._deferred and self.head is self._stored_head:
            return
        self.head = self._stored_head = self.head.but(clock=self.now)
        store(self.connection, self._batches())
        self._answers.clear()
        for statement in self._deferred:
            self.connection.execute(statement)
        self._written, self._deferred, self._undo, self._unjournaled = [], [], [], 0

    def _batches(self) -> list[Batch]:
        """Give the last version of each written row. From here on, it counts as stored."""
        by_kind: defaultdict[type[Record], list[Any]] = defaultdict(list)
        for record in self._written:
            by_kind[type(record)].append(record)
        new, changed = [], []
        for kind, records in by_kind.items():
            if issubclass(kind, Keyed):
                latest, stored = {one.id: one for one in records}, self._stored[kind]
                # New rows are plain inserts, so that two books cannot both take one id.
                records = [one for id, one in latest.items() if id not in stored]
                rows = [one.packed_row() for id, one in latest.items() if id in stored]
                changed.append(Batch(kind.table, rows, replaces=True))
                stored.update(latest)
            new.append(Batch(kind.table, [one.packed_row() for one in records]))
        changed.append(Batch(BookHead.table, [self.head.packed_row()], replaces=True))
        return [batch for batch in (*new, *changed) if batch.rows]

    def _remember(self, record: Keyed | StoredEvent) -> None:
        kind, id = type(record), record.id
        rows = self._rows[kind]
        self._undo.append((rows, id, rows.get(id, _UNREAD)))
        rows[id] = record
        if kind in self._lookups:
            self._lookups[kind].add(record)

    def _require_journaled(self) -> None:
        for record in self._written[self._unjournaled :]:
            if isinstance(record, (Journaled, AppendOnly)):
                raise RuntimeError("a write has no journal entry")
