"""Opening a ledger, and recording what time does to its books."""

import asyncio
from collections.abc import Callable

from sqlalchemy import func, select

from spendbook_skills.accounting import approvals, holds, sealing
from spendbook_skills.accounting.loans import borrowing
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.database import Database
from spendbook_skills.ledger.journal import SYSTEM, Note
from spendbook_skills.ledger.ledger import Ledger, wall_clock
from spendbook_skills.ledger.migrations import migrate
from spendbook_skills.ledger.tables import Head, Loan, Reservation
from spendbook_skills.ledger.vault import Vault
from spendbook_skills.ledger.writer import Job


def open_ledger(
    database: Database,
    vault: Vault,
    clock: Callable[[], int] = wall_clock,
    operator_id: str = "local",
) -> Ledger:
    migrate(database)
    return Ledger(database, vault, expire_due, clock, operator_id)


def expire_due(book: Book) -> None:
    """End the holds and the waits whose time is up. Runs before anything else looks at a book."""
    if book.head.next_deadline is None or book.now < book.head.next_deadline:
        return
    loans = Loan.table
    overdue = select(loans).where(loans.c.book == book.name, loans.c.stalls_at <= book.now)
    for loan in book.select(Loan, overdue.order_by(loans.c.stalls_at, loans.c.id)):
        borrowing.stall(book, loan)
        sealing.seal(book, Note("stall", SYSTEM, loan.org_id, loan.id))
    table = Reservation.table
    is_open = table.c.book == book.name, table.c.ended_at.is_(None)
    due = select(table).where(*is_open, table.c.expires_at <= book.now)
    for stale in book.select(Reservation, due.order_by(table.c.expires_at, table.c.id)):
        # A child's expiry may have changed its parent.
        reservation = book.require(Reservation, stale.id)
        if reservation.state == "pending_approval":
            approvals.time_out(book, reservation)
        elif reservation.to_operator:
            borrowing.count_in_full(book, reservation)
        else:
            holds.end(book, reservation, "expired")
        sealing.seal(book, Note("expire", SYSTEM, reservation.org_id, reservation.id))
    upcoming = (
        select(func.min(table.c.expires_at)).where(*is_open, table.c.expires_at > book.now),
        select(func.min(loans.c.stalls_at)).where(
            loans.c.book == book.name, loans.c.stalls_at > book.now
        ),
    )
    deadlines = filter(None, map(book.connection.scalar, upcoming))
    book.head = book.head.but(next_deadline=min(deadlines, default=None))


async def record_expiries(ledger: Ledger) -> None:
    heads = Head.table
    overdue = select(heads.c.book).where(heads.c.next_deadline <= ledger.clock())
    books = await ledger.read(lambda snapshot: snapshot.connection.scalars(overdue).all())
    # Every transaction begins by catching up, so a job that does nothing is enough.
    await asyncio.gather(*(ledger.write(book, Job(lambda _: None)) for book in books))
