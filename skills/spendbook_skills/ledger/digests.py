"""Stored data depends on the exact bytes of these hashes and ids, so they never change."""

import re
import secrets
import uuid
from decimal import Decimal
from functools import lru_cache
from hashlib import sha256
from typing import Any

import orjson


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, tuple):
        return list(value)
    raise TypeError


def canonical(value: Any) -> bytes:
    """For text and integers these are RFC 8785's bytes. Nothing lasting hashes a float."""
    return orjson.dumps(value, _plain, orjson.OPT_SORT_KEYS)


def digest(value: Any) -> str:
    return sha256(canonical(value)).hexdigest()


def derived_id(*parts: object) -> str:
    """The same parts give the same id, so that a primary key enforces their uniqueness."""
    return sha256(canonical(parts)).hexdigest()[:32]


shared_id = lru_cache(maxsize=4096)(derived_id)
"""This caches the ids of parts that many records have in common, such as a trace."""


def new_id(prefix: str, now: int) -> str:
    """An id cannot be guessed, and ids are ordered by time so that indexes grow at one end."""
    return f"{prefix}_{now:011x}{secrets.token_hex(11)}"


def time_of(id: str) -> int | None:
    """Read the time in an id that `new_id` made."""
    made = re.fullmatch("[a-z]+_([0-9a-f]{11})[0-9a-f]{22}", id)
    return int(made[1], 16) if made else None


def new_uuid7(now: int) -> str:
    version_and_variant = 0x7 << 76 | 0x2 << 62
    random = secrets.randbits(12) << 64 | secrets.randbits(62)
    return str(uuid.UUID(int=now << 80 | version_and_variant | random))
