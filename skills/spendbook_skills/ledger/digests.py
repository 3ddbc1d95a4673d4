"""Hashes and ids. Stored data depends on these exact bytes, so they never change."""

import hashlib
import json
import secrets
import uuid
from typing import Any

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def derived_id(*parts: object) -> str:
    """The same id for the same parts, so that a primary key enforces their uniqueness."""
    return digest(parts)[:32]


def new_id(prefix: str, now: int) -> str:
    """Unguessable, and ordered by time so that indexes grow at one end."""
    return f"{prefix}_{now:011x}{secrets.token_hex(11)}"


def new_uuid7(now: int) -> str:
    version_and_variant = 0x7 << 76 | 0x2 << 62
    random = secrets.randbits(12) << 64 | secrets.randbits(62)
    return str(uuid.UUID(int=now << 80 | version_and_variant | random))
