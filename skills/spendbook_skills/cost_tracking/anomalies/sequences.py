"""One step after another, where an agent with settled ways had never done so."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from spendbook_skills.cost_tracking.anomalies.history import History, Sign, hour_of, incidents
from spendbook_skills.schemas.periods import HOUR

EVENTS_KNOWN_MIN = 20
EVENTS_PER_SQUARED_PAIR = 5
EVENTS_PER_SQUARED_PAIR_FOR_A_SHORTCUT = 60
PAIRS_SHOWN_MAX = 10


class Debut(NamedTuple):
    """The first time that an agent took these steps in a row."""

    at: int
    trace_id: str
    steps: list[str]

    @property
    def pair(self) -> tuple[str, str]:
        """The start of a trace is the empty step."""
        return self.steps[0] if self.steps[1:] else "", self.steps[-1]


def new_sequences(history: History, debuts: Iterable[Debut], since: int) -> Iterator[Sign]:
    remarkable = (debut for debut in _remarkable(history, debuts) if debut.at >= since)
    for run in incidents(remarkable, lambda debut: hour_of(debut.at)):
        first = run[0].steps
        did = f"ran {first[1]} after {first[0]}" if first[1:] else f"began a trace with {first[0]}"
        shown = [debut.steps for debut in run[:PAIRS_SHOWN_MAX]]
        yield Sign(
            "new_sequence",
            hour_of(run[0].at),
            hour_of(run[-1].at) + HOUR,
            f"{did} for the first time",
            {"observed": len(run), "expected": 0, "sequences": shown},
            list(dict.fromkeys(debut.trace_id for debut in run)),
        )


def _remarkable(history: History, debuts: Iterable[Debut]) -> Iterator[Debut]:
    """The more varied an agent's ways, the longer it takes to have seen them all."""
    followers: defaultdict[str, set[str]] = defaultdict(set)
    pairs = 0
    for at, within in groupby(sorted(debuts), lambda debut: hour_of(debut.at)):
        new, known = list(within), history.events_before(at)
        enough = max(EVENTS_KNOWN_MIN, EVENTS_PER_SQUARED_PAIR * pairs**2)
        if known >= enough and history.is_settled(at):
            # Leaving a step out is the commonest of harmless rarities.
            knows_shortcuts = known >= EVENTS_PER_SQUARED_PAIR_FOR_A_SHORTCUT * pairs**2
            yield from (one for one in new if knows_shortcuts or not _leads(followers, *one.pair))
        for before, step in (one.pair for one in new):
            followers[before].add(step)
        pairs += len(new)


def _leads(followers: defaultdict[str, set[str]], start: str, end: str) -> bool:
    reached: set[str] = set()
    edge = {start}
    while edge := {step for one in edge for step in followers[one]} - reached:
        reached |= edge
    return end in reached
