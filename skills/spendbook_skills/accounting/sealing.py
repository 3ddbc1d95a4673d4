"""The end of a write that may have moved spend or a reservation."""

from spendbook_skills.accounting import notices
from spendbook_skills.accounting.loans import borrowing, hosting
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.journal import Note
from spendbook_skills.ledger.tables import Entry, Reservation


def seal(book: Book, note: Note) -> Entry:
    """With all that follows from it: notices for people, and records for peers."""
    loans = (one for one in book.unsealed(Reservation) if one.loan_id)
    for id, one in {one.loan_id or "": one for one in loans}.items():
        (hosting.report if one.from_operator else borrowing.proceed)(book, id)
    notices.note_spend(book)
    return book.seal(note)
