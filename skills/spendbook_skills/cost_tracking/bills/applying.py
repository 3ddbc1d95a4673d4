"""Making spend what was billed, and telling each loan its part of the bill."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from spendbook_skills.accounting import figures
from spendbook_skills.accounting.adjustments import adjustment, billed_day_id
from spendbook_skills.accounting.loans import hosting
from spendbook_skills.accounting.postings import post
from spendbook_skills.cost_tracking.bills.comparing import Slot, nanos
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Account, BilledDay, Loan, Reservation
from spendbook_skills.schemas.base import counted
from spendbook_skills.schemas.bills import ChangedLoan
from spendbook_skills.schemas.money import format_dollars, to_dollars
from spendbook_skills.schemas.periods import DAY, to_datetime

TIMES_APART_MAX = 2
"""Further apart than this, a bill and the ledger are not two prices for the same spend."""


class Part(NamedTuple):
    """One loan's, of one bucket."""

    recorded: int
    billed: int
    is_exact: bool
    is_known: bool
    """A share is not, while its bucket is open."""
    doubt: str | None
    """Why its share cannot be called its own."""


def adjust(book: Book, account: Account, slots: Sequence[Slot], days: set[int], id: str) -> int:
    """Close these days under the reconciliation `id`, and return the change in spend."""
    postings, so_far = [], Decimal(0)
    for slot in slots:
        if slot.is_closed and slot.day is not None:
            # Rounded as a running sum, so that the parts add up to the bill's total.
            before, so_far = so_far, so_far + (slot.billed or 0)
            if change := nanos(so_far) - nanos(before) - slot.cost - slot.adjusted:
                # Noon, which is the same date in nearly every time zone.
                postings.append(adjustment(account, slot.model, slot.day + DAY // 2, change))
    post(book, postings)
    for day in days:
        if book.get(BilledDay, day_id := billed_day_id(account, day)) is None:
            billed = BilledDay(
                id=day_id,
                book=book.name,
                account_id=account.id,
                ends_at=day + DAY,
                reconciliation_id=id,
            )
            book.put(billed)
        book.head = book.head.but(billed_until=max(book.head.billed_until or 0, day + DAY))
    return sum(posting.cost for posting in postings)


def is_applied(book: Book, account: Account, slot: Slot) -> bool:
    """Whether an earlier request made its spend what is billed here, to the running sum's nano."""
    if not slot.is_closed or not book.get(BilledDay, billed_day_id(account, slot.day or 0)):
        return False
    return abs(nanos(slot.billed or Decimal(0)) - slot.cost - slot.adjusted) <= 1


def reconcile_loans(
    book: Book, account: Account, slots: Sequence[Slot], exports: list[str]
) -> tuple[list[ChangedLoan], list[str]]:
    """The loans that this bill changed, and warnings of those that it cannot speak for."""
    by_loan: defaultdict[str, defaultdict[int, list[Part]]] = defaultdict(lambda: defaultdict(list))
    doubted: defaultdict[str, list[str]] = defaultdict(list)
    for slot in slots:
        for id, part in _parts(slot).items():
            by_loan[id][slot.day or 0].append(part)
            if part.doubt:
                doubted[part.doubt].append(id)
    changed = []
    for id, days in by_loan.items():
        loan = book.require(Loan, id)
        billed = dict(loan.billed or {})
        for day, parts in days.items():
            if any(part.doubt for part in parts):
                billed.pop(billed_day_id(account, day), None)
            elif all(part.is_known for part in parts):
                billed[billed_day_id(account, day)] = {
                    "recorded": sum(part.recorded for part in parts),
                    "billed": sum(part.billed for part in parts),
                    "exact": all(part.is_exact for part in parts),
                    "exports": exports,
                    "provider": account.provider,
                }
        if billed != (loan.billed or {}):
            book.put(loan.but(billed=billed))
            hosting.report(book, id)
            if (after := book.require(Loan, id)).record != loan.record:
                changed.append(_as_changed(book, after))
    return changed, [
        f"{doubt}. That leaves {counted(len(ids), 'loan')} unreconciled, such as {ids[0]}"
        for doubt, ids in doubted.items()
    ]


def _as_changed(book: Book, loan: Loan) -> ChangedLoan:
    reservation = book.require(Reservation, loan.id)
    return ChangedLoan(
        reservation_id=loan.id,
        from_operator=loan.peer,
        recorded_usd=to_dollars(figures.spent(reservation).cost),
        billed_usd=loan.record["amount"] if reservation.status == "reconciled" else None,
    )


def _parts(slot: Slot) -> dict[str, Part]:
    """By loan: what its requests were billed, and its share of what no request accounts for."""
    costs, matched_cost, matched_usd = (
        Counter[str | None](),
        Counter[str | None](),
        Counter[str | None](),
    )
    for record in slot.records:
        costs[record.loan_id] += 0 if record.is_adjustment else record.cost
    for line in slot.lines:
        matched_cost.update(line.matched_cost)
        matched_usd.update(line.matched_usd)
    rest_billed = nanos(slot.billed or Decimal(0)) - matched_usd.total()
    rest_cost = slot.cost - matched_cost.total()
    doubt = _doubt(slot, rest_billed, rest_cost) if slot.is_closed else None
    parts = {}
    for id, cost in costs.items():
        if id and (cost or id in matched_usd):
            unmatched = cost - matched_cost[id]
            share = rest_billed * unmatched // rest_cost if unmatched and rest_cost > 0 else 0
            parts[id] = Part(
                recorded=cost,
                billed=matched_usd[id] + share,
                is_exact=not unmatched,
                is_known=slot.is_closed or (not unmatched and slot.day is not None),
                doubt=doubt if unmatched else None,
            )
    return parts


def _doubt(slot: Slot, billed: int, recorded: int) -> str | None:
    rounding = nanos(sum((line.rounding for line in slot.lines), Decimal(0)))
    if billed - rounding > TIMES_APART_MAX * recorded:
        cause = "most of it may be spend that nobody reported"
    elif TIMES_APART_MAX * (billed + rounding) < recorded:
        cause = "the bill may have that spend under another model or day"
    else:
        return None
    theirs, ours = (format_dollars(to_dollars(amount)) for amount in (billed, recorded))
    return (
        f"On {to_datetime(slot.day or 0):%Y-%m-%d}, {theirs} was billed "
        f"for {slot.model or 'the day'} and {ours} recorded: {cause}"
    )
