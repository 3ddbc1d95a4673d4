"""Decide whether a request fits, from the status of each limit that applies to it."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import compress
from typing import Any, Literal

from msgspec import Struct

from spendbook_skills.accounting.balances.counters import counter_at, is_counted, used_of
from spendbook_skills.accounting.balances.postings import lineage_of
from spendbook_skills.accounting.balances.room import has_room
from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.accounting.policies.rules import Limit, Rule
from spendbook_skills.accounting.policies.scopes import CounterKey, Series
from spendbook_skills.accounting.policies.uncounted import uncounted_before
from spendbook_skills.accounting.reservations.prohibitions import prohibition
from spendbook_skills.ledger.amounts import COST, RESERVATIONS, UNIT_NAMES, UNITS
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Counter, Reservation
from spendbook_skills.schemas.money import format_nanos
from spendbook_skills.schemas.periods import format_time
from spendbook_skills.schemas.policies import RUN_CAP, LimitView
from spendbook_skills.schemas.selectors import is_pattern
from spendbook_skills.schemas.states import State

LimitFigures = dict[str, Any]
"""A task stores the fields of a `LimitView` like this, with amounts and times as integers."""

_AMOUNTS = ("max", "spent", "held", "requested", "remaining", "top_up")


class LimitStatus(Struct):
    """This is how much of one limit is used, and how much one request asks of it."""

    org_id: str
    name: str
    unit: int
    max: int
    spent: int
    held: int
    requested: int | None
    rule: Rule | None = None
    """There is no rule when the limit is an ancestor's hold or a run's cap."""
    key: CounterKey | None = None
    resets_at: int | None = None
    unpriced_events: int = 0
    top_up: int = 0
    id: str = ""
    """The id names one limit of one policy on one counter, or the cap of one run."""
    series: Series | None = None
    is_soft: bool = False
    """A request of any size fits while something is left."""
    uncounted_before: int | None = None

    @property
    def fits(self) -> bool:
        if self.max == 0 and self.rule and is_pattern(self.rule.terms.model):
            return False  # This forbids those models, even the ones that are free.
        if self.requested is None or (self.is_soft and self.requested):
            return self.spent + self.held < self.max
        return self.requested == 0 or self.spent + self.held + self.requested <= self.max

    @property
    def enforced(self) -> bool:
        return self.rule is None or self.rule.terms.mode == "enforce"

    @property
    def can_be_waived(self) -> bool:
        """A person may let a request pass a cap, but no approval widens a parent's hold."""
        return self.rule is not None or self.name == RUN_CAP

    @property
    def waiver_id(self) -> str:
        """An approval lifts the cap of one period, but no person answers within the minute."""
        if self.key and self.series and self.series.per == "minute":
            return self.id.replace(self.key.id, self.key._replace(window_start=0).id)
        return self.id

    @property
    def blocks(self) -> bool:
        return not self.fits and self.enforced

    @property
    def status(self) -> Literal["ok", "approaching", "exceeded"]:
        if not self.fits:
            return "exceeded"
        wanted = self.spent + self.held + (self.requested or 0)
        near = self.rule is not None and reaches(wanted, self.rule.terms.warn_at_percent, self.max)
        return "approaching" if near else "ok"

    def describe(self) -> str:
        return self.view().describe()

    def view(self, *, granted: bool = False) -> LimitView:
        return LimitView.model_validate(limit_data(self.figures(granted=granted)))

    def figures(self, *, granted: bool = False) -> LimitFigures:
        taken = self.requested or 0 if granted else 0
        is_count = self.unit == RESERVATIONS  # A reservation is never given back, so it is spent.
        figures: LimitFigures = {
            "org_id": self.org_id,
            "limit": self.name,
            "is_cost": self.unit == COST,
            "max": self.max,
            "spent": self.spent + taken if is_count else self.spent,
            "held": 0 if is_count else self.held + taken,
            "requested": self.requested,
            "status": self.status,
        }
        if self.rule and self.key:
            policy, key = self.rule.policy, self.key
            details = {
                "policy": policy.name,
                "policy_version": policy.version,
                "resets_at": self.resets_at,
                "mode": not self.enforced and "observe",
                "agent_id": key.agent_id,
                "task_id": key.task_id,
                "scope": key.scope and dict(key.scope),
                "top_up": self.top_up,
                "uncounted_before": self.uncounted_before,
                "locked_by": policy.locked_by,
                "unpriced_events": self.unit == COST and self.unpriced_events,
            }
            figures.update(compress(details.items(), details.values()))
        return figures


def limit_data(figures: LimitFigures) -> dict[str, Any]:
    """Give a `LimitView` as JSON has it."""
    most, spent, held = figures["max"], figures["spent"], figures["held"]
    fields = {"policy": None, "policy_version": None, **figures, "remaining": most - spent - held}
    for name in _AMOUNTS if fields.pop("is_cost") else ():
        if (amount := fields.get(name)) is not None:
            fields[name] = format_nanos(amount)
    fields["percent_used"] = round(100 * (spent + held) / most, 2) if most else 100.0
    fields["resets_at"] = format_time(resets_at) if (resets_at := fields.get("resets_at")) else None
    if before := fields.get("uncounted_before"):
        fields["uncounted_before"] = format_time(before)
    return fields


