"""Opening a ledger, and recording what time does to books that nobody is writing to."""

import asyncio
from collections.abc import Callable

from sqlalchemy import select

from spendbook_skills.accounting.holds import expire_due
from spendbook_skills.ledger.database import Database
from spendbook_skills.ledger.ledger import Ledger, wall_clock
from spendbook_skills.ledger.migrations import migrate
from spendbook_skills.ledger.tables import Head
from spendbook_skills.ledger.writer import Job


def open_ledger(database: Database, clock: Callable[[], int] = wall_clock) -> Ledger:
    migrate(database)
    return Ledger(database, expire_due, clock)


async def record_expiries(ledger: Ledger) -> None:
    heads = Head.table
    overdue = select(heads.c.book).where(heads.c.next_deadline <= ledger.clock())
    books = await ledger.read(lambda snapshot: snapshot.connection.scalars(overdue).all())
    # Every transaction begins by catching up, so a job that does nothing is enough.
    await asyncio.gather(*(ledger.write(book, Job(lambda _: None)) for book in books))
