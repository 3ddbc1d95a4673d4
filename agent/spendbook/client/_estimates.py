"""The most that a model call is likely to use, from its request alone."""

import re
from collections.abc import Iterator
from math import ceil
from typing import Any

_BYTES_PER_TOKEN = 3
"""English has about four, and most other scripts and code no fewer than three."""
_TOKENS_PER_ATTACHMENT = 2000
_ATTACHMENT_BYTES_PER_TOKEN = 200
_ATTACHMENT_NAMES = {"image_url", "file_id", "file_url", "source"}
_BASE64 = re.compile(r"(data:[\w/+.-]+;base64,)?[A-Za-z0-9+/=]{1000}")
_OUTPUT_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens")


def estimate(body: dict[str, Any], output_tokens_assumed: int) -> dict[str, int]:
    """A `Usage`. Nothing is taken to be read from a cache, since that is the cheaper case."""
    limit = next((body[name] for name in _OUTPUT_LIMITS if _is_count(body.get(name))), None)
    choices = body["n"] if _is_count(body.get("n")) else 1
    input = ceil(_tokens_in(body))
    usage = {
        "input_tokens": input,
        "output_tokens": (output_tokens_assumed if limit is None else limit) * choices,
    }
    if marks := list(_cache_marks(body)):
        is_long = any(mark.get("ttl") == "1h" for mark in marks)
        usage |= {"cache_write_tokens": input, "cache_write_1h_tokens": input * is_long}
    return usage


def _is_count(value: object) -> bool:
    return type(value) is int and value >= 0


def _tokens_in(value: Any) -> float:
    match value:
        case dict():
            attachments = len(value.keys() & _ATTACHMENT_NAMES)
            members = sum(_tokens_in(name) + _tokens_in(item) for name, item in value.items())
            return attachments * _TOKENS_PER_ATTACHMENT + members
        case list():
            return sum(map(_tokens_in, value))
        case str():
            is_encoded = _BASE64.match(value) and " " not in value
            size = len(value.encode(errors="replace"))
            return size / (_ATTACHMENT_BYTES_PER_TOKEN if is_encoded else _BYTES_PER_TOKEN)
    return 1


def _cache_marks(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if isinstance(mark := value.get("cache_control"), dict):
            yield mark
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _cache_marks(item)
