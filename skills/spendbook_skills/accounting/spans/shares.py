"""What each span of a family counts for, and for whom."""

from collections.abc import Iterable
from typing import Any

from spendbook_skills.accounting.prices import Counts, quote
from spendbook_skills.accounting.spans.calls import Calls
from spendbook_skills.accounting.spans.family import Family, has_figures
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import StoredEvent as Span
from spendbook_skills.schemas.orgs import contains

PASSED_DOWN = ("org_id", "agent_id", "goal_id", "task_id", "billing_account", "reservation_id")

Share = dict[str, Any]
"""Fields of an amendment."""

_COUNTED_ELSEWHERE = {"cost": 0, "tokens": 0, "compute_ms": None, "price": None}


def shares(book: Book, family: Family) -> dict[str, Share]:
    calls, context = Calls(family), _contexts(family)
    found: dict[str, Share] = {}
    # By span: what counts at it or beneath it, each call once.
    covered: dict[str, dict[str, Span]] = {}
    for span in reversed(family.top_down):
        parts = sorted((covered.pop(one.id) for one in family.children[span.id]), key=len)
        beneath = parts.pop() if parts else {}
        for part in parts:
            beneath.update(part)
        given, same_call_as = context[span.id], None
        if call := calls.of.get(span.id):
            counting = calls.counting(call)
            beneath[counting.id] = counting
            if counting is span:
                figures = _figures(span)
                mates = (context[one.id] for one in call if _inherits_from(span, one))
                given = {name: value for mate in mates for name, value in mate.items()} | given
            else:
                figures, same_call_as = _COUNTED_ELSEWHERE, counting.id
        else:
            beneath[span.id] = excess = _excess(book, span, beneath.values())
            figures = _figures(excess)
        covered[span.id] = beneath
        found[span.id] = {**_subject(span, given), **figures, "same_call_as": same_call_as}
    return found


def _figures(span: Span) -> Share:
    return {"price": span.price, **span.amounts._asdict()}


def _inherits_from(span: Span, other: Span) -> bool:
    """Only from a key with the same rights, so that no span is booked where its key may not."""
    return span.sender == other.sender and span.span_kind != "guarded_call"


def _contexts(family: Family) -> dict[str, Share]:
    """By span: the fields that it states, or else the nearest span above it does."""
    contexts: dict[str, Share] = {}
    for span in family.top_down:
        parent = family.parents.get(span.id)
        above = contexts[parent.id] if parent and _inherits_from(span, parent) else {}
        contexts[span.id] = above | {name: getattr(span, name) for name in span.stated}
    return contexts


def _subject(span: Span, given: Share) -> Share:
    subject = {name: getattr(span, name) for name in PASSED_DOWN} | given
    return (
        subject if contains(span.org_id, subject["org_id"]) else subject | {"org_id": span.org_id}
    )


def _excess(book: Book, span: Span, counted: Iterable[Span]) -> Span:
    """The span, less what its descendants count."""
    if not has_figures(span):
        wraps_calls = span.span_kind != "step"  # Its cost is theirs, not unknown.
        return span.but(cost=0) if wraps_calls else span
    if not (beneath := [one for one in counted if has_figures(one)]):
        return span
    left = {
        unit: None if own is None else max(0, own - sum(vars(one)[unit] or 0 for one in beneath))
        for unit, own in span.amounts._asdict().items()
    }
    usage = _usage_left(span.usage, [one.usage for one in beneath if one.usage], left["tokens"])
    if span.price or span.cost is None:
        # Priced as a whole, the sum of several calls could fall in a dearer size tier.
        priced = quote(book, span, usage, span.service_tier) if left["tokens"] else (0, None)
        return span.but(**left | {"cost": priced[0]}, price=priced[1], usage=usage)
    return span.but(**left, usage=usage)


def _usage_left(own: Counts | None, others: list[Counts], tokens: int | None) -> Counts | None:
    if own is None:
        return None
    left = {name: max(0, n - sum(one.get(name, 0) for one in others)) for name, n in own.items()}
    # No part may be left larger than its whole.
    output = min(left.get("output_tokens", 0), tokens or 0)
    input = min(left.get("input_tokens", 0), (tokens or 0) - output)
    reads = min(left.get("cache_read_tokens", 0), input)
    writes = min(left.get("cache_write_tokens", 0), input - reads)
    return {
        "input_tokens": input,
        "output_tokens": output,
        "cache_read_tokens": reads,
        "cache_write_tokens": writes,
        "cache_write_1h_tokens": min(left.get("cache_write_1h_tokens", 0), writes),
    }
