"""Making spend what was billed, and telling each loan its part of the bill."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from spendbook_skills.accounting.adjustments import adjustment, billed_day_id
from spendbook_skills.accounting.loans import hosting
from spendbook_skills.accounting.postings import post
from spendbook_skills.cost_tracking.bills.comparing import Slot, nanos
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Account, BilledDay, Loan
from spendbook_skills.schemas.periods import DAY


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
            book.put(BilledDay(id=day_id, book=book.name, reconciliation_id=id))
        book.head = book.head.but(billed_until=max(book.head.billed_until or 0, day + DAY))
    return sum(posting.cost for posting in postings)


def reconcile_loans(
    book: Book, account: Account, slots: Sequence[Slot], exports: list[str]
) -> None:
    by_loan: defaultdict[str, defaultdict[int, list[dict[str, Any] | None]]]
    by_loan = defaultdict(lambda: defaultdict(list))
    for slot in slots:
        for id, part in _parts(slot).items():
            by_loan[id][slot.day or 0].append(part)
    for id, days in by_loan.items():
        loan = book.require(Loan, id)
        billed = dict(loan.billed or {})
        for day, parts in days.items():
            known = [part for part in parts if part]
            if len(known) == len(parts):
                billed[billed_day_id(account, day)] = {
                    "recorded": sum(part["recorded"] for part in known),
                    "billed": sum(part["billed"] for part in known),
                    "exact": all(part["exact"] for part in known),
                    "exports": exports,
                    "provider": account.provider,
                }
        if billed != (loan.billed or {}):
            book.put(loan.but(billed=billed))
            hosting.report(book, id)


def _parts(slot: Slot) -> dict[str, dict[str, Any] | None]:
    """By loan: what its requests were billed, and its share of what no request accounts for.

    None while that share is unknown, as the bucket is still open.
    """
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
    parts: dict[str, dict[str, Any] | None] = {}
    for id, cost in costs.items():
        if id and (cost or id in matched_usd):
            unmatched = cost - matched_cost[id]
            share = rest_billed * unmatched // rest_cost if unmatched and rest_cost > 0 else 0
            part = {"recorded": cost, "billed": matched_usd[id] + share, "exact": not unmatched}
            parts[id] = part if slot.is_closed or (not unmatched and slot.day) else None
    return parts
