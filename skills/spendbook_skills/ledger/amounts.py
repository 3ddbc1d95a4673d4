"""The ledger counts amounts in three units: cost, tokens and compute time."""

import sys
from functools import cache
from typing import Any, NamedTuple, Self


class Amounts(NamedTuple):
    cost: int = 0
    """The cost is in billionths of a US dollar."""
    tokens: int = 0
    compute_ms: int = 0

    def plus(self, other: Self) -> "Amounts":
        return Amounts(self[0] + other[0], self[1] + other[1], self[2] + other[2])

    def minus(self, other: Self) -> "Amounts":
        return Amounts(self[0] - other[0], self[1] - other[1], self[2] - other[2])

    def at_least(self, other: Self) -> "Amounts":
        return Amounts(max(self[0], other[0]), max(self[1], other[1]), max(self[2], other[2]))

    def exceeds(self, other: Self) -> bool:
        """Say whether this is greater in any unit."""
        return self[0] > other[0] or self[1] > other[1] or self[2] > other[2]


class Stated(NamedTuple):
    """Any of these amounts may be left out, which is not the same as zero."""

    cost: int | None = None
    tokens: int | None = None
    compute_ms: int | None = None

    def or_zero(self) -> Amounts:
        return Amounts(self.cost or 0, self.tokens or 0, self.compute_ms or 0)

    def or_else(self, other: Self) -> "Stated":
        return Stated(*[b if a is None else a for a, b in zip(self, other, strict=True)])


NOTHING = Amounts()
COST, TOKENS, COMPUTE = UNITS = range(3)
RESERVATIONS = len(UNITS)
"""A limit may also count reservations. That is no amount, so nothing holds or spends it."""
UNIT_NAMES = ("cost_usd", "tokens", "compute_ms")


def columns(prefix: str, amounts: Amounts | Stated) -> dict[str, Any]:
    cost, tokens, compute_ms = _column_names(prefix)
    return {cost: amounts[0], tokens: amounts[1], compute_ms: amounts[2]}


@cache
def _column_names(prefix: str) -> tuple[str, ...]:
    return tuple(sys.intern(prefix + name) for name in Amounts._fields)
