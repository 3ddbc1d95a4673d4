"""The kinds of stored record, and how a record class becomes a table."""

import json
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self, TypeVar

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    Dialect,
    Index,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.schema import SchemaItem
from sqlmodel import Field, SQLModel

from spendbook_skills.ledger.digests import canonical

METADATA = MetaData()
_set = object.__setattr__

# Byte order on both databases, so that pages and ties sort alike.
TEXT = Text().with_variant(Text(collation="C"), "postgresql")


class JsonText(TypeDecorator[Any]):
    """JSON kept as text: PostgreSQL's JSONB rewrites numbers, which would break their hashes."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else canonical(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def _column(sql_type: Any, **options: Any) -> Any:
    return Field(sa_type=sql_type, **options)


Str = Annotated[str, _column(TEXT)]
OptionalStr = Annotated[str | None, _column(TEXT)]
Int = Annotated[int, _column(BigInteger)]
OptionalInt = Annotated[int | None, _column(BigInteger)]
Json = Annotated[Any, _column(JsonText, nullable=True)]
StrKey = Annotated[str, _column(TEXT, primary_key=True)]
IntKey = Annotated[int, _column(BigInteger, primary_key=True)]


class Record(SQLModel):
    """One row. Never changed in place, so that a failed request can be undone."""

    metadata = METADATA
    table: ClassVar[Table]

    # A write makes a dozen records, and SQLModel's own ways to do that cost several times these.
    def __new__(cls, **_: Any) -> Self:
        return object.__new__(cls)

    def __init__(self, **values: Any) -> None:
        self.__pydantic_validator__.validate_python(values, self_instance=self)

    def but(self, **changes: Any) -> Self:
        changed = object.__new__(type(self))
        _set(changed, "__dict__", self.__dict__ | changes)
        _set(changed, "__pydantic_fields_set__", self.__pydantic_fields_set__)
        _set(changed, "__pydantic_extra__", None)
        _set(changed, "__pydantic_private__", None)
        return changed

    def content(self) -> dict[str, Any]:
        """What the journal hashes. Without nulls, so that a later column changes no hash."""
        return {name: value for name, value in vars(self).items() if value is not None}


class Keyed(Record):
    """A row that is found by its id and belongs to one book."""

    id: StrKey
    book: Str


class Covered(Keyed):
    """A keyed row whose every version is hashed into the journal entry that wrote it."""

    entry: Int = 0


class Fact(Record):
    """A row that is written once, numbered within its book and hashed into the journal."""

    book: StrKey
    sequence: IntKey = 0
    entry: Int = 0


RECORDS: dict[str, type[Record]] = {}
RecordT = TypeVar("RecordT", bound=Record)


def stored_in(name: str, *extras: SchemaItem) -> Callable[[type[RecordT]], type[RecordT]]:
    """Declare a record's table.

    The record class itself stays a plain model: table models neither validate nor build quickly.
    """

    def declare(record: type[RecordT]) -> type[RecordT]:
        namespace = {
            "__module__": record.__module__,
            "__tablename__": name,
            "__table_args__": extras,
        }
        metaclass: Any = type(record)
        record.table = metaclass(
            f"{record.__name__}Table", (record,), namespace, table=True
        ).__table__
        RECORDS[name] = record
        return record

    return declare


def never_negative(name: str, *prefixes: str) -> CheckConstraint:
    units = ("cost", "tokens", "compute_ms")
    rule = " AND ".join(f"{prefix}{unit} >= 0" for prefix in prefixes for unit in units)
    return CheckConstraint(rule, name=f"{name}_never_negative")


def partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))
