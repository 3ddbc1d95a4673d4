"""Rows go straight to the driver, as SQLAlchemy would spend longer on each than the database."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import orjson
from msgspec.structs import astuple
from sqlalchemy import Connection, Table

from spendbook_skills.ledger.records import StoredRow, as_rows

_ROWS_PER_STEP = 8
_ROWS_PER_LONG_STEP = 64
_VALUES_PER_STEP_MAX = 999
"""SQLite before 3.32 binds no more than this."""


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
    # Binding takes half of the time, and most columns of most rows are null.
    names, count = rows[0].__struct_fields__, len(rows)
    columns = dict(zip(names, zip(*map(astuple, rows), strict=True), strict=True))
    used = {name: one for name, one in columns.items() if one[0] or one.count(None) < count}
    if replaces or count < 2 * _ROWS_PER_STEP:
        values = list(zip(*used.values(), strict=True))
        connection.exec_driver_sql(_for_sqlite(table, tuple(used), replaces), values)
    else:
        _insert_in_steps(connection, table, used, count)


def _insert_in_steps(
    connection: Connection, table: Table, columns: dict[str, tuple[object, ...]], count: int
) -> None:
    """Each step inserts several rows, and binds only once what all of the rows share."""
    shared = {name: one[0] for name, one in columns.items() if one.count(one[0]) == count}
    own = {name: one for name, one in columns.items() if name not in shared}
    most = _ROWS_PER_LONG_STEP if count > 4 * _ROWS_PER_LONG_STEP else _ROWS_PER_STEP
    rows = min(most, (_VALUES_PER_STEP_MAX - len(columns)) // len(own))
    width = len(own) * rows
    values = [*chain.from_iterable(zip(*own.values(), strict=True)), *[0] * width]
    steps = [
        (*shared.values(), *values[step * width : (step + 1) * width], count - first)
        for step, first in enumerate(range(0, count, rows))
    ]
    connection.exec_driver_sql(_in_steps(table, tuple(shared), tuple(own), rows), steps)


def _as_bytea(value: bytes) -> str:
    return f"\\x{value.hex()}"


@lru_cache(maxsize=1024)
def _for_sqlite(table: Table, names: tuple[str, ...], replaces: bool) -> str:
    values = f"VALUES ({', '.join('?' * len(names))})"
    return f'INSERT INTO "{table.name}" ({_listed(names)}) {values} {_on_conflict(table, replaces)}'


@lru_cache(maxsize=1024)
def _in_steps(table: Table, shared: tuple[str, ...], own: tuple[str, ...], count: int) -> str:
    """The limit cuts off the last step's padding.

    A fault ends the whole transaction, so `OR FAIL` spares SQLite a journal for each step.
    """
    rows = ", ".join([f"({', '.join('?' * len(own))})"] * count)
    values = f"SELECT {'?, ' * len(shared)}* FROM (VALUES {rows}) LIMIT ?"
    return f'INSERT OR FAIL INTO "{table.name}" ({_listed((*shared, *own))}) {values}'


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
