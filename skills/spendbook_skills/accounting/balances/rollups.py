"""Sum each agent's spend by quarter hour, which serves every time zone, and by hour, for speed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from spendbook_skills.ledger.amounts import NOTHING, Amounts
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import shared_id
from spendbook_skills.ledger.tables import (
    ALL_TIME,
    TALLIES,
    AnyRollup,
    Attributed,
    BreakdownRollup,
    HourlyRollup,
    OpeningBalance,
    Posting,
    Rollup,
    Tallied,
)
from spendbook_skills.schemas.periods import QUARTER_HOUR

TalliedT = TypeVar("TalliedT", bound=Tallied)

tallies_of = attrgetter(*TALLIES)


class Sum(NamedTuple):
    """These tallies are to be added to each of the roll-ups, which are given empty."""

    rollups: list[AnyRollup]
    tallies: tuple[int, ...]


def id_for(kind: type[AnyRollup], org_id: str, agent_id: str | None, at: int) -> str:
    # The time comes first, so that the index grows at one end.
    return f"{at:011x}-{kind.span:x}-{shared_id(org_id, agent_id)}"


@lru_cache(maxsize=4096)
def _empty_for(book: str, org_id: str, agent_id: str | None, quarter: int) -> list[AnyRollup]:
    """Give the roll-ups that spend belongs to: its quarter hour's, its hour's and its org's."""
    places: list[tuple[type[AnyRollup], str | None, int]] = [
        (Rollup, agent_id, quarter),
        (HourlyRollup, agent_id, quarter - quarter % HourlyRollup.span),
        (HourlyRollup, None, ALL_TIME),
    ]
    return [
        kind(id=id_for(kind, org_id, agent, at), book=book, org_id=org_id, agent_id=agent, at=at)
        for kind, agent, at in places
    ]


def sums_of(postings: Iterable[Posting | OpeningBalance]) -> list[Sum]:
    """Sum the postings by org, agent and quarter hour."""
    groups: defaultdict[Any, list[tuple[int, ...]]] = defaultdict(list)
    for one in postings:
        place = one.book, one.org_id, one.agent_id, one.at - one.at % QUARTER_HOUR
        groups[place].append(tallies_of(one))
    return [
        Sum(
            _empty_for(*place),
            rows[0] if len(rows) == 1 else tuple(map(sum, zip(*rows, strict=True))),
        )
        for place, rows in groups.items()
    ]


def of(postings: Iterable[Posting | OpeningBalance]) -> list[AnyRollup]:
    """Sum the postings by quarter hour, by hour and for all time."""
    return _merged((rollup, one.tallies) for one in sums_of(postings) for rollup in one.rollups)


def for_all_time(hours: Iterable[AnyRollup]) -> list[AnyRollup]:
    return _merged(
        (_empty_for(one.book, one.org_id, None, 0)[-1], tallies_of(one)) for one in hours
    )


def total_of(rollups: Iterable[AnyRollup]) -> Amounts:
    return reduce(Amounts.plus, (one.amounts for one in rollups if type(one) is Rollup), NOTHING)


def want(book: Book, spend: Attributed) -> None:
    """Name the roll-ups that a posting of this spend would change."""
    quarter = spend.at - spend.at % QUARTER_HOUR
    _want(book, _empty_for(book.name, spend.org_id, spend.agent_id, quarter))


def add_sums(book: Book, sums: Sequence[Sum]) -> None:
    for one in sums:
        _want(book, one.rollups)
    for rollups, tallies in sums:
        for empty in rollups:
            book.put(_plus(book.get(type(empty), empty.id) or empty, tallies))


def add_to(book: Book, rollups: Sequence[AnyRollup | BreakdownRollup]) -> None:
    _want(book, rollups)
    for rollup in rollups:
        stored = book.get(type(rollup), rollup.id)
        book.put(_plus(rollup, tallies_of(stored)) if stored else rollup)


def _want(book: Book, rollups: Iterable[AnyRollup | BreakdownRollup]) -> None:
    for rollup in rollups:
        book.want(type(rollup), (rollup.id,))


def _merged(parts: Iterable[tuple[AnyRollup, tuple[int, ...]]]) -> list[AnyRollup]:
    merged: dict[str, AnyRollup] = {}
    for empty, tallies in parts:
        merged[empty.id] = _plus(merged.get(empty.id, empty), tallies)
    return list(merged.values())


def _plus(rollup: TalliedT, tallies: tuple[int, ...]) -> TalliedT:
    cost, tokens, compute_ms, events, errors, unpriced_events, unpriced_commits, estimated = tallies
    return rollup.but(
        cost=rollup.cost + cost,
        tokens=rollup.tokens + tokens,
        compute_ms=rollup.compute_ms + compute_ms,
        events=rollup.events + events,
        errors=rollup.errors + errors,
        unpriced_events=rollup.unpriced_events + unpriced_events,
        unpriced_commits=rollup.unpriced_commits + unpriced_commits,
        estimated_cost=rollup.estimated_cost + estimated,
    )
