"""A subject says who spent on what, and amounts say how much."""

from operator import attrgetter
from typing import Any

from spendbook_skills.schemas.base import Input, Output, counted
from spendbook_skills.schemas.fields import Capability, Count, Name
from spendbook_skills.schemas.money import Dollars, Usd, format_usd
from spendbook_skills.schemas.orgs import OrgFilter, OrgId


class _SubjectNames(Input):
    agent_id: Name | None = None
    """A key that is bound to an agent always means that agent."""
    goal_id: Name | None = None
    task_id: Name | None = None
    """Per-task limits count by this, else by `trace_id`."""
    trace_id: Name | None = None
    operation: Name | None = None
    provider: Name | None = None
    model: Name | None = None
    billing_account: Name | None = None


class Subject(_SubjectNames):
    org_id: OrgId | None = None
    """Defaults to the key's org."""
    capability: Capability | None = None
    """Such as `&reason.plan`."""


class SubjectFilter(_SubjectNames):
    org_id: OrgFilter | None = None
    """This org and those inside it. Defaults to the key's org; `*` is all that the key sees."""
    capability: Name | None = None
    """Exact, or a family such as `&reason.*`."""


class SpendFilter(SubjectFilter):
    exact_org: bool = False
    """Leave out the orgs inside `org_id`, as a report's row for that org does."""


SUBJECT_FIELDS = ("org_id", "capability", *_SubjectNames.model_fields)
_subject_in = attrgetter(*SUBJECT_FIELDS)


def subject_of(source: object) -> dict[str, Any]:
    return dict(zip(SUBJECT_FIELDS, _subject_in(source), strict=True))


def in_family(pattern: str, capability: str | None) -> bool:
    """`&reason.*` holds `&reason` and all its subtypes; any other pattern is exact."""
    if capability and pattern.endswith("*"):
        return capability == pattern.removesuffix(".*") or capability.startswith(pattern[:-1])
    return capability == pattern


class SubjectView(Output):
    org_id: str
    agent_id: str | None = None
    goal_id: str | None = None
    task_id: str | None = None
    trace_id: str | None = None
    capability: str | None = None
    operation: str | None = None
    provider: str | None = None
    model: str | None = None
    billing_account: str | None = None


class AmountFields(Input):
    cost_usd: Usd | None = None
    """US dollars, as a number or a decimal string."""
    tokens: Count | None = None
    compute_ms: Count | None = None


class AmountsView(Output):
    cost_usd: Dollars | None = None
    tokens: int | None = None
    compute_ms: int | None = None

    def describe(self) -> str:
        parts = (
            self.cost_usd is not None and f"${format_usd(self.cost_usd)}",
            self.tokens is not None and counted(self.tokens, "token"),
            self.compute_ms is not None and f"{self.compute_ms:,} ms of compute",
        )
        return " and ".join(part for part in parts if part) or "no stated amount"
