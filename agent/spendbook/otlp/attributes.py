"""Read a span's attributes on demand, so that prompts and replies are never even copied."""

import json
from collections.abc import Iterable, Set
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from spendbook_skills.schemas.fields import as_name

_SCALARS = ("string_value", "int_value", "double_value", "bool_value")


class Attributes:
    def __init__(self, pairs: Iterable[KeyValue], beneath: "Attributes | None" = None) -> None:
        """These win over any with the same keys `beneath` them."""
        own = {pair.key: pair.value for pair in pairs}
        self._values: dict[str, AnyValue] = beneath._values | own if beneath else own

    def has_any(self, keys: Set[str]) -> bool:
        return not self._values.keys().isdisjoint(keys)

    def first(self, *keys: str) -> Any:
        """Return the value of the first of these keys that has a single value."""
        for stored in filter(None, map(self._values.get, keys)):
            kind = stored.WhichOneof("value")
            if kind in _SCALARS and (value := getattr(stored, kind)) != "":
                return value
        return None

    def name(self, *keys: str) -> str | None:
        if self._values.keys().isdisjoint(keys) or (value := self.first(*keys)) is None:
            return None
        return as_name(str(value))

    def document(self, key: str) -> dict[str, Any]:
        """Read an attribute that holds a JSON object as text."""
        if key not in self._values:
            return {}
        try:
            document = json.loads(self.first(key) or "{}")
        except (ValueError, TypeError, RecursionError):
            return {}
        return document if isinstance(document, dict) else {}

    def texts(self, key: str) -> list[str]:
        """Read an attribute that holds a list of texts."""
        items = self._values[key].array_value.values if key in self._values else ()
        return [one.string_value for one in items]

    def starting(self, prefixes: tuple[str, ...]) -> list[tuple[str, Any]]:
        return [(key, self.first(key)) for key in self._values if key.startswith(prefixes)]

    def under(self, prefix: str) -> dict[str, str]:
        return {
            key.removeprefix(prefix): name
            for key in self._values
            if key.startswith(prefix) and (name := self.name(key))
        }


def member(document: dict[str, Any], *path: str) -> dict[str, Any]:
    """Follow a path to an object inside a document, which is empty if there is none."""
    for name in path:
        document = inner if isinstance(inner := document.get(name), dict) else {}
    return document
