"""Hours that cost far more than that time of day does."""

from collections.abc import Iterator
from math import hypot, pow
from statistics import median
from typing import NamedTuple

from spendbook_skills.cost_tracking.anomalies.history import (
    LULL_MAX,
    History,
    Hour,
    Sign,
    incidents,
    quantile,
)
from spendbook_skills.schemas.money import to_dollars
from spendbook_skills.schemas.periods import DAY, HOUR
from spendbook_skills.schemas.policies import format_amount

TIMES_USUAL_MIN = 4
EXCESS_MIN = 10_000_000  # One cent.
HOURS_KNOWN_MIN = 6
SPREADS_MIN = 3.0
"""How far above its usual cost an hour must be, in units of the agent's own noise."""
SHARE_TO_JOIN = 0.5
"""Of that. Neighbouring hours that reach this much are weighed together."""
DOUBT_DAYS = 4
"""With this much history, noise is taken to be twice what was seen; with less, up to:"""
DOUBT_MAX = 8
ROOT = 1 / 3


class Rise(NamedTuple):
    hour: Hour
    usual: int
    strength: float
    """1 is a spike by itself."""


def cost_spikes(history: History, since: int) -> Iterator[Sign]:
    rises = filter(None, (_risen(history, hour) for hour in history.since(since - LULL_MAX)))
    for run in incidents(rises, lambda rise: rise.hour.at):
        hours = [rise.hour for rise in run]
        if hours[-1].at < since or hypot(*(rise.strength for rise in run)) < 1:
            continue
        observed = to_dollars(sum(hour.cost for hour in hours))
        expected = to_dollars(sum(rise.usual for rise in run))
        yield Sign(
            "cost_spike",
            hours[0].at,
            hours[-1].at + HOUR,
            f"spent {format_amount(observed)}, {observed / expected:,.0f} times "
            f"its usual {format_amount(expected)}",
            {"observed": observed, "expected": expected, "events": sum(h.events for h in hours)},
        )


def _risen(history: History, hour: Hour) -> Rise | None:
    if hour.cost < EXCESS_MIN or not history.is_settled(hour.at):
        return None
    alike = [one.cost for one in history.same_time_of_day(hour.at) if one.cost > 0]
    if len(alike) > 3 and hour.cost < TIMES_USUAL_MIN * quantile(alike, 0.25):
        return None  # Most hours end here, without a pass over the whole baseline.
    known = [one for one in history.baseline(hour.at) if one.cost > 0]
    if len(known) < HOURS_KNOWN_MIN:
        return None
    rhythm = _rhythm(known)
    # By its own hour too, or a nightly job would be judged by the quiet around it.
    own = [one.cost for one in known if _time_of_day(one) == _time_of_day(hour)]
    usual = max(rhythm[_time_of_day(hour)], int(median(own or [0])))
    if hour.cost < max(TIMES_USUAL_MIN * usual, usual + EXCESS_MIN):
        return None
    spread = quantile((_rise(one.cost, rhythm[_time_of_day(one)]) for one in known), 0.9)
    doubt = min(DOUBT_MAX, 1 + (DOUBT_DAYS * DAY / (hour.at - known[0].at)) ** 2)
    strength = _rise(hour.cost, usual) / max(1, doubt * SPREADS_MIN * spread)
    return Rise(hour, usual, strength) if strength >= SHARE_TO_JOIN else None


def _time_of_day(hour: Hour) -> int:
    return hour.at % DAY // HOUR


def _rhythm(known: list[Hour]) -> list[int]:
    """The usual cost at each time of day, when there is any."""
    costs: list[list[int]] = [[] for _ in range(24)]
    for hour in known:
        costs[_time_of_day(hour)].append(hour.cost)
    overall = [hour.cost for hour in known]
    rhythm = []
    for time, own in enumerate(costs):
        near = [*costs[time - 1], *own, *costs[(time + 1) % 24]]
        rhythm.append(int(median(near if len(near) >= 3 else overall)))
    return rhythm


def _rise(cost: int, usual: int) -> float:
    """In roots, where busy hours and quiet ones are about equally noisy."""
    return pow(cost, ROOT) - pow(usual, ROOT)
