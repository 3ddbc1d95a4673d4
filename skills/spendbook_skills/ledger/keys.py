"""Bearer keys. Only their hashes are stored."""

import math
import secrets
import time
from functools import partial
from typing import Self, cast

from pydantic import model_validator
from sqlalchemy import select

from spendbook_skills.ledger.book import Book, find, load
from spendbook_skills.ledger.digests import digest
from spendbook_skills.ledger.journal import Note
from spendbook_skills.ledger.ledger import Ledger, Snapshot
from spendbook_skills.ledger.queries import in_org
from spendbook_skills.ledger.tables import Key
from spendbook_skills.ledger.writer import ALONE, Job
from spendbook_skills.schemas.access import Caller, Role
from spendbook_skills.schemas.base import Input, field_error
from spendbook_skills.schemas.errors import not_found
from spendbook_skills.schemas.fields import Name
from spendbook_skills.schemas.orgs import DEFAULT_ORG, EVERY, OrgFilter, book_of, contains

TRUSTED_FOR_SECONDS = 2
"""How long a replica goes on accepting a key that was revoked."""

_keys = Key.table


class Grant(Input):
    role: Role
    org_id: OrgFilter
    agent_id: Name | None = None
    operator_id: Name | None = None
    label: Name | None = None

    @model_validator(mode="after")
    def _bindings_fit_the_role(self) -> Self:
        if self.agent_id and self.role != "agent":
            raise field_error("agent_id", "only a key with the role agent is bound to an agent")
        if self.agent_id == EVERY:
            raise field_error("agent_id", "leave it out for a key that may act as any agent")
        if bool(self.operator_id) != (self.role == "peer"):
            raise field_error("operator_id", "a peer's key, and no other, is bound to an operator")
        return self


def new_secret() -> str:
    return f"sb_{secrets.token_urlsafe(32)}"


def _home(org_id: str) -> str:
    return DEFAULT_ORG if org_id == EVERY else org_id


def _add(book: Book, grant: Grant, secret: str, actor: str) -> Key:
    key = Key(
        id=f"key_{secrets.token_hex(8)}",
        book=book.name,
        secret_hash=digest(secret),
        created_at=book.now,
        **grant.model_dump(),
    )
    book.put(key)
    details = grant.model_dump(exclude_none=True)
    book.seal(Note("create_key", actor, _home(key.org_id), key.id, details))
    return key


async def create_key(ledger: Ledger, grant: Grant, actor: str) -> tuple[Key, str]:
    """The key's record and its secret, which cannot be had again."""
    secret = new_secret()
    job = Job(partial(_add, grant=grant, secret=secret, actor=actor))
    return await ledger.write(book_of(_home(grant.org_id)), job), secret


async def install_admin_key(ledger: Ledger, secret: str, actor: str, *, only_first: bool) -> bool:
    """Make a secret an admin key of all orgs, unless it was revoked. Says whether it is one."""

    def install(book: Book) -> bool:
        query = select(_keys).where(_keys.c.org_id == EVERY, _keys.c.role == "admin")
        admins = book.select(Key, query)
        known = book.select(Key, select(_keys).where(_keys.c.secret_hash == digest(secret)))
        if known:
            return known[0] in admins and known[0].revoked_at is None
        if admins and only_first:
            return False
        _add(book, Grant(role="admin", org_id=EVERY, label="first admin"), secret, actor)
        return True

    return await ledger.write(DEFAULT_ORG, Job(install, weight=ALONE))


async def revoke_key(ledger: Ledger, key_id: str, actor: str, within: str = EVERY) -> Key:
    found = await ledger.read(lambda snapshot: find(snapshot.connection, Key, key_id))
    if found is None or not contains(within, found.org_id):
        raise not_found("key_id", f"there is no key {key_id!r}")

    def revoke(book: Book) -> Key:
        key = book.require(Key, key_id)
        if key.revoked_at is None:
            book.put(key := key.but(revoked_at=book.now))
            book.seal(Note("revoke_key", actor, _home(key.org_id), key.id))
        return key

    return await ledger.write(found.book, Job(revoke))


def list_keys(snapshot: Snapshot, within: str = EVERY) -> list[Key]:
    query = select(_keys).where(in_org(_keys, within)).order_by(_keys.c.created_at, _keys.c.entry)
    return [key for key in load(snapshot.connection, Key, query) if contains(within, key.org_id)]


class Keyring:
    """Tells who holds a secret."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._recent: dict[str, tuple[Caller, float]] = {}

    def lend(self, caller: Caller) -> str:
        """A secret for this process's own use. It is stored nowhere."""
        secret = new_secret()
        self._recent[digest(secret)] = caller, math.inf
        return secret

    async def identify(self, secret: str) -> Caller | None:
        secret_hash, now = digest(secret), time.monotonic()
        if (recent := self._recent.get(secret_hash)) and now < recent[1]:
            return recent[0]
        query = select(_keys).where(
            _keys.c.secret_hash == secret_hash, _keys.c.revoked_at.is_(None)
        )
        for key in await self._ledger.read(lambda snapshot: load(snapshot.connection, Key, query)):
            caller = Caller(key.id, cast(Role, key.role), key.org_id, key.agent_id, key.operator_id)
            self._recent[secret_hash] = caller, now + TRUSTED_FOR_SECONDS
            return caller
        self._recent.pop(secret_hash, None)
        return None
