"""A span's attributes, read on demand so that prompts and replies are never even copied."""

import json
from collections.abc import Iterable
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from spendbook_skills.schemas.fields import as_name

_SCALARS = ("string_value", "int_value", "double_value", "bool_value")


class Attributes:
    def __init__(self, *layers: Iterable[KeyValue]) -> None:
        """A later layer wins."""
        self._values = {pair.key: pair.value for layer in layers for pair in layer}

    def first(self, *keys: str) -> Any:
        """The first of these that has a single value."""
        for key in keys:
            if key in self._values and (value := _scalar(self._values[key])) not in (None, ""):
                return value
        return None

    def name(self, *keys: str) -> str | None:
        value = self.first(*keys)
        return None if value is None else as_name(str(value))

    def document(self, key: str) -> dict[str, Any]:
        """An attribute that holds a JSON object as text."""
        try:
            document = json.loads(self.first(key) or "{}")
        except (ValueError, TypeError, RecursionError):
            return {}
        return document if isinstance(document, dict) else {}

    def under(self, prefix: str) -> dict[str, str]:
        keys = (key for key in self._values if key.startswith(prefix))
        return {key.removeprefix(prefix): name for key in keys if (name := self.name(key))}


def _scalar(value: AnyValue) -> Any:
    kind = value.WhichOneof("value")
    return getattr(value, kind) if kind in _SCALARS else None
