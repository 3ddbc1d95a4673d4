"""Hours in which far more of an agent's operations failed than chance explains."""

from collections.abc import Iterator
from math import log

from spendbook_skills.cost_tracking.anomalies.history import (
    History,
    Hour,
    Sign,
    incidents,
    quantile,
)
from spendbook_skills.schemas.periods import HOUR

ERRORS_MIN = 3
EVENTS_KNOWN_MIN = 15
TIMES_USUAL_MIN = 3
RISE_MIN = 0.1
SURPRISE_MIN = 9
"""Chance alone gives such an hour at most once in e to this power: 8,000."""


def error_rate_jumps(history: History, since: int) -> Iterator[Sign]:
    jumped = [
        (hour, usual)
        for hour in history.since(since)
        if (usual := _exceeded(history, hour)) is not None
    ]
    for run in incidents(jumped, lambda pair: pair[0].at):
        errors, events = sum(h.errors for h, _ in run), sum(h.events for h, _ in run)
        expected = sum(usual * hour.events for hour, usual in run)
        yield Sign(
            "error_rate_jump",
            run[0][0].at,
            run[-1][0].at + HOUR,
            f"failed {errors:,} of {events:,} operations ({errors / events:.0%}); "
            f"its usual rate is {expected / events:.1%}",
            {"observed": errors, "expected": round(expected, 2), "events": events},
        )


def _exceeded(history: History, hour: Hour) -> float | None:
    """The usual error rate, if this hour's is far above it."""
    if hour.errors < max(ERRORS_MIN, RISE_MIN * hour.events) or not history.is_settled(hour.at):
        return None
    known = history.baseline(hour.at)
    errors, events = sum(one.errors for one in known), sum(one.events for one in known)
    if events < EVENTS_KNOWN_MIN:
        return None
    alike = [one.errors / one.events for one in history.same_time_of_day(hour.at) if one.events]
    usual = max(errors / events, quantile(alike or [0], 0.5))
    rate = hour.errors / hour.events
    if rate < max(TIMES_USUAL_MIN * usual, usual + RISE_MIN):
        return None
    # One error more, as a short history without any does not show that there are none.
    chance = usual + 1 / (events + 1)
    surprising = rate > chance and hour.events * _divergence(rate, chance) >= SURPRISE_MIN
    return usual if surprising else None


def _divergence(rate: float, usual: float) -> float:
    """The exponent, for each trial, of Chernoff's bound on a binomial tail."""
    return sum(p * log(p / q) for p, q in ((rate, usual), (1 - rate, 1 - usual)) if p)
