"""This module opens connections and transactions, and hides how SQLite and PostgreSQL differ."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Engine,
    Table,
    Text,
    any_,
    bindparam,
    cast,
    create_engine,
    event,
    func,
    make_url,
    select,
    type_coerce,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, OperationalError

from spendbook_skills.ledger.records import JsonText
from spendbook_skills.ledger.revisions import STORED_REVISION, require_own
from spendbook_skills.ledger.tables import BookHead

WRITERS_ON_POSTGRESQL = 8
READERS = 8
QUICK_READERS = 2
_WRITER_CACHE_KIB = 32_000

# A frozen replica loses its lock after 10 s, before anyone who waits for that lock gives up.
# A commit is never less durable than the server's own setting, and never asynchronous.
_POSTGRESQL_WRITE_SETTINGS = """
SELECT set_config('idle_in_transaction_session_timeout', '10s', true),
       set_config('lock_timeout', '15s', true),
       set_config('synchronous_commit',
                  replace(current_setting('synchronous_commit'), 'off', 'on'), true)
"""
# A server that vanishes without a word is given up after 30 s, where TCP would wait for hours.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_POSTGRESQL_IS_READ_ONLY = """
SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean
"""
# A migration waits for those who hold a book's lock, and keeps others from one until it commits.
# So the schema that comes with the lock is the one that the transaction writes into.
_LOCK_BOOK = (
    select(STORED_REVISION.scalar_subquery(), BookHead.table)
    .where(BookHead.table.c.book == bindparam("book"))
    .with_for_update()
)


class DatabaseRefused(Exception):
    """This database cannot be used; the message says why."""


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        address = make_url(url)
        self.is_sqlite = address.drivername == "sqlite"
        self.writers = 1 if self.is_sqlite else WRITERS_ON_POSTGRESQL
        self.engine = _engine(address, 1)
        """This serves the statements that cannot run in a transaction, such as `VACUUM`."""
        self._reads = _engine(address, READERS + QUICK_READERS, query_only=True)
        # SQLite drops a connection's page cache when another one writes, so writers keep theirs.
        self._writes = _engine(address, self.writers, cache_kib=_WRITER_CACHE_KIB)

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
        with self._writes.begin() as connection:
            opening = "BEGIN IMMEDIATE" if self.is_sqlite else _POSTGRESQL_WRITE_SETTINGS
            connection.exec_driver_sql(opening)
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open one snapshot, which cannot write, waits for no writer and holds none up."""
        with self._reads.connect() as connection:
            snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else snapshot)
            yield connection

    def take_alone(self) -> bool:
        """Lock a SQLite file until `close`. Return False if anyone has it open, even idle.

        The lock is one connection's, so the transactions that follow must not overlap.
        """
        self.close()
        self._reads = self._writes = self.engine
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

    def copy_to(self, file: Path) -> None:
        """Copy one moment of a SQLite database, without holding up a writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(file.resolve()),))

    def close(self) -> None:
        for engine in (self.engine, self._reads, self._writes):
            engine.dispose()


def without_credentials(url: str) -> str:
    """Reduce a PostgreSQL URL to its host, port and name, as its query can hold a password too."""
    address = make_url(url)
    where = {key: address.query[key] for key in ("host", "port", "dbname") if key in address.query}
    return str(
        URL.create("postgresql", None, None, address.host, address.port, address.database, where)
    )


def _engine(
    address: URL, connections: int, *, cache_kib: int = 2000, query_only: bool = False
) -> Engine:
    pool = {"pool_size": connections, "pool_use_lifo": True, "hide_parameters": True}
    if address.drivername == "sqlite":
        engine = create_engine(
            address, connect_args={"timeout": 15, "cached_statements": 512}, **pool
        )
        event.listen(engine, "connect", partial(_configure_sqlite, cache_kib, query_only))
        return engine
    timeouts = {k: v for k, v in _POSTGRESQL_TIMEOUTS.items() if k not in address.query}
    from psycopg import ClientCursor  # It is imported late, so that SQLite starts without it.

    # Each statement goes as one message, and none is prepared. So a pooler in transaction mode
    # works, and PostgreSQL's idle timeout also ends a replica that froze while it was sending.
    options = {"cursor_factory": ClientCursor, "prepare_threshold": None, **timeouts}
    return create_engine(address, connect_args=options, isolation_level="READ COMMITTED", **pool)


def _configure_sqlite(
    cache_kib: int, query_only: bool, connection: sqlite3.Connection, _: object
) -> None:
    connection.isolation_level = None  # Transactions begin where we say, not where sqlite3 guesses.
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS a plain fsync stops at the drive's cache.
    connection.execute("PRAGMA fullfsync = ON")
    connection.execute(f"PRAGMA cache_size = -{cache_kib}")
    # This is four times the default, so a page that many commits touch is copied back less often.
    connection.execute("PRAGMA wal_autocheckpoint = 4000")
    connection.execute("PRAGMA journal_size_limit = 67108864")  # A long read makes the log grow.
    connection.execute(f"PRAGMA query_only = {query_only:d}")


def is_read_only(connection: Connection) -> bool:
    """Say whether the server refuses writes. After a failover, a replica may reach a standby."""
    if connection.dialect.name == "sqlite":
        return False
    return bool(connection.exec_driver_sql(_POSTGRESQL_IS_READ_ONLY).scalar())


def lock_book(connection: Connection, book: str) -> BookHead:
    """Every write begins here, and raises Superseded in a schema that is not this release's."""
    row = connection.execute(_LOCK_BOOK, {"book": book}).first()
    if row is None:
        require_own(connection.scalar(STORED_REVISION))
        dialect: Any = sqlite if connection.dialect.name == "sqlite" else postgresql
        create = dialect.insert(BookHead.table).on_conflict_do_nothing()
        connection.execute(create, vars(BookHead(book=book)))
        row = connection.execute(_LOCK_BOOK, {"book": book}).one()
    require_own(row[0])
    return BookHead(**dict(zip(BookHead.fields, row[1:], strict=True)))


