"""Reading tasks, and retiring them when their retention ends."""

from dataclasses import dataclass
from functools import partial

from sqlalchemy import func, select, update

from spendbook_skills.ledger.book import Book, find, load
from spendbook_skills.ledger.ledger import Ledger, Snapshot
from spendbook_skills.ledger.queries import equal_to, page
from spendbook_skills.ledger.tables import Key, Task
from spendbook_skills.ledger.writer import Job
from spendbook_skills.schemas.base import Paged
from spendbook_skills.schemas.tasks import WAITING

_RETIRED_PER_COMMIT = 1000

_tasks = Task.table
_retained = _tasks.c.result.is_not(None)


@dataclass(frozen=True)
class TaskShelf:
    """One caller's tasks with one service. Any other task does not exist for them."""

    service: str
    owner: str

    def get(self, snapshot: Snapshot, task_id: str) -> Task | None:
        task = find(snapshot.connection, Task, task_id)
        if task and task.result and (task.service, task.owner) == (self.service, self.owner):
            return task
        return None

    def list(
        self,
        snapshot: Snapshot,
        paging: Paged,
        *,
        context_id: str | None,
        state: str | None,
        updated_since: int,
    ) -> tuple[list[Task], str | None, int]:
        """A page, newest first; the next page's cursor; and how many tasks match."""
        wanted = equal_to(_tasks, **vars(self), context_id=context_id, state=state)
        wanted += [_retained, _tasks.c.updated_at >= updated_since]
        tasks, cursor = page(
            partial(load, snapshot.connection, Task),
            select(_tasks).where(*wanted),
            (_tasks.c.updated_at, _tasks.c.id),
            paging,
            descending=True,
        )
        count = select(func.count()).select_from(_tasks).where(*wanted)
        return tasks, cursor, snapshot.connection.execute(count).scalar_one()


async def retire_tasks(ledger: Ledger, finished_before: int) -> None:
    """Drop old tasks' results. Their rows stay, so that their requests never run again."""
    # Naming the owners lets the one index on tasks serve this query too.
    owners = _tasks.c.owner.in_(select(Key.table.c.id))
    due = (
        select(_tasks.c.book, _tasks.c.id)
        .where(owners, _retained, _tasks.c.updated_at < finished_before)
        .where(_tasks.c.state.not_in(WAITING))
        .limit(_RETIRED_PER_COMMIT)
    )
    while rows := await ledger.read(lambda snapshot: snapshot.connection.execute(due).all()):
        for name in {row.book for row in rows}:
            ids = [row.id for row in rows if row.book == name]
            clear = update(_tasks).where(_tasks.c.id.in_(ids)).values(result=None, summary=None)
            await ledger.write(name, Job(partial(Book.defer, statement=clear)))
