"""A commit or a lender's settlement may say where the evidence of its work is kept."""

from typing import TypedDict, cast

from pydantic import BaseModel


class Pointers(TypedDict, total=False):
    """A pointer that was never given is left out."""

    usage_pointer: str
    evidence_hash: str
    context_pointer: str


EVIDENCE_POINTERS = tuple(Pointers.__annotations__)


def pointers_in(message: BaseModel) -> Pointers:
    values = vars(message)
    given = {name: values[name] for name in EVIDENCE_POINTERS if values.get(name) is not None}
    return cast(Pointers, given)
