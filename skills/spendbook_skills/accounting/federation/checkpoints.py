"""A checkpoint is the end of a journal, which its operator signs for a peer to keep.

Each also says which hash the journal has now where the one before it ended. A journal that was
rewritten has another there, and so contradicts what its own operator signed.
"""

from sqlalchemy import func, select

from spendbook_skills.accounting.escalations import questions
from spendbook_skills.accounting.escalations.questions import Question
from spendbook_skills.accounting.federation import statements
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.tables import Attribution, Statement
from spendbook_skills.ledger.tables.loan_json import CheckpointRecord
from spendbook_skills.schemas.loans import PeerRecord

_table = Statement.table


def subject_of(book: str, issuer: str, recipient: str) -> str:
    return derived_id("checkpoints", book, issuer, recipient)


def newest(book: Book, subject: str) -> Statement | None:
    highest = select(func.max(_table.c.version)).filter_by(subject=subject).scalar_subquery()
    found = book.among(Statement, "subject", {subject}, _table.c.version >= highest.correlate(None))
    return max(found, key=lambda one: one.version, default=None)


def send_to(book: Book, peer: str) -> None:
    subject, sequence = subject_of(book.name, book.signer.operator_id, peer), book.head.entries
    last = newest(book, subject)
    if not sequence or (last and last.version >= sequence):
        return
    record: CheckpointRecord = {
        "type": "checkpoint",
        "version": sequence,
        "journal": book.name,
        "head": {"sequence": sequence, "hash": book.head.last_hash},
    }
    if last:
        record["previous"] = {"sequence": last.version, "hash": book.hash_at(last.version)}
    statements.issue(book, subject, record, to=peer)


def subject_from(book: Book, peer: str, record: PeerRecord) -> str:
    return subject_of(f"{book.name} {record.journal}", peer, book.signer.operator_id)


def contradiction(book: Book, peer: str, record: PeerRecord) -> str | None:
    """Say how a peer's checkpoint disagrees with those that it gave us before, if it does."""
    subject = subject_from(book, peer, record)
    for mark in filter(None, (record.previous, record.head)):
        for kept in book.where(Statement, subject=subject, version=mark.sequence):
            assert kept.record["type"] == "checkpoint"
            if kept.record["head"].get("hash") != mark.hash:
                return f"entry {mark.sequence} now has another hash"
    last = newest(book, subject)
    known = record.previous.sequence if record.previous else 0
    if (
        last
        and last.version > known
        and not book.where(Statement, subject=subject, version=record.version)
    ):
        return f"it no longer knows of its entry {last.version}"
    return None


def note_contradiction(book: Book, org_id: str, peer: str, record: PeerRecord, cause: str) -> str:
    summary = f"The journal of {peer} contradicts a checkpoint that it signed: {cause}."
    question = Question(
        "rewritten_journal",
        org_id,
        Attribution(org_id=org_id, at=book.now),
        summary,
        "It was rewritten, or restored from an older copy. Approving only acknowledges this.",
        priority="critical",
    )
    questions.ask(book, derived_id(subject_from(book, peer, record), cause), question)
    return summary
