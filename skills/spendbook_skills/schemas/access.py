"""This module defines callers, what they may see, and the operations that describe them."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

from spendbook_skills.schemas.base import Detailed, Output, Page, Paged, Ranged, Result, counted
from spendbook_skills.schemas.errors import forbidden
from spendbook_skills.schemas.fields import Name
from spendbook_skills.schemas.orgs import DEFAULT_ORG, EVERY, OrgFilter, book_of, contains
from spendbook_skills.schemas.periods import SECOND, to_datetime

Role = Literal["viewer", "agent", "approver", "peer", "admin"]

ON_BEHALF_OF_HEADER = "X-Spendbook-On-Behalf-Of"

_YEAR_9999 = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Caller:
    id: str
    role: Role
    org_id: str
    """This is `*` for a key that spans every org."""
    agent_id: str | None = None
    operator_id: str | None = None
    expires_at: float = math.inf
    """A key or token stops being accepted at this time, in seconds since 1970."""
    shares_ids_as: str | None = None
    """One subject's tokens share request ids whatever their roles, so no retry runs twice."""
    is_token: bool = False
    is_narrowed: bool = False
    """The key acts on behalf of another, whose role and bindings these are."""

    @property
    def id_space(self) -> str:
        return self.shares_ids_as or self.id

    @property
    def expiry(self) -> datetime | None:
        """A token may claim a later time than a datetime can hold, which is as good as never."""
        is_finite = self.expires_at < _YEAR_9999
        return to_datetime(round(self.expires_at * SECOND)) if is_finite else None

    @cached_property
    def spans_all(self) -> bool:
        return self.org_id == EVERY

    @cached_property
    def home(self) -> str:
        return DEFAULT_ORG if self.spans_all else self.org_id

    def sees(self, org_id: str) -> bool:
        return contains(self.org_id, org_id)

    def org(self, requested: str | None) -> str:
        """Return the org that a request means, or refuse one that the key cannot see."""
        if requested is None:
            return self.home
        if requested == EVERY:
            return self.org_id
        if not self.sees(requested):
            raise forbidden("org_id", f"this key is bound to {self.org_id}")
        return requested

    def agent(self, requested: str | None) -> str | None:
        """Return the agent that a request means, or refuse any but the one the key is bound to."""
        if self.agent_id and requested not in (None, self.agent_id):
            raise forbidden("agent_id", f"this key is bound to the agent {self.agent_id!r}")
        return self.agent_id or requested

    def require_whole_book(self, org_id: str) -> None:
        """Refuse a key of a sub-org, for changes that could free budget under a parent's cap."""
        if not self.sees(book_of(org_id)):
            raise forbidden("op", f"this needs an admin of all of {book_of(org_id)}")


class WhoamiResult(Result):
    key_id: str
    role: Role
    org_id: str
    """The org that a request means when it names none."""
    all_orgs: bool
    agent_id: str | None
    operator_id: str | None
    operations: list[str]
    expires_at: datetime | None = None
    """When the key or token stops working."""

    def summary(self) -> str:
        orgs = "all orgs" if self.all_orgs else self.org_id
        until = f" until {self.expires_at:%Y-%m-%d %H:%M} UTC" if self.expires_at else ""
        return f"You are {self.key_id}: {self.role} of {orgs}{until}."


class ListOrgsResult(Page):
    orgs: list[str]

    def summary(self) -> str:
        return f"Found {counted(len(self.orgs), 'org')}."


class JournalRequest(Ranged, Paged):
    org_id: OrgFilter | None = None
    """This org and those inside it. Defaults to the key's org; `*` is all that the key sees."""
    operation: Name | None = None
    """Such as `set_policy`, `create_key` or `expire`."""
    actor: Name | None = None
    """A key id, `system` or `operator`."""
    record_id: Name | None = None
    """A reservation, event, policy or key."""
    newest_first: bool = False


class EntryView(Output):
    """An [&] provenance record."""

    source: str
    provider: str
    operation: str
    timestamp: datetime
    input_hash: str
    output_hash: str
    parent_hash: str | None
    hash: str
    book: str
    sequence: int
    org_id: str
    actor: str
    record_id: str | None = None
    details: dict[str, Any]
    format: int = 1
    """The version of the entry's form. The first release wrote format 1."""


class JournalResult(Page, Detailed):
    entries: list[EntryView]

    def summary(self) -> str:
        return f"Found {counted(len(self.entries), 'entry', 'entries')}."
