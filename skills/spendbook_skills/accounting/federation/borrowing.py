"""The requester asks for a loan, follows the host's records, and notices when they stop."""

from typing import get_args

from spendbook_skills.accounting.escalations import questions
from spendbook_skills.accounting.escalations.questions import Question
from spendbook_skills.accounting.federation import checkpoints, statements
from spendbook_skills.accounting.federation.conditions import terms_of
from spendbook_skills.accounting.federation.overruns import note_overrun
from spendbook_skills.accounting.federation.views import update_task
from spendbook_skills.accounting.reservations import transitions
from spendbook_skills.accounting.reservations.states import CHARGED
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.tables import Loan, Reservation
from spendbook_skills.ledger.tables.loan_json import LoanRecord
from spendbook_skills.ledger.tables.pointer_json import pointers_in
from spendbook_skills.schemas.loans import PeerRecord, RecordType
from spendbook_skills.schemas.money import format_usd, to_dollars, to_nanos
from spendbook_skills.schemas.periods import SECOND, rfc3339
from spendbook_skills.schemas.states import LoanStatus, State

ENDED = (LoanStatus.DECLINED, LoanStatus.SETTLED, LoanStatus.RECONCILED)

_CHARGES = ("settlement", "reconciliation")
_LONGEST_PAUSE = 300 * SECOND


def proceed(book: Book, id: str) -> None:
    """Send the request once our own limits and people have let it through."""
    loan, reservation = book.require(Loan, id), book.require(Reservation, id)
    if not reservation.granted:
        is_pending = reservation.state == State.PENDING_APPROVAL
        status = LoanStatus.WAITING if is_pending else LoanStatus.DECLINED
        if status != reservation.status:
            transitions.set_status(book, reservation, status)
    elif (
        loan.stalls_at is None
        and loan.record is None
        and reservation.status in (None, LoanStatus.WAITING)
    ):
        terms, most = terms_of(loan), to_dollars(reservation.reserved_cost or 0)
        request = loan.request.copy()
        request["max_amount"] = format_usd(most)
        if terms.min_amount is not None:
            request["min_amount"] = format_usd(min(terms.min_amount, most))
        book.put(loan.but(request=request, stalls_at=loan.decide_by))
        transitions.set_status(book, reservation, LoanStatus.REQUESTED)
        transitions.wake_at(book, loan.decide_by)
        statements.send(book, {"peer": loan.peer, "action": "ask", "subject": id})
    update_task(book, id)


def ask_again(book: Book, id: str) -> None:
    """Repeat the request to get the host's newest record, even if the host cannot reach us."""
    loan, reservation = book.require(Loan, id), book.require(Reservation, id)
    # An estimate may count holds that are still live, and those end by the loan's expiry.
    is_estimate = loan.record and "estimated" in loan.record and loan.record["estimated"]
    may_firm_up = is_estimate and book.now < reservation.expires_at + _LONGEST_PAUSE
    if reservation.status not in ENDED or may_firm_up:
        statements.send(
            book, {"peer": loan.peer, "action": "ask", "subject": id}, pause_for(book, loan)
        )


