"""The ledger works on plain rows, whose classes are derived here from the SQLModel tables.

A write makes a dozen rows, and an instance of a table's model takes far longer to build than a
`msgspec` struct does.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast, dataclass_transform

import orjson
from msgspec import NODEFAULT, Struct, convert, defstruct, to_builtins
from msgspec.structs import asdict, astuple
from sqlalchemy import Dialect, MetaData, Table, Text, TypeDecorator
from sqlmodel import SQLModel

from spendbook_skills.ledger.digests import canonical

METADATA = MetaData()
RECORDS: dict[str, type["PlainRow"]] = {}
"""This maps each table's name to the class of its rows."""

StoredRow = Struct
"""A row is stored in this form, in which JSON is its text."""
Row = dict[str, Any]
"""A stored row is hashed in this form. Nulls are left out, so that a later column changes no
hash."""

as_rows = partial(to_builtins, builtin_types=(bytes,))
"""This turns a `StoredRow`, or a list of them, into the form of a `Row`."""
_values_of: Callable[[Any], tuple[Any, ...]] = astuple


class JsonText(TypeDecorator[Any]):
    """JSON is kept as text. PostgreSQL's JSONB rewrites numbers, which would break their hashes."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else canonical(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)


@dataclass_transform(kw_only_default=True)
class PlainRow:
    """A row is never changed in place, so that a failed request can be undone.

    It checks only its fields' names, as their values have been checked already.
    """

    orm: ClassVar[type[Self]]
    """This is the SQLModel class, for `select`."""
    table: ClassVar[Table]
    table_name: ClassVar[str]
    fields: ClassVar[dict[str, Any]]
    Stored: ClassVar[type[StoredRow]]
    _json_fields: ClassVar[list[str]] = []

    if TYPE_CHECKING:

        def __init_subclass__(cls, table: bool = False) -> None: ...
        def __init__(self, **values: Any) -> None:
            self._stored: StoredRow | None = None

        def but(self, **changes: Any) -> Self: ...
    else:
        __slots__ = ()
        _stored = None
        but = Struct.__replace__

    @classmethod
    def picked_from(cls, values: Mapping[Any, Any]) -> Self:
        return cls(**{name: values[name] for name in cls.fields if name in values})

    @classmethod
    def from_values(cls, names: tuple[str, ...], rows: Iterable[Sequence[Any]]) -> list[Self]:
        """Build records from rows that have the named columns, which are all of theirs."""
        in_order, list_of_kind = _layout(cast(type, cls), names)
        records: list[Self] = convert(list(map(in_order, rows)), list_of_kind)
        return records

    @classmethod
    def from_row(cls, row: Row) -> Self:
        """Build a record from columns with JSON as text. That text is what it is hashed by."""
        record = cls(**row)
        stored = cls.Stored(*_values_of(record))
        for name in cls._json_fields:
            if (text := row.get(name)) is not None:
                setattr(record, name, orjson.loads(text))
        record._stored = stored
        return record

    def stamp(self, entry: int, sequence: int | None = None) -> None:
        """Set the entry and sequence numbers. This is the one mutation that is allowed."""
        numbered: Any = self
        numbered.entry = entry
        if sequence is not None:
            numbered.sequence = sequence
        if self._stored is not None:
            self._stored = None

    def stored(self) -> StoredRow:
        if (stored := self._stored) is None:
            stored = self._stored = self.Stored(*_values_of(self))
            for name in self._json_fields:
                if (value := getattr(stored, name)) is not None:
                    setattr(stored, name, canonical(value).decode())
        return stored

    def row(self) -> Row:
        row: Row = as_rows(self.stored())
        return row

    def packed_row(self) -> StoredRow:
        """Give what goes to the database. A table may store its rows in a smaller form."""
        return self._stored or self.stored()

    def unpacked(self) -> Self:
        """Undo `packed_row` for a record that has just come from the database."""
        return self


@cache
def _layout(kind: Any, names: tuple[str, ...]) -> tuple[Callable[[Sequence[Any]], Any], Any]:
    return itemgetter(*map(names.index, kind.__struct_fields__)), list[kind]


_DERIVED: dict[type, type[PlainRow]] = {SQLModel: PlainRow}


def row_class(model: Any) -> type[PlainRow]:
    """Derive a plain class with a model's name, fields, defaults, properties and ancestry.

    A model that others extend only names a group of fields, and has no rows of its own.
    """
    if model in _DERIVED:
        return _DERIVED[model]
    fields, bases = model.model_fields, tuple(map(row_class, model.__bases__))
    others = {*fields, *dir(SQLModel)}
    own = {k: v for k, v in vars(model).items() if not (k in others or k.startswith(("__", "_sa")))}
    # Pickle looks for the class in the package that exports it.
    own |= {"orm": model, "fields": fields, "__module__": model.__module__.rpartition(".")[0]}
    if model.__subclasses__():
        return _DERIVED.setdefault(model, type(model.__name__, bases, own | {"__slots__": ()}))
    kind = _struct(model.__name__, fields, bases, own)
    if (table := getattr(model, "__table__", None)) is not None:
        kind.table, kind.table_name = table, str(table.name)
        RECORDS[kind.table_name] = kind
        kind._json_fields = [name for name in fields if isinstance(table.c[name].type, JsonText)]
        columns = [(name, Any, None) for name in sorted(fields)]
        options: dict[str, Any] = {"omit_defaults": True, "gc": False}
        kind.Stored = defstruct(f"Stored{model.__name__}", columns, **options)
    return _DERIVED.setdefault(model, kind)


def _struct(
    name: str, fields: dict[str, Any], bases: tuple[type, ...], own: dict[str, Any]
) -> type[PlainRow]:
    defaults = [
        (name, Any, NODEFAULT if field.is_required() else field.default)
        for name, field in sorted(fields.items())
    ]
    # The instance's dictionary only keeps `_stored`, so `vars` is given the fields instead.
    own = own | {"__dict__": property(asdict)}
    kind: Any = defstruct(
        name,
        defaults,
        bases=(*bases, Struct),
        namespace=own,
        kw_only=True,
        array_like=True,
        dict=True,
    )
    return cast(type[PlainRow], kind)
