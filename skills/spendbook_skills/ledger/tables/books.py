"""These tables hold each book's head and journal, and say who may use it."""

from operator import attrgetter
from typing import Self

from msgspec.structs import replace
from sqlalchemy import Index

from spendbook_skills.ledger.amounts import Amounts
from spendbook_skills.ledger.packing import pack, unpack
from spendbook_skills.ledger.records import StoredRow
from spendbook_skills.ledger.revisions import REVISION
from spendbook_skills.ledger.tables.base import (
    Int,
    IntKey,
    Journaled,
    Json,
    Keyed,
    OptionalBytes,
    OptionalInt,
    OptionalStr,
    Record,
    Str,
    StrKey,
    partial_index,
)


class BookHead(Record, table=True):
    """The head holds a book's counts and totals. Its row is also the book's lock."""

    __tablename__ = "books"

    book: StrKey
    clock: Int = 0
    entries: Int = 0
    last_hash: OptionalStr = None
    facts: Int = 0
    """This counts the book's append-only rows, and so gives each its sequence number."""
    letters: Int = 0
    """This counts the outbox messages that the book has ever written."""
    next_deadline: OptionalInt = None
    """No reservation expires, and no loan stalls, before this."""
    billed_until: OptionalInt = None
    """No bill has been applied to a later day."""
    archived_before: OptionalInt = None
    """This is the book's horizon. Detail from before it may be archived."""
    counted_since: OptionalInt = None
    """No request is judged by a period that ended before this, so its counters are dropped."""
    rules_stamp: OptionalStr = None
    """This changes whenever a policy, pause, price or account does, so parsed ones can be kept."""
    cost: Int = 0
    tokens: Int = 0
    compute_ms: Int = 0
    revision: Str = REVISION
    """The book's balances were built for this schema.

    The column has no default in SQL, so every write of the first release fails on it.
    """
    rebuild: Json = None
    """While an upgrade rebuilds the book, this is its step and how far that has come."""

    @property
    def spent(self) -> Amounts:
        return Amounts(self.cost, self.tokens, self.compute_ms)


POLICY_OPERATIONS = ("set_policy", "delete_policy")
"""These entries are never packed, as a policy's history searches what they cover."""
_PACKED = ("details", "covers", "input_hash", "parent_hash")
_packed_in = attrgetter(*_PACKED)
_EMPTIED = dict.fromkeys(_PACKED) | {"input_hash": ""}


class Entry(Record, table=True):
    """From format 2 on, SQL cannot see `details`, `covers`, `input_hash` or `parent_hash`.

    They are stored in `packed`. An entry is hashed and handled with them unpacked.
    """

    __tablename__ = "journal"
    __table_args__ = (
        Index("journal_by_time", "book", "at", "sequence"),
        partial_index(
            "journal_of_policies",
            *("book", "operation", "at", "sequence"),
            where="operation = 'set_policy' OR operation = 'delete_policy'",
        ),
    )

    book: StrKey
    sequence: IntKey
    at: Int
    org_id: Str
    operation: Str
    actor: Str
    record_id: OptionalStr = None
    details: Json
    covers: Json
    """Each table has one hash over the rows appended to it, or a hash for each row that changed."""
    input_hash: Str
    parent_hash: OptionalStr = None
    hash: Str = ""
    format: OptionalInt = None
    """This says how the entry is hashed and stored. The first release's format 1 is null."""
    packed: OptionalBytes = None

    def packed_row(self) -> StoredRow:
        stored = self.stored()
        if not self.format or self.operation in POLICY_OPERATIONS:
            return stored
        packed = pack("\n".join([text or "" for text in _packed_in(stored)]), self.record_id)
        return replace(stored, **_EMPTIED, packed=packed)

    def unpacked(self) -> Self:
        if self.packed is None:
            return self
        try:
            texts = unpack(self.packed, self.record_id).split("\n")
            row = {name: text for name, text in zip(_PACKED, texts, strict=True) if text}
        except ValueError as error:
            raise ValueError(f"entry {self.sequence} cannot be unpacked: {error}") from None
        # A column that was filled in afterwards wins, so that the hash shows the edit.
        row |= {name: value for name, value in self.row().items() if value != "" or name not in row}
        return self.from_row(row | {"packed": None})


class Org(Keyed, table=True):
    __tablename__ = "orgs"


class Key(Journaled, table=True):
    __tablename__ = "keys"
    __table_args__ = (Index("keys_by_secret", "secret_hash", unique=True),)

    secret_hash: Str
    role: Str
    org_id: Str
    agent_id: OptionalStr = None
    operator_id: OptionalStr = None
    label: OptionalStr = None
    created_at: Int
    revoked_at: OptionalInt = None
    expires_at: OptionalInt = None


class Session(Keyed, table=True):
    """A signed-in browser has a row, and so does a sign-in link. The id is its token's hash."""

    __tablename__ = "sessions"

    kind: Str
    sealed: Str
    """This is the bearer key, encrypted with the token, which only the browser has."""
    expires_at: Int
