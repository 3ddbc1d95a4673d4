"""The detectors' input is summed in SQL, and streamed one agent at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Row, Select, func, or_, select, union_all

from spendbook_skills.accounting.balances.adjustments import IS_ADJUSTMENT
from spendbook_skills.accounting.events.posting import counted_events
from spendbook_skills.accounting.policies.in_force import rules_matching, rules_of
from spendbook_skills.accounting.policies.rules import NARROWING
from spendbook_skills.cost_tracking.anomalies.declarations import Use
from spendbook_skills.cost_tracking.anomalies.history import BASELINE, History, Hour, hour_of
from spendbook_skills.cost_tracking.anomalies.loops import REPEATS_NOTED_MIN, Repeats
from spendbook_skills.cost_tracking.anomalies.sequences import FirstSequence
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.queries import Condition, equal_to, in_org
from spendbook_skills.ledger.tables import Attribution, Posting, Rollup
from spendbook_skills.schemas.periods import HOUR

Query = Select[*tuple[Any, ...]]
AnyRow = Row[*tuple[Any, ...]]
Agent = tuple[str, str | None]
"""An agent is known by its org and its id."""


@dataclass(frozen=True)
class Scope:
    """A scope is the part of one book that is scanned."""

    book: Book
    org_id: str
    agent_id: str | None
    since: int
    until: int

    def rows(self, table: FromClause, since: int = 0) -> list[Condition]:
        whose = in_org(table, self.org_id), *equal_to(table, agent_id=self.agent_id)
        return [*whose, table.c.at >= since, table.c.at < self.until]


class ByAgent:
    """This class walks rows that are sorted by agent, in step with a walk over all the agents."""

    def __init__(self, scope: Scope, query: Query) -> None:
        self._groups = _by_agent(scope, query)
        self._next = next(self._groups, None)

    def take(self, agent: Agent) -> list[AnyRow]:
        if self._next is None or self._next[0] != agent:
            return []
        rows, self._next = self._next[1], next(self._groups, None)
        return rows


@dataclass(frozen=True)
class Activity:
    agent: Agent
    history: History
    repeats: list[Repeats]
    sequences: list[FirstSequence]
    uses: list[Use]


def activities(scope: Scope, *, with_sequences: bool) -> Iterator[Activity]:
    repeats = ByAgent(scope, _repeats(scope))
    sequences = ByAgent(scope, _first_sequences(scope)) if with_sequences else None
    declares = any(r.terms.declared_capabilities is not None for r in rules_of(scope.book).all)
    uses = ByAgent(scope, _uses(scope)) if declares else None
    # Every posting is in a roll-up, so these agents include those of the other three queries.
    for agent, hours in _by_agent(scope, _hours(scope, 0 if sequences else scope.since - BASELINE)):
        yield Activity(
            agent,
            History(Hour(*map(int, row[2:])) for row in hours),
            [Repeats._make((*row[2:6], *map(int, row[6:]))) for row in repeats.take(agent)],
            [_first_sequence(row) for row in sequences.take(agent)] if sequences else [],
            [_use(scope.book, row) for row in uses.take(agent)] if uses else [],
        )


def _by_agent(scope: Scope, query: Query) -> Iterator[tuple[Agent, list[AnyRow]]]:
    ordered = query.order_by(*list(query.selected_columns)[:3]).execution_options(yield_per=2000)
    for agent, rows in groupby(scope.book.connection.execute(ordered), lambda r: (r[0], r[1])):
        yield agent, list(rows)


def _hour(table: FromClause) -> ColumnElement[int]:
    return (table.c.at - table.c.at % HOUR).label("hour")


def _sums(table: FromClause, *names: str) -> Sequence[ColumnElement[int]]:
    return [func.sum(table.c[name]).label(name) for name in names]


def _hours(scope: Scope, since: int) -> Query:
    """Sum each agent's hours, less bills' adjustments, which nobody spent in those hours."""
    rollups, postings, since = Rollup.table, Posting.table, hour_of(since)
    kept = "org_id", "agent_id", "at", "events", "errors"
    table = union_all(
        select(*rollups.c[kept], rollups.c.cost).where(*scope.rows(rollups, since)),
        select(*postings.c[kept], -postings.c.cost).where(
            *scope.rows(postings, since), IS_ADJUSTMENT
        ),
    ).subquery()
    keys = table.c.org_id, table.c.agent_id, _hour(table)
    return select(*keys, *_sums(table, "cost", "events", "errors")).group_by(*keys)


def _repeats(scope: Scope) -> Query:
    table = Posting.table
    keys = *table.c["org_id", "agent_id"], _hour(table)
    step = table.c["trace_id", "capability", "operation"]
    times = func.sum(table.c.events)
    return (
        select(*keys, *step, times.label("times"), *_sums(table, "cost"))
        .where(*scope.rows(table, scope.since - BASELINE))
        .group_by(*keys, *step)
        .having(times >= REPEATS_NOTED_MIN)
    )


def _first_sequences(scope: Scope) -> Query:
    table = counted_events()
    step = table.c.capability + " " + table.c.operation
    before = func.lag(step).over(
        partition_by=[*table.c["org_id", "agent_id", "trace_id"]],
        order_by=[*table.c["at", "sequence"]],
    )
    columns = table.c["org_id", "agent_id", "at", "trace_id"]
    pairs = select(*columns, before.label("before"), step.label("step"))
    pair = pairs.where(*scope.rows(table)).subquery()
    turn = func.row_number().over(
        partition_by=[*pair.c["org_id", "agent_id", "before", "step"]],
        order_by=[*pair.c["at", "trace_id"]],
    )
    moves_on = or_(pair.c.before.is_(None), pair.c.before != pair.c.step)
    ranked = select(pair, turn.label("turn")).where(moves_on).subquery()
    return select(ranked).where(ranked.c.turn == 1)


def _first_sequence(row: AnyRow) -> FirstSequence:
    return FirstSequence(row.at, row.trace_id, [step for step in (row.before, row.step) if step])


def _uses(scope: Scope) -> Query:
    table = Posting.table
    # Nearly every event may have tags of its own, so they divide the rows only if they matter.
    rules = rules_of(scope.book).all
    by_tag = any(one.terms.tags and one.terms.declared_capabilities is not None for one in rules)
    narrowing = (name for name in NARROWING if by_tag or name != "tags")
    keys = table.c[("org_id", "agent_id", "capability", *narrowing)]
    edges = func.min(table.c.at).label("at"), func.max(table.c.at).label("last")
    return (
        select(*keys, *edges, *_sums(table, "events", "cost"))
        .where(*scope.rows(table, scope.since), table.c.event_id.is_not(None))
        .group_by(*keys)
        .having(func.sum(table.c.events) > 0)
    )


def _use(book: Book, row: AnyRow) -> Use:
    rules = rules_matching(book, [Attribution.picked_from(row._mapping)])
    return Use(row.capability, rules, row.at, row.last, int(row.events), int(row.cost))
