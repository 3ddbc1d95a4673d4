"""Seeded synthetic fleets of agents, with incidents planted in them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any, NamedTuple

from spendbook_skills.schemas.periods import DAY, HOUR, SECOND

START = 1_772_323_200_000  # 1 March 2026, a Sunday.
DAYS_IN_MONTH = 31
TEMPERS = ("office", "steady", "bursty", "sparse", "batch")
KINDS = ("cost_spike", "error_rate_jump", "runaway_loop", "new_sequence", "undeclared_capability")

_RECALL, _PLAN = ("&memory.graph", "recall"), ("&reason.plan", "plan")
_JUDGE, _STORE = ("&reason.argument", "judge"), ("&memory.graph", "store")
_EMBED = ("&memory.vector", "embed")
_ROUTES = {
    (_RECALL, _PLAN): 60,
    (_PLAN,): 20,
    (_RECALL, _PLAN, _JUDGE, _STORE): 15,
    (_RECALL, _PLAN, _PLAN, _JUDGE): 4,
    (_RECALL, _JUDGE): 1,  # Rare and harmless: to report it is a false finding.
}
Step = tuple[str, str]


class Incident(NamedTuple):
    kind: str
    agent_id: str
    since: int
    until: int


@dataclass
class Agent:
    id: str
    temper: str
    first_day: int
    days: int
    random: Random
    events: list[dict[str, Any]] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)

    def __post_init__(self) -> None:
        draw = self.random
        self.peak_traces = draw.uniform(0.3, 0.8) if self.temper == "sparse" else draw.uniform(3, 8)
        self.peak_hour = draw.randrange(24)
        self.call_cost = 10 ** draw.uniform(-2.3, -0.7)
        self.call_spread = draw.uniform(0.4, 1.0)
        self.error_rate = draw.uniform(0.002, 0.05)
        self.batch_size = draw.randint(30, 90)
        self._traces = count()
        for day in range(self.first_day, self.days):
            self._live(day)
        usual_day = sum(e["cost_usd_estimated"] for e in self.events) / (self.days - self.first_day)
        self.cap = round(usual_day * (DAYS_IN_MONTH - self.first_day) * draw.uniform(1.3, 2.5), 2)

    def _rate(self, at: int) -> float:
        """Traces in an hour, by the daily and weekly rhythm."""
        daylight = (1 + math.cos((at // HOUR - self.peak_hour) * math.tau / 24)) / 2
        if self.temper == "steady":
            return self.peak_traces * (0.3 + 0.3 * daylight)
        is_weekend = (at - START) // DAY % 7 in (0, 6)
        return self.peak_traces * (0.05 + 0.95 * daylight**2) * (0.35 if is_weekend else 1)

    def _live(self, day: int) -> None:
        draw, mood = self.random, self.random.lognormvariate(0, 0.2)
        for at in range(START + day * DAY, START + (day + 1) * DAY, HOUR):
            burst = draw.lognormvariate(0, 0.7 if self.temper == "bursty" else 0.25)
            self._work(at, HOUR, self._rate(at) * mood * burst)
            if self.temper == "batch" and at // HOUR % 24 == (self.peak_hour + 12) % 24:
                self._trace(at, [_EMBED] * round(self.batch_size * draw.uniform(0.7, 1.3)))

    def _work(self, since: int, length: int, rate: float, error_rate: float | None = None) -> None:
        at = float(since)
        while (at := at + self.random.expovariate(rate) * HOUR) < since + length:
            [route] = self.random.choices(list(_ROUTES), list(_ROUTES.values()))
            self._trace(int(at), list(route), error_rate)

    def _trace(self, at: int, steps: list[Step], error_rate: float | None = None) -> int:
        draw, trace_id = self.random, f"{self.id}-{next(self._traces)}"
        for capability, operation in steps:
            at += draw.randint(1, 8) * SECOND
            cost = self.call_cost * draw.lognormvariate(0, self.call_spread)
            self.events.append(
                {
                    "trace_id": trace_id,
                    "agent_id": self.id,
                    "capability": capability,
                    "operation": operation,
                    "timestamp_ms": at,
                    "cost_usd_estimated": round(cost, 6),
                    "status": "error" if draw.random() < (error_rate or self.error_rate) else "ok",
                }
            )
        return at

    def plant(self, kind: str, day: int) -> None:
        """In the busier half of the agent's day, at a size that is drawn at random."""
        draw = self.random
        hour = (self.peak_hour + draw.uniform(-6, 6)) % 24
        since = START + day * DAY + int(hour * HOUR)
        length = int(draw.uniform(1, 3) * HOUR)
        until = since + length
        weekday_rate = self.peak_traces * 0.6
        if kind == "cost_spike":  # Twice the calls, and dearer ones.
            self._work(since, length, max(2, weekday_rate))
            times = math.exp(draw.uniform(math.log(6), math.log(40)))
            self._scale(since, until, times / 2)
        elif kind == "error_rate_jump":  # An outage, and the retries that it brings.
            share = draw.uniform(0.35, 0.95)
            for event in self._between(since, until):
                event["status"] = "error" if draw.random() < share else "ok"
            self._work(since, length, max(3, weekday_rate), share)
        elif kind == "runaway_loop":
            repeats = round(math.exp(draw.uniform(math.log(50), math.log(400))))
            until = self._trace(since, [_RECALL, *[_PLAN] * repeats])
        elif kind == "new_sequence":
            until = self._trace(since, draw.choice([[_STORE, _RECALL], [_PLAN, _STORE, _JUDGE]]))
        else:
            until = self._trace(since, [_PLAN, ("&body.shell", "execute")])
        self.incidents.append(Incident(kind, self.id, since, until + 1))

    def plant_burn(self) -> None:
        """From three days before the end, a pace that would end the month 20-100% over the cap."""
        since, until = START + (self.days - 3) * DAY, START + self.days * DAY
        before, during = (
            sum(event["cost_usd_estimated"] for event in self._between(*span))
            for span in ((START, since), (since, until))
        )
        daily = (self.cap * self.random.uniform(1.2, 2) - before) / (DAYS_IN_MONTH - self.days + 3)
        self._scale(since, until, 3 * daily / during if during else 1)
        self.incidents.append(Incident("burn_rate", self.id, since, until))

    def _between(self, since: int, until: int) -> Iterator[dict[str, Any]]:
        return (event for event in self.events if since <= event["timestamp_ms"] < until)

    def _scale(self, since: int, until: int, times: float) -> None:
        for event in self._between(since, until):
            event["cost_usd_estimated"] = round(event["cost_usd_estimated"] * times, 6)


def fleet(seed: int, size: int, days: int) -> list[Agent]:
    """A quarter of the agents join late. Half have two incidents, and some burn their budget."""
    draw, agents = Random(seed), []
    kinds = (KINDS[n % len(KINDS)] for n in count(seed))
    for number in range(size):
        first_day = draw.randrange(1, days - 1) if draw.random() < 0.25 else 0
        temper = TEMPERS[number % len(TEMPERS)]
        agent = Agent(f"{temper}-{number}", temper, first_day, days, Random(draw.random()))
        fate, open_days = draw.random(), range(first_day + 4, days - 1, 2)
        if fate < 0.5 and len(open_days) >= 2:
            for day in draw.sample(open_days, 2):
                agent.plant(next(kinds), day)
        elif fate < 0.7 and len(open_days) >= 2:
            agent.plant_burn()
        agents.append(agent)
    return agents
