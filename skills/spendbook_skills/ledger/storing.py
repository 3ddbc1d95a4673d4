"""Rows go straight to the driver, as SQLAlchemy would spend longer on each than the database."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import orjson
from msgspec.structs import astuple
from sqlalchemy import Connection, Table

from spendbook_skills.ledger.records import StoredRow, as_rows


class Batch(NamedTuple):
    table: Table
    rows: Sequence[StoredRow]
    replaces: bool = False
    """If this is false, a row whose key is taken fails the transaction."""


def store(connection: Connection, batches: Sequence[Batch]) -> None:
    if connection.dialect.name == "sqlite":
        for batch in batches:
            _store_in_sqlite(connection, *batch)
    else:
        # All rows go in one statement, so that the book's lock is held for one round trip.
        inserts = (_for_postgresql(batch.table, batch.replaces) for batch in batches)
        steps = ", ".join(f"step_{number} AS ({one})" for number, one in enumerate(inserts))
        documents = tuple(orjson.dumps(as_rows(one.rows), _as_bytea).decode() for one in batches)
        connection.exec_driver_sql(f"WITH {steps} SELECT 1", documents)


def _store_in_sqlite(
    connection: Connection, table: Table, rows: Sequence[StoredRow], replaces: bool
) -> None:
    # Most columns of most rows are null, and the driver is slow to bind a null.
    columns = list(zip(*map(astuple, rows), strict=True))
    used = [one[0] is not None or one.count(None) < len(rows) for one in columns]
    names = tuple(compress(rows[0].__struct_fields__, used))
    values = list(zip(*compress(columns, used), strict=True))
    connection.exec_driver_sql(_for_sqlite(table, names, replaces), values)


def _as_bytea(value: bytes) -> str:
    return f"\\x{value.hex()}"


@lru_cache(maxsize=1024)
def _for_sqlite(table: Table, names: tuple[str, ...], replaces: bool) -> str:
    values = f"VALUES ({', '.join('?' * len(names))})"
    return f'INSERT INTO "{table.name}" ({_listed(names)}) {values} {_on_conflict(table, replaces)}'


@lru_cache(maxsize=1024)
def _for_postgresql(table: Table, replaces: bool) -> str:
    rows = f'SELECT * FROM json_populate_recordset(NULL::"{table.name}", %s)'
    return f'INSERT INTO "{table.name}" {rows} {_on_conflict(table, replaces)}'


def _on_conflict(table: Table, replaces: bool) -> str:
    if not replaces:
        return ""
    key = _listed(column.name for column in table.primary_key)
    changes = (f'"{c.name}" = excluded."{c.name}"' for c in table.columns if not c.primary_key)
    return f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(changes)}"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