def reaches(amount: int, percent: float, whole: int) -> bool:
    numerator, denominator = _ratio(percent)
    return amount * 100 * denominator >= numerator * whole


def threshold_reached(rule: Rule, amount: int, whole: int) -> float | None:
    """Give the highest of a policy's warning thresholds that an amount reaches."""
    if not reaches(amount, rule.first_threshold, whole):
        return None
    return next((one for one in rule.terms.thresholds if reaches(amount, one, whole)), None)


@lru_cache(maxsize=1024)
def _ratio(percent: float) -> tuple[int, int]:
    return Decimal(str(percent)).as_integer_ratio()


def status_of(
    book: Book, rule: Rule, limit: Limit, key: CounterKey, requested: int | None = None
) -> LimitStatus:
    counter = counter_at(book, limit.series, key)
    id = rule.limit_id(limit, key)
    top_up = rule.top_up(id, book.now)
    spent, held = used_of(counter, limit.unit)
    return LimitStatus(
        rule.policy.org_id,
        limit.name,
        limit.unit,
        limit.max + top_up,
        spent,
        held,
        requested,
        rule,
        key,
        limit.series.resets_at(key),
        counter.unpriced_events,
        top_up,
        id,
        limit.series,
        uncounted_before=uncounted_before(book, limit.series, key),
    )


def limit_statuses(book: Book, request: Reservation) -> list[LimitStatus]:
    """List the limits that a request must fit.

    In each unit, these are the nearest live hold above it and the limits that this hold does not
    cover. Beneath a $10 hold, a $3 request must fit what is left of the $10. It is not checked
    again against the daily cap, which already counts the $10.

    A run spends nothing itself, so no limit applies to it.
    """
    if request.run:
        return []
    lineage = lineage_of(book, request)
    holder_depths = [holder_depth(lineage, unit) for unit in UNITS]
    applying = [
        (rule, limit, key)
        for rule, limit, key, depth in rules_of(book).limits_of(lineage)
        if depth > max(holder_depths) or not _is_covered(lineage, holder_depths, limit, key, depth)
    ]
    book.want(Counter, [key.id for _, _, key in applying])
    asked = (*request.reserved, int(is_counted(request)))
    holds = [
        _within_hold(lineage[depth], unit, asked[unit])
        for unit, depth in enumerate(holder_depths)
        if depth >= 0
    ]
    return [
        *holds,
        *_within_runs(lineage[holder_depths[COST] + 1 : -1], request.reserved_cost),
        *(status_of(book, rule, limit, key, asked[limit.unit]) for rule, limit, key in applying),
    ]


def _is_covered(
    lineage: list[Reservation], holder_depths: list[int], limit: Limit, key: CounterKey, depth: int
) -> bool:
    """Say whether this counter already has a hold that the request draws on."""
    if limit.unit == RESERVATIONS or depth > (held_at := holder_depths[limit.unit]):
        return False
    series = limit.series
    return not series.is_rate or series.window_at(lineage[held_at].at).start == key.window_start


def obstacle(book: Book, asked: Reservation, limits: Sequence[LimitStatus]) -> str | None:
    """Give the first reason why a request cannot be held, or None if it can."""
    lineage = lineage_of(book, asked)
    if not _is_open(lineage[:-1]):
        return "parent_not_held"
    if cause := prohibition(book, asked):
        return cause.reason
    for limit in limits:
        if limit.blocks:
            return "limit_exceeded" if limit.can_be_waived else "parent_exceeded"
    return None if has_room(book, lineage) else "org_full"


def _is_open(ancestors: list[Reservation]) -> bool:
    """Say whether the parent takes new children. A run does so only while what it draws on does.

    A run that expired still takes them, because its machine may only have slept.
    """
    for ancestor in reversed(ancestors):
        if not ancestor.run:
            return ancestor.state == State.HELD
        if ancestor.state not in (State.HELD, State.EXPIRED):
            return False
    return True


def holder_depth(lineage: list[Reservation], unit: int) -> int:
    """Find the depth of the nearest ancestor that holds this unit, or -1 if none does."""
    holding = (
        depth
        for depth, ancestor in enumerate(lineage[:-1])
        if ancestor.state == State.HELD and ancestor.reserved[unit] is not None
    )
    return max(holding, default=-1)


def _within_runs(ancestors: list[Reservation], requested: int | None) -> Iterator[LimitStatus]:
    for one in ancestors:
        if one.run and (cap := one.run["cap"]) is not None:
            figures = cap, one.beneath_cost, one.nested_cost, requested
            yield LimitStatus(
                one.org_id, RUN_CAP, COST, *figures, id=one.id, is_soft=one.run["soft"]
            )


def _within_hold(holder: Reservation, unit: int, requested: int | None) -> LimitStatus:
    return LimitStatus(
        holder.org_id,
        f"parent_{UNIT_NAMES[unit]}",
        unit,
        holder.reserved.or_zero()[unit],
        holder.beneath[unit],
        holder.nested[unit],
        requested,
    )