def as_stored(table: Table) -> list[ColumnElement[Any]]:
    """List a table's columns with JSON as its stored text, which the journal's hashes rest on."""
    return [type_coerce(c, Text) if isinstance(c.type, JsonText) else c for c in table.columns]


def is_among(
    dialect: str, column: ColumnElement[Any], parameter: str, values: Sequence[object] = ()
) -> ColumnElement[bool]:
    """Match a list of any length as one parameter, so that the statement is always the same."""
    if dialect == "postgresql":
        item = BigInteger if isinstance(column.type, BigInteger) else Text
        return column == any_(bindparam(parameter, values, postgresql.ARRAY(item)))
    items = func.json_each(bindparam(parameter, values, JsonText)).table_valued("value")
    return column.in_(select(items.c.value))


def delete_among(
    connection: Connection,
    column: Column[Any],
    values: Sequence[object],
    *within: ColumnElement[bool],
) -> None:
    if values:
        named = is_among(connection.dialect.name, column, "values", values)
        connection.execute(column.table.delete().where(named, *within))


def json_member(
    connection: Connection, column: ColumnElement[Any], name: str
) -> ColumnElement[Any]:
    """Select the text under one key of a JSON column. The key is a value, never part of a path."""
    if connection.dialect.name == "postgresql":
        return func.json_extract_path_text(cast(column, postgresql.JSON), name)
    members = func.json_each(column).table_valued("key", "value")
    return select(members.c.value).where(members.c.key == name).scalar_subquery()


def leading_names(
    connection: Connection, path: ColumnElement[str], count: int
) -> ColumnElement[str]:
    """Cut a path such as `acme/lab/x` to its first few names."""
    names: list[ColumnElement[str]]
    if connection.dialect.name == "postgresql":
        names = [func.nullif(func.split_part(path, "/", n + 1), "") for n in range(count)]
    else:  # SQLite cannot split text, but it can read a JSON array.
        array = "[" + func.replace(func.json_quote(path), "/", '","', type_=Text) + "]"
        names = [func.json_extract(array, f"$[{n}]") for n in range(count)]
    first, *rest = (type_coerce(name, Text) for name in names)
    return reduce(add, (func.coalesce("/" + name, "", type_=Text) for name in rest), first)
