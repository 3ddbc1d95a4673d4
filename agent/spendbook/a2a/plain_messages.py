"""Read the usual `SendMessage` call straight from its JSON, which spares the SDK's parser.

Anything else, and anything that the SDK might refuse, is left to the SDK.
"""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert

from spendbook.a2a.checks import ID_CHARACTERS_MAX
from spendbook.a2a.messages import request_among
from spendbook_skills.schemas.errors import Refusal

_DEPTH_MAX = 16


class _Exact(Struct, forbid_unknown_fields=True, rename="camel"):
    pass


class _Part(_Exact):
    text: str | UnsetType = UNSET
    data: dict[str, Any] | UnsetType = UNSET


class _Message(_Exact):
    message_id: Annotated[str, Meta(min_length=1, max_length=ID_CHARACTERS_MAX)]
    role: Literal["ROLE_USER"]
    parts: tuple[_Part]


class _Configuration(_Exact):
    history_length: Literal[0] = 0


class _Params(_Exact):
    message: _Message
    configuration: _Configuration | UnsetType = UNSET


class _Call(_Exact):
    jsonrpc: Literal["2.0"]
    method: Literal["SendMessage"]
    id: str | int
    params: _Params


class PlainMessage(NamedTuple):
    call_id: str | int
    message_id: str
    request: dict[str, Any] | Refusal


class _Unusual(Exception):
    pass


def plain_message_in(document: Any) -> PlainMessage | None:
    try:
        call = convert(document, _Call)
        message = call.params.message
        request = _request_in(*message.parts) if message.message_id.isprintable() else None
    except (ValidationError, _Unusual):
        return None
    return None if request is None else PlainMessage(call.id, message.message_id, request)


def _request_in(part: _Part) -> dict[str, Any] | Refusal | None:
    if part.data is UNSET:
        return None if part.text is UNSET else request_among([], [part.text])
    return request_among([_as_in_a_data_part(part.data, 0)], []) if part.text is UNSET else None


def _as_in_a_data_part(value: Any, depth: int) -> Any:
    """A data part holds every number as a double, and `from_value` makes the whole ones ints."""
    kind = type(value)
    if kind is dict and depth < _DEPTH_MAX:
        return {
            name: item if type(item) is str else _as_in_a_data_part(item, depth + 1)
            for name, item in value.items()
        }
    if kind is list and depth < _DEPTH_MAX:
        return [_as_in_a_data_part(item, depth + 1) for item in value]
    if (kind is int or kind is float) and abs(value) < 2**53:
        return int(value) if value == int(value) else value
    if value is None or kind is str or kind is bool:
        return value
    raise _Unusual
