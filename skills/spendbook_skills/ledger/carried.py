"""One hash covers a book's `Carried` rows, and a change to some of them reads none of the others.

It is MuHash: the product of the rows' own hashes, modulo a prime of 3,072 bits.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from sqlalchemy import Connection

from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.chunks import in_chunks
from spendbook_skills.ledger.database import delete_among
from spendbook_skills.ledger.digests import canonical
from spendbook_skills.ledger.records import RECORDS
from spendbook_skills.ledger.storing import Batch, store
from spendbook_skills.ledger.tables import Carried

HASH_OF_NO_ROWS = "1"
_PRIME = 2**3072 - 1_103_717
_KINDS = [kind for kind in RECORDS.values() if issubclass(kind, Carried)]


def stored_hash(book: Book) -> str:
    chunks = chain.from_iterable(in_chunks(book, kind, by="id") for kind in _KINDS)
    return f"{_product(chain.from_iterable(chunks)):x}"


class CarriedChanges:
    """Changes are worked out on a snapshot, so that the writer has only to store them."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._after: defaultdict[type[Carried], dict[str, Carried | None]] = defaultdict(dict)
        self._before: list[Carried] = []

    @property
    def is_empty(self) -> bool:
        return not self._after

    def put(self, row: Carried) -> None:
        """Each row may be put or dropped once."""
        self._change(type(row), row.id, row)

    def drop(self, kind: type[Carried], id: str) -> None:
        self._change(kind, id, None)

    def hash_after(self, before: str) -> str:
        added = (row for rows in self._after.values() for row in rows.values() if row)
        undone = pow(_product(self._before), -1, _PRIME)
        return f"{int(before, 16) * _product(added) * undone % _PRIME:x}"

    def store(self, connection: Connection) -> None:
        batches = []
        for kind, rows in self._after.items():
            delete_among(connection, kind.table.c.id, [id for id in rows if rows[id] is None])
            if kept := [row.stored() for row in rows.values() if row]:
                batches.append(Batch(kind.table, kept, replaces=True))
        if batches:
            store(connection, batches)

    def _change(self, kind: type[Carried], id: str, after: Carried | None) -> None:
        before = self._book.get(kind, id)
        if before != after and (before is None or before.book == self._book.name):
            self._after[kind][id] = after
            self._before += [before] if before else []


def _product(rows: Iterable[Carried]) -> int:
    product = 1
    for row in rows:
        hashed = hashlib.shake_256(canonical([row.table_name, row.row()])).digest(384)
        product = product * int.from_bytes(hashed) % _PRIME
    return product
