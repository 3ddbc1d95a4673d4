"""Orgs form a tree by name: `acme/lab` lies inside `acme`, and `acme` is their book."""

from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

DEFAULT_ORG = "default"
EVERY = "*"


def book_of(org_id: str) -> str:
    return org_id.partition("/")[0]


def contains(outer: str, inner: str) -> bool:
    return outer in (inner, EVERY) or inner.startswith(f"{outer}/")


@lru_cache(maxsize=4096)
def ancestry(org_id: str) -> tuple[str, ...]:
    """List an org and those that contain it, outermost first."""
    names = org_id.split("/")
    return tuple("/".join(names[: depth + 1]) for depth in range(len(names)))


@lru_cache(maxsize=4096)
def _well_formed(org_id: str) -> str:
    names = org_id.split("/")
    if EVERY in org_id or not org_id.isprintable() or any(n != n.strip() or not n for n in names):
        raise ValueError("an org is names joined by '/', such as acme/lab, without '*' or padding")
    return org_id


def _well_formed_or_every(org_id: str) -> str:
    return org_id if org_id == EVERY else _well_formed(org_id)


OrgId = Annotated[str, StringConstraints(max_length=128), AfterValidator(_well_formed)]
OrgFilter = Annotated[str, StringConstraints(max_length=128), AfterValidator(_well_formed_or_every)]
