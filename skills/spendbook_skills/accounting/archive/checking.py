"""Check a ledger together with its archive, from the first entry of each journal."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path

import orjson
from sqlalchemy import Connection, func, select
from sqlalchemy.schema import CreateTable

from spendbook_skills.accounting.archive import files
from spendbook_skills.accounting.history.archive_checkpoints import is_ours
from spendbook_skills.accounting.history.journal_checks import (
    APPEND_ONLY,
    JOURNALED,
    journal_problems,
)
from spendbook_skills.accounting.history.verification import Verdict, verify
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.chunks import ROWS_AT_ONCE, in_chunks
from spendbook_skills.ledger.database import Database
from spendbook_skills.ledger.horizon import archive_of
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.records import RECORDS, StoredRow
from spendbook_skills.ledger.storing import Batch, store
from spendbook_skills.ledger.tables import (
    TALLIES,
    ArchiveFile,
    Entry,
    OpeningBalance,
    Posting,
    Record,
    Remainder,
)
from spendbook_skills.schemas.periods import QUARTER_HOUR

_COVERED: dict[str, type[Record]] = {Entry.table_name: Entry, **APPEND_ONLY, **JOURNALED}


def verify_with_archive(snapshot: Snapshot, folders: Sequence[Path]) -> Verdict:
    found = {id: path for folder in folders for id, path in files.files_in(folder).items()}
    verdict = verify(snapshot, partial(_problems, found))
    verdict.archived_entries = 0
    known = files.known_ids(snapshot.connection)
    strays = (path for id, path in found.items() if id not in known)
    verdict.problems += (
        f"{path} is no file of this ledger's archive"
        for path in strays
        if path.suffix != files.UNFINISHED  # No reader takes these.
    )
    verdict.problems += (
        f"{path} was changed, or is no checkpoint of this ledger"
        for path in chain.from_iterable(map(files.checkpoints_in, folders))
        if not _is_our_checkpoint(snapshot.connection, path)
    )
    return verdict


def _is_our_checkpoint(connection: Connection, path: Path) -> bool:
    try:
        signed = orjson.loads(path.read_bytes())
        return is_ours(connection, signed["record"], signed["signature"])
    except (ValueError, LookupError, TypeError):
        return False


def _problems(found: Mapping[str, Path], book: Book) -> Iterator[str]:
    if archive_of(book) is None:
        return
    expected = list(chain.from_iterable(in_chunks(book, ArchiveFile, by="id")))
    faults = [
        f"{found[file.id]} was changed" if file.id in found else f"the archive lacks {file.id}"
        for file in expected
        if file.id not in found or not files.is_intact(found[file.id], file)
    ]
    yield from faults
    if faults:
        return
    # The rows are put back together in a scratch ledger, where the usual checks apply.
    with (
        tempfile.TemporaryDirectory() as place,
        closing(Database.sqlite(Path(place, "whole.db"))) as scratch,
        scratch.writing() as whole,
    ):
        for table in (*_COVERED, Remainder.table_name):
            whole.execute(CreateTable(RECORDS[table].table))
        for file in expected:
            if (table := file.id.partition("/")[0]) in _COVERED:
                rows = files.rows_in(found[file.id], file)
                _restore(whole, table, (_COVERED[table].Stored(**row) for row in rows))
        archived_spend = _spend_by_quarter_hour(whole, Posting, book.name)
        opening = _spend_by_quarter_hour(book.connection, OpeningBalance, book.name)
        if any(one != other for one, other in zip(archived_spend, opening, strict=False)):
            yield "the opening balances are not the sums of the archived postings"
        for table, kind in _COVERED.items():
            chunks = in_chunks(book, kind, by="id" if table in JOURNALED else "sequence")
            _restore(whole, table, (record.stored() for chunk in chunks for record in chunk))
        for problem in journal_problems(Book(whole, book.head, book.now)):
            yield f"with the archive, {problem}"


def _restore(whole: Connection, table: str, rows: Iterator[StoredRow]) -> None:
    while some := list(islice(rows, ROWS_AT_ONCE)):
        store(whole, [Batch(RECORDS[table].table, some, replaces=True)])


def _spend_by_quarter_hour(
    connection: Connection, kind: type[Record], book: str
) -> Iterator[tuple[object, ...] | None]:
    """The last item is None, so that two of these differ if one ends before the other."""
    row = kind.table.c
    names = (func.coalesce(row[name], "").label(name) for name in ("agent_id", "provider", "model"))
    keys = (row.at - row.at % QUARTER_HOUR).label("quarter"), row.org_id, *names
    parts = select(*keys, *row[TALLIES]).where(row.book == book).subquery()
    by = list(parts.c)[: len(keys)]
    query = select(*by, *map(func.sum, parts.c[TALLIES])).group_by(*by).order_by(*by)
    with connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)) as sums:
        yield from (tuple(one) for one in sums if any(one[len(keys) :]))
    yield None
