"""Checks the journal's chain, every row against the journal, and every balance against the rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, islice

from sqlalchemy import select, union

from spendbook_skills.accounting.limits import rules_from
from spendbook_skills.accounting.postings import CounterChanges, merged, rolled_up
from spendbook_skills.accounting.rebuild import add_holds, add_postings, in_chunks
from spendbook_skills.ledger.amounts import NOTHING
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.journal import entry_hash, facts_hash, row_hash
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.records import RECORDS, Covered, Fact
from spendbook_skills.ledger.tables import Account, Counter, Entry, Policy, Posting, Rollup

PROBLEMS_PER_BOOK_MAX = 20

_FACTS = {name: kind for name, kind in RECORDS.items() if issubclass(kind, Fact)}
_COVERED = {name: kind for name, kind in RECORDS.items() if issubclass(kind, Covered)}


@dataclass
class Verdict:
    books: int = 0
    entries: int = 0
    problems: list[str] = field(default_factory=list)


def verify(snapshot: Snapshot) -> Verdict:
    """The snapshot must show the books as stored, with nothing expired since."""
    verdict = Verdict()
    names = union(*(select(kind.table.c.book) for kind in RECORDS.values()))
    for name in sorted(snapshot.connection.execute(names).scalars()):
        book = snapshot.book(name)
        verdict.books += 1
        verdict.entries += book.head.entries
        problems = chain(_journal(book), _uncovered_rows(book), _balances(book))
        try:
            for problem in islice(problems, PROBLEMS_PER_BOOK_MAX):
                verdict.problems.append(f"{name}: {problem}")
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            verdict.problems.append(f"{name}: a row is missing or malformed: {error}")
    return verdict


def _scratch(book: Book) -> Book:
    return Book(book.connection, book.head, book.now)


def _journal(book: Book) -> Iterator[str]:
    batches = {name: _batch_hashes(book, kind) for name, kind in _FACTS.items()}
    upcoming = {name: next(hashes, None) for name, hashes in batches.items()}
    sequence, last_hash = 0, None
    for entries in in_chunks(book, Entry):
        scratch = _scratch(book)
        for name, kind in _COVERED.items():
            scratch.want(kind, (id for entry in entries for id in entry.covers.get(name, ())))
        for entry in entries:
            label = f"entry {entry.sequence} ({entry.operation})"
            if entry.hash != entry_hash(entry):
                yield f"{label} was edited"
            if (entry.sequence, entry.parent_hash) != (sequence + 1, last_hash):
                yield f"{label} does not follow from the entry before it"
            sequence, last_hash = entry.sequence, entry.hash
            for name in _FACTS:
                stored = None
                while (batch := upcoming[name]) and batch[0] <= entry.sequence:
                    stored, upcoming[name] = batch, next(batches[name], None)
                    if batch[0] < entry.sequence:
                        yield f"{name} claim entry {batch[0]}, which does not cover them"
                if (stored[1] if stored else None) != entry.covers.get(name):
                    yield f"{label}: its {name} were edited, added or removed"
            yield from (f"{label}: {problem}" for problem in _covered_rows(scratch, entry))
    if (sequence, last_hash) != (book.head.entries, book.head.last_hash):
        yield f"the journal ends at entry {sequence}, not at the book's entry {book.head.entries}"
    for name, batch in upcoming.items():
        if batch:
            yield f"{name} claim entry {batch[0]}, which does not exist"


def _batch_hashes(book: Book, kind: type[Fact]) -> Iterator[tuple[int, str]]:
    facts = chain.from_iterable(in_chunks(book, kind))
    for entry, batch in groupby(facts, lambda fact: fact.entry):
        yield entry, facts_hash(batch)


def _covered_rows(book: Book, entry: Entry) -> Iterator[str]:
    for name, kind in _COVERED.items():
        for id, expected in entry.covers.get(name, {}).items():
            row = book.get(kind, id)
            if row is None or row.book != book.name:
                yield f"the row {id} of {name} is gone"
            elif row.entry <= entry.sequence and row_hash(row) != expected:
                yield f"the row {id} of {name} was edited"


def _uncovered_rows(book: Book) -> Iterator[str]:
    """Rows that point to an entry which never wrote them."""
    journal = Entry.table
    for name, kind in _COVERED.items():
        for rows in in_chunks(book, kind, by="id"):
            query = select(journal.c.sequence, journal.c.covers).where(
                journal.c.book == book.name, journal.c.sequence.in_({row.entry for row in rows})
            )
            covers = {found.sequence: found.covers for found in book.connection.execute(query)}
            for row in rows:
                if row.id not in covers.get(row.entry, {}).get(name, ()):
                    yield f"the row {row.id} of {name} claims entry {row.entry}, which omits it"


def _balances(book: Book) -> Iterator[str]:
    series = rules_from(book.where(Policy), book.where(Account)).series
    changes, total = CounterChanges(), NOTHING
    rollups: dict[str, Rollup] = {}
    for postings in in_chunks(book, Posting):
        add_postings(changes, book, series, postings)
        for rollup in rolled_up(postings):
            total = total.plus(rollup.amounts)
            rollups[rollup.id] = merged(rollup, rollups.get(rollup.id))
    add_holds(changes, _scratch(book), series)

    if total != book.head.spent:
        yield "the book's total is not the sum of its postings"
    for stored in chain.from_iterable(in_chunks(book, Rollup, by="id")):
        if rollups.pop(stored.id, None) != stored:
            yield f"the roll-up {stored.id} is not the sum of its postings"
    yield from (f"the roll-up {id} is gone" for id in rollups)
    yield from _counters(book, changes)


def _counters(book: Book, changes: CounterChanges) -> Iterator[str]:
    expected = {key.id: changes.added_to(key.empty_counter(book.name), key) for key in changes.keys}
    for stored in chain.from_iterable(in_chunks(book, Counter, by="id")):
        rebuilt = expected.pop(stored.id, None)
        if stored != rebuilt and (rebuilt or _has_counted(stored)):
            yield f"the counter {stored.id} differs from its postings and holds"
    yield from (f"the counter {id} is gone" for id, one in expected.items() if _has_counted(one))


def _has_counted(counter: Counter) -> bool:
    return any((*counter.spent, *counter.held, counter.unpriced_events))
