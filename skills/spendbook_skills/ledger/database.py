"""Connections and transactions. What differs between SQLite and PostgreSQL is settled here."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Dialect,
    Table,
    bindparam,
    cast,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, OperationalError

from spendbook_skills.ledger.digests import canonical
from spendbook_skills.ledger.records import JsonText, Record
from spendbook_skills.ledger.tables import Head

WRITERS_ON_POSTGRESQL = 8
READERS = 8

# A frozen replica loses its lock after 10 s, before anyone who waits for that lock gives up.
# A commit is never less durable than the server's own setting, and never asynchronous.
_POSTGRESQL_WRITE_SETTINGS = """
SELECT set_config('idle_in_transaction_session_timeout', '10s', true),
       set_config('lock_timeout', '15s', true),
       set_config('synchronous_commit',
                  replace(current_setting('synchronous_commit'), 'off', 'on'), true)
"""
# A server that vanishes without a word is given up after 30 s, where TCP would wait for hours.
_POSTGRESQL_PATIENCE = {
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_POSTGRESQL_IS_READ_ONLY = """
SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean
"""
_LOCK_BOOK = select(Head.table).where(Head.table.c.book == bindparam("book")).with_for_update()


class DatabaseRefused(Exception):
    """This database cannot be used; the message says why."""


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        address = make_url(url)
        self.is_sqlite = address.drivername == "sqlite"
        self.writers = 1 if self.is_sqlite else WRITERS_ON_POSTGRESQL
        pool = {"pool_size": self.writers + READERS, "hide_parameters": True}
        if self.is_sqlite:
            self.engine = create_engine(address, connect_args={"timeout": 15}, **pool)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            patience = {k: v for k, v in _POSTGRESQL_PATIENCE.items() if k not in address.query}
            # No prepared statements, so that a pooler in transaction mode works.
            options = {"prepare_threshold": None, **patience}
            self.engine = create_engine(
                address, connect_args=options, isolation_level="READ COMMITTED", **pool
            )

    @classmethod
    def sqlite(cls, path: Path) -> "Database":
        return cls(URL.create("sqlite", database=str(path.resolve())).render_as_string())

    @classmethod
    def postgresql(cls, url: str, flag: str = "--database") -> "Database":
        expected = f"{flag} takes a URL such as postgresql://user:password@host/spendbook"
        try:
            address = make_url(url)
        except (ArgumentError, ValueError):
            raise DatabaseRefused(expected) from None
        if address.get_backend_name() not in ("postgresql", "postgres"):
            raise DatabaseRefused(expected)
        if "@" in (address.host or ""):  # Errors name the host, which here is half a password.
            raise DatabaseRefused(f"{flag}: write each @ in the password as %40")
        address = address.set(drivername="postgresql+psycopg")
        return cls(address.render_as_string(hide_password=False))

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            opening = "BEGIN IMMEDIATE" if self.is_sqlite else _POSTGRESQL_WRITE_SETTINGS
            connection.exec_driver_sql(opening)
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, which waits for no writer and holds none up."""
        with self.engine.connect() as connection:
            snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else snapshot)
            yield connection

    def take_alone(self) -> bool:
        """Shut all others out of a SQLite file until `close`. False if any has it open, even idle.

        The lock is one connection's, so the transactions that follow must not overlap.
        """
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
            connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
            try:
                connection.exec_driver_sql("BEGIN EXCLUSIVE")
            except OperationalError as error:
                if "locked" in str(error.orig):
                    return False
                raise
        return True

    def close(self) -> None:
        self.engine.dispose()


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # Transactions begin where we say, not where sqlite3 guesses.
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS a plain fsync stops at the drive's cache.
    connection.execute("PRAGMA fullfsync = ON")


def is_read_only(connection: Connection) -> bool:
    """As a standby is, which a replica can be left with after a failover."""
    if connection.dialect.name == "sqlite":
        return False
    return bool(connection.exec_driver_sql(_POSTGRESQL_IS_READ_ONLY).scalar())


def lock_book(connection: Connection, book: str) -> Head:
    row = connection.execute(_LOCK_BOOK, {"book": book}).first()
    if row is None:
        create = _insert(connection.dialect.name, Head.table).on_conflict_do_nothing()
        connection.execute(create, vars(Head(book=book)))
        row = connection.execute(_LOCK_BOOK, {"book": book}).one()
    return Head(**row._mapping)


def insert_rows(
    connection: Connection, records: Sequence[Record], *, replace: bool = False
) -> None:
    """Straight to the driver: SQLAlchemy would spend longer on each row than the database does."""
    table = records[0].table
    statement, values_of, json_places = _bulk_insert(connection.dialect, table, replace)
    rows = []
    for record in records:
        row = list(values_of(vars(record)))
        for place in json_places:
            if row[place] is not None:
                row[place] = canonical(row[place])
        rows.append(tuple(row))
    connection.exec_driver_sql(statement, rows)


def _insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


@lru_cache(maxsize=256)
def _bulk_insert(
    dialect: Dialect, table: Table, replace: bool
) -> tuple[str, Callable[[dict[str, Any]], tuple[Any, ...]], list[int]]:
    insert = _insert(dialect.name, table)
    if replace:
        changes = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
        insert = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
    positional = type(dialect)(paramstyle="qmark" if dialect.name == "sqlite" else "format")  # type: ignore[call-arg]
    names = table.columns.keys()
    compiled = insert.compile(dialect=positional, column_keys=names)
    json_places = [n for n, column in enumerate(table.columns) if isinstance(column.type, JsonText)]
    return str(compiled), itemgetter(*names), json_places


def json_member(
    connection: Connection, column: ColumnElement[Any], name: str
) -> ColumnElement[Any]:
    """The text under one key of a JSON column. The key is a value, never part of a path."""
    if connection.dialect.name == "postgresql":
        return func.json_extract_path_text(cast(column, postgresql.JSON), name)
    members = func.json_each(column).table_valued("key", "value")
    return select(members.c.value).where(members.c.key == name).scalar_subquery()
