"""Each entry of the journal hashes its parent and the rows that its write produced."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from msgspec import Struct, field
from msgspec.json import Encoder
from sqlalchemy import Connection, select

from spendbook_skills.ledger.digests import digest
from spendbook_skills.ledger.records import Row, StoredRow
from spendbook_skills.ledger.tables import AppendOnly, BookHead, Entry, Journaled, Record, Remainder
from spendbook_skills.schemas.orgs import DEFAULT_ORG

SYSTEM = "system"
"""This actor is named for what time itself does, such as expiry."""
OPERATOR = "operator"
"""This actor is named for commands that work on the database directly."""
FORMAT = 2
"""New entries have this format. Each format's entries must hash as they did when written."""

_encode = Encoder().encode


class EntryDraft(Struct, frozen=True):
    """A draft says who did what. The journal adds the time and the hashes."""

    operation: str
    actor: str
    org_id: str
    record_id: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    input_hash: str | None = None


def entry_for(head: BookHead, now: int, draft: EntryDraft, written: Iterable[Record]) -> Entry:
    covered: dict[str, Any] = {}
    for record in written:
        if isinstance(record, AppendOnly):
            covered.setdefault(record.table_name, []).append(record)
        elif isinstance(record, Journaled):
            covered.setdefault(record.table_name, {})[record.id] = record
    covers: dict[str, Any] = {}
    for table, rows in covered.items():
        is_batch = isinstance(rows, list)
        covers[table] = batch_hash(rows) if is_batch else {id: row_hash(rows[id]) for id in rows}
    entry = Entry(
        book=head.book,
        sequence=head.entries + 1,
        at=now,
        org_id=draft.org_id,
        operation=draft.operation,
        actor=draft.actor,
        record_id=draft.record_id,
        details=draft.details,
        covers=covers,
        input_hash=draft.input_hash or digest(draft.details),
        parent_hash=head.last_hash,
        format=FORMAT,
    )
    stored: Any = entry.stored()
    entry.hash = stored.hash = _hash_of(stored)  # Nobody else has the entry yet.
    return entry


def batch_hash(batch: Iterable[AppendOnly]) -> str:
    return _hash_of([record.stored() for record in batch])


def row_hash(record: Journaled) -> str:
    return _hash_of(record.stored())


def _hash_of(stored: StoredRow | list[StoredRow]) -> str:
    """Give the `digest` of rows, without first making a `Row` of each."""
    return sha256(_encode(stored)).hexdigest()


def entry_hash(entry: Row) -> str:
    """Formats 1 and 2 both hash every field, so the format itself cannot be changed unseen."""
    return digest(entry | {"hash": ""})


def stored_hash_at(connection: Connection, book: str, sequence: int) -> str | None:
    """Of archived entries, only those that have a remainder still have their hash here."""
    for table in (Entry.table, Remainder.table):
        if found := connection.scalar(select(table.c.hash).filter_by(book=book, sequence=sequence)):
            return str(found)
    return None


def ledger_id(connection: Connection) -> str | None:
    """The first entry's hash tells this ledger from any other, and all its replicas share it."""
    return stored_hash_at(connection, DEFAULT_ORG, 1)
