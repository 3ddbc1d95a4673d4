"""Every write that may have moved spend or a reservation ends here."""

from spendbook_skills.accounting.billed_days.days import follow_spend
from spendbook_skills.accounting.escalations import notices
from spendbook_skills.accounting.federation import borrowing, lending
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.journal import EntryDraft
from spendbook_skills.ledger.tables import Entry, Loan, Task


def finish_write(book: Book, draft: EntryDraft) -> Entry:
    """Journal a write together with the adjustments, notices and peer records that it causes."""
    if by_loan := lending.written_by_loan(book):
        book.want(Loan, by_loan)
        book.want(Task, (book.require(Loan, id).task_id for id in by_loan))
    for id, written in by_loan.items():
        if written[-1].from_operator:
            lending.report(book, id, written=written)
        else:
            borrowing.proceed(book, id)
    follow_spend(book)
    notices.note_spend(book)
    return book.append_entry(draft)