def pause_for(book: Book, loan: Loan) -> int:
    return min(max(2 * SECOND, (book.now - loan.created_at) // 4), _LONGEST_PAUSE)


def apply_record(book: Book, id: str, record: LoanRecord, signature: str) -> None:
    """Act on a verified record of the host's, unless we have acted on a newer one."""
    loan, said = book.require(Loan, id), PeerRecord.model_validate(record)
    if loan.record and _newness(said) <= _newness(PeerRecord.model_validate(loan.record)):
        return
    clear_silence(book, loan.peer)
    before = book.require(Reservation, id)
    if before.status in CHARGED and said.type not in _CHARGES:  # Only a charge revises a charge.
        return
    after = transitions.revise(book, _after(book, before, said))
    loan = book.require(Loan, id).but(record=record, signature=signature)
    book.put(loan.but(stalls_at=None) if after.status in ENDED else loan)
    if after.status in CHARGED:
        note_overrun(book, loan, said.overrun_contact)
        checkpoints.send_to(book, loan.peer)


def takes_offer(book: Book, id: str) -> bool:
    loan = book.require(Loan, id)
    terms, offered = terms_of(loan), PeerRecord.model_validate(loan.record).held_amount
    least = terms.max_amount if terms.min_amount is None else terms.min_amount
    is_wanted = book.require(Reservation, id).status == LoanStatus.REQUESTED
    return is_wanted and offered is not None and least <= offered <= terms.max_amount


def apply_refusal(book: Book, id: str) -> None:
    """Decline a loan whose host could not even read the request, and so holds nothing."""
    loan, reservation = book.require(Loan, id), book.require(Reservation, id)
    if loan.record is None:
        clear_silence(book, loan.peer)
        transitions.revise(book, _declined(book, reservation, "peer_refused"))
        book.put(book.require(Loan, id).but(stalls_at=None))


def stall(book: Book, loan: Loan) -> None:
    """Mark a loan whose deadline has passed. Its hold stays, as the peer may be spending."""
    reservation, terms = book.require(Reservation, loan.id), terms_of(loan)
    book.put(loan.but(stalls_at=None, silent=True))
    reservation = transitions.set_status(book, reservation, LoanStatus.STALLED)
    reported: str | None = loan.record.get("evidence_pointer") if loan.record else None
    pointer = reported or terms.evidence_pointer
    handoff = {**loan.request, "type": "handoff", "version": 1, "evidence_pointer": pointer}
    statements.issue(book, loan.id, handoff | {"deadline": rfc3339(loan.decide_by)}, to=loan.peer)
    dollars = format_usd(to_dollars(reservation.reserved_cost or 0))
    question = Question(
        "stalled",
        loan.org_id,
        reservation,
        f"The operator {loan.peer} has not settled task {terms.root_task_id} by its deadline.",
        f"Its ${dollars} still counts, and it gets no "
        "new work until it answers or an admin sends clear_peer. "
        f"The last evidence is {pointer or 'none'}.",
        priority="high",
        details={"reservation_id": loan.id, "evidence_pointer": pointer, "operator_id": loan.peer},
    )
    questions.ask(book, derived_id("stalled", loan.id), question)


def silent_loans(book: Book, peer: str) -> list[Loan]:
    return book.where(Loan, peer=peer, silent=True)


def clear_silence(book: Book, peer: str) -> int:
    for loan in (silent := silent_loans(book, peer)):
        book.put(loan.but(silent=False))
    return len(silent)


def _newness(record: PeerRecord) -> tuple[int, int]:
    return record.version, get_args(RecordType).index(record.type)


def _after(book: Book, reservation: Reservation, said: PeerRecord) -> Reservation:
    status = reservation.status
    if said.held_amount is not None and said.type != "offer":
        agreed = min(to_nanos(said.held_amount), reservation.reserved_cost or 0)
        reservation = reservation.but(reserved_cost=agreed)
    if said.type in _CHARGES:
        return _settled(book, reservation, said)
    is_accepted = said.state == State.HELD.value or (
        said.state is None and status == LoanStatus.ACCEPTED
    )
    if said.type == "refusal" and not is_accepted and status not in ENDED:
        return _declined(book, reservation, said.reason or "peer_refused")
    if status in (*ENDED, LoanStatus.STALLED):
        return reservation
    if said.type == "acceptance" or is_accepted:
        return reservation.but(status=LoanStatus.ACCEPTED, reason=said.reason)
    return reservation.but(
        status=LoanStatus.WAITING if said.type == "deferral" else LoanStatus.REQUESTED
    )


def _declined(book: Book, reservation: Reservation, reason: str) -> Reservation:
    ended = {
        "state": State.DENIED,
        "ended_at": reservation.ended_at or book.now,
        "committed_at": None,
    }
    return reservation.but(**ended, status=LoanStatus.DECLINED, reason=reason)


def _settled(book: Book, reservation: Reservation, said: PeerRecord) -> Reservation:
    assert said.amount is not None
    cost = to_nanos(said.amount)
    is_unknown = said.estimated and cost <= (reservation.reserved_cost or 0)
    return reservation.but(
        state=State.COMMITTED,
        status=LoanStatus.SETTLED if said.type == "settlement" else LoanStatus.RECONCILED,
        reason=None,
        commit_cost=None if is_unknown else cost,
        committed_at=reservation.committed_at or book.now,
        ended_at=reservation.ended_at or book.now,
        pointers=(reservation.pointers or {}) | pointers_in(said) or None,
    )
