"""Keep each book's breakdowns close behind its postings, a bounded step at a time.

A step is summed in a snapshot, and the writer only stores it. Any number of replicas may try the
same step, since it is stored only if its breakdown is still where the snapshot saw it.
"""

from functools import partial
from typing import NamedTuple

from sqlalchemy import delete, select

from spendbook_skills.accounting.balances import breakdowns, rollups
from spendbook_skills.ledger.book import Book, load
from spendbook_skills.ledger.horizon import archive_of
from spendbook_skills.ledger.ledger import Ledger, Snapshot
from spendbook_skills.ledger.records import StoredRow
from spendbook_skills.ledger.storing import Batch, store
from spendbook_skills.ledger.tables import BookHead, Breakdown, BreakdownRollup
from spendbook_skills.ledger.writer import ALONE, Job

LAG_MAX = 512
"""A breakdown may stay this many facts behind, which spares a quiet book the extra commits."""
ROLLUPS_AT_ONCE = 1500
_STRIDE_MAX = 32_768
_STEPS_IN_A_RUN = 100


class _Step(NamedTuple):
    before: Breakdown | None
    after: Breakdown
    rollups: list[StoredRow]
    stride: int
    """The next step tries this many facts, as their number of roll-ups cannot be foreseen."""


class RollUpWorker:
    def __init__(self, ledger: Ledger, lag_max: int = LAG_MAX) -> None:
        self._ledger, self._lag_max = ledger, lag_max
        self._seen: dict[str, tuple[int, str | None]] = {}
        self._strides: dict[tuple[str, str], int] = {}

    async def run(self) -> None:
        """Bring the books to where they are now. A long history goes on in the next run."""
        heads = await self._ledger.read(_heads)
        due = [one for one in heads if self._seen.get(one.book) != _state(one)]
        for _ in range(_STEPS_IN_A_RUN):
            due = [head for head in due if await self._take_steps(head)]

    async def finish(self, book: str) -> None:
        """Bring one book to where it is now, however long that takes."""
        [head] = await self._ledger.read(partial(_heads, book=book))
        while await self._take_steps(head):
            pass

    async def _take_steps(self, head: BookHead) -> bool:
        steps = await self._ledger.read(partial(self._steps, head))
        for step in steps:
            self._strides[head.book, step.after.name] = step.stride
            await self._ledger.write(head.book, Job(partial(_store, step), weight=ALONE))
        if not steps:
            self._seen[head.book] = _state(head)
        return bool(steps)

    def _steps(self, goal: BookHead, snapshot: Snapshot) -> list[_Step]:
        # The snapshot's own view of a book would count the postings of expiries yet to be stored.
        [head] = _heads(snapshot, book=goal.book)
        book = Book(snapshot.connection, head, snapshot.now)
        return _next_steps(book, goal.facts, self._lag_max, self._strides)


def _heads(snapshot: Snapshot, **values: str) -> list[BookHead]:
    return load(snapshot.connection, BookHead, select(BookHead.table).filter_by(**values))


def _state(head: BookHead) -> tuple[int, str | None]:
    return head.facts, head.rules_stamp


def _next_steps(
    book: Book, last: int, lag_max: int, strides: dict[tuple[str, str], int]
) -> list[_Step]:
    stored, names = {one.name: one for one in book.where(Breakdown)}, breakdowns.names_for(book)
    steps = []
    for name in dict.fromkeys([*names, *stored]):
        before, stride = stored.get(name), strides.get((book.name, name), LAG_MAX)
        summed_to = before.summed_to if before else 0
        if before and (summed_to is None or name not in names):
            steps.append(_Step(before, before.but(summed_to=None), [], LAG_MAX))
        elif last - (summed_to or 0) > lag_max:
            steps.append(_summing(book.scratch(), name, before, last, stride))
    return steps


def _summing(book: Book, name: str, before: Breakdown | None, last: int, stride: int) -> _Step:
    after = (before and before.summed_to) or 0
    while True:
        reached = min(last, after + stride)
        added = breakdowns.of_postings(book, name, after, reached)
        if len(added) <= ROLLUPS_AT_ONCE:
            break
        stride = (reached - after) // 2
    rollups.add_to(book, added)
    begun = before or Breakdown(id=breakdowns.id_for(book.name, name), book=book.name, name=name)
    whole_since = breakdowns.whole_since(begun, archive_of(book))
    return _Step(
        before,
        begun.but(summed_to=reached, whole_since=whole_since),
        [one.stored() for one in book.unflushed(BreakdownRollup)],
        min(_STRIDE_MAX, stride * 2) if len(added) < ROLLUPS_AT_ONCE // 2 else stride,
    )


def _store(step: _Step, book: Book) -> None:
    if book.get(Breakdown, step.after.id) != step.before:
        return None
    if step.after.summed_to is None:
        table = BreakdownRollup.table
        some = select(table.c.id).filter_by(book=book.name, breakdown=step.after.name)
        deleting = delete(table).where(table.c.id.in_(some.limit(ROLLUPS_AT_ONCE)))
        if book.connection.execute(deleting).rowcount < ROLLUPS_AT_ONCE:
            return book.remove(step.after)
    elif step.rollups:
        store(book.connection, [Batch(BreakdownRollup.table, step.rollups, replaces=True)])
    return book.put(step.after)
