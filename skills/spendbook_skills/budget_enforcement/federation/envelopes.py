"""`publish_envelope` signs a cap that peers can borrow from, and `withdraw_envelope` ends it."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import case, func, select

from spendbook_skills.accounting.events.precedents import was_admitted
from spendbook_skills.accounting.history.forecast import counted_by
from spendbook_skills.accounting.history.policy_changes import (
    change_config,
    count_ahead,
    require_version,
)
from spendbook_skills.accounting.policies.billing_accounts import accounts_of, claims_of
from spendbook_skills.accounting.policies.rules import Rule
from spendbook_skills.accounting.policies.scopes import CounterKey
from spendbook_skills.accounting.reservations.admission import LimitStatus, status_of
from spendbook_skills.dispatch.calls import Answer, Call, Outcome
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.tables import (
    Attribution,
    Counter,
    Policy,
    Posting,
    Reservation,
)
from spendbook_skills.ledger.writer import ALONE
from spendbook_skills.schemas.envelopes import (
    EnvelopeName,
    EnvelopeResult,
    EnvelopeTerms,
    PublishEnvelopeRequest,
    WithdrawEnvelopeRequest,
    is_recurring,
)
from spendbook_skills.schemas.errors import invalid, not_found
from spendbook_skills.schemas.orgs import book_of, contains
from spendbook_skills.schemas.periods import rfc3339, to_datetime, to_ms

_ADDED_ON_SIGNING = {"version", "approved_by", "approved_at", "signature"}


async def publish_envelope(call: Call, request: PublishEnvelopeRequest) -> Answer:
    org_id = call.caller.org(request.org_id)
    terms = request.model_dump(
        mode="json", include=set(EnvelopeTerms.model_fields), exclude_none=True
    )
    draft = Policy(
        id=_id(org_id, request),
        book=book_of(org_id),
        org_id=org_id,
        name=request.name,
        kind="envelope",
        version=1,
        terms=terms,
        updated_at=0,
        updated_by=call.caller.id,
    )
    history = await count_ahead(call.ledger, draft)

    def decide(book: Book) -> Outcome:
        record, warnings = _record(book, draft)
        envelope = book.get(Policy, draft.id)
        require_version(envelope, request.expected_version)
        signed = (envelope and envelope.terms) or {}
        warnings += [*_dropped(signed, request), *_ends_soon(request, book.now)]
        if envelope is None or record != {k: signed[k] for k in signed.keys() - _ADDED_ON_SIGNING}:
            version = envelope.version + 1 if envelope else 1
            record |= {
                "version": version,
                "approved_by": call.caller.id,
                "approved_at": rfc3339(book.now),
            }
            record["signature"] = book.signer.sign(book.connection, record)
            envelope = draft.but(version=version, terms=record, updated_at=book.now)
            change_config(book, envelope, history=history)
        result = EnvelopeResult(**envelope_fields(book, envelope), warnings=warnings)
        return Outcome(result, org_id, envelope.id, details=envelope.terms)

    return await call.write(draft.book, decide, weight=ALONE)


async def withdraw_envelope(call: Call, request: WithdrawEnvelopeRequest) -> Answer:
    org_id = call.caller.org(request.org_id)

    def decide(book: Book) -> Outcome:
        envelope = book.get(Policy, _id(org_id, request))
        if envelope is None or envelope.terms is None:
            raise not_found("name", f"{org_id} has no envelope {request.name!r}")
        require_version(envelope, request.expected_version)
        result = EnvelopeResult(**envelope_fields(book, envelope), withdrawn=True)
        change_config(
            book, envelope.but(terms=None, updated_at=book.now, updated_by=call.caller.id)
        )
        return Outcome(result, org_id, envelope.id, details={"name": envelope.name})

    return await call.write(book_of(org_id), decide, weight=ALONE)


def envelope_fields(book: Book, envelope: Policy, *, with_share: bool = False) -> dict[str, Any]:
    """Return the fields of an `EnvelopeView`.

    The share takes a scan of the period, so writes leave it out.
    """
    rule = Rule.of(envelope, claims_of(book))
    cap, *per_peer = rule.limits
    key = cap.series.key(Attribution(org_id=envelope.org_id, at=cap.series.only_window or book.now))
    limits = [status_of(book, rule, cap, key)]
    for limit in per_peer:
        counters = book.where(Counter, series=limit.series.id, window_start=key.window_start)
        keys = sorted(CounterKey.of(one) for one in counters)
        limits += (status_of(book, rule, limit, one) for one in keys)
    fields: dict[str, Any] = envelope.terms | {
        "limits": [limit.view() for limit in limits],
        "reserved_first_share": _reserved_first_share(book, limits[0]) if with_share else None,
    }
    return fields


def _id(org_id: str, request: EnvelopeName) -> str:
    return derived_id("envelope", org_id, request.name)


def _record(book: Book, draft: Policy) -> tuple[dict[str, Any], list[str]]:
    named = {"name": draft.name, "org_id": draft.org_id, "operator_id": book.signer.operator_id}
    record = {"type": "envelope", **named, **draft.terms}
    if (name := draft.terms.get("billing_account")) is None:
        return record, []
    if (account := accounts_of(book).get(name)) is None:
        return record, [
            f"{name!r} is no account yet, so only spend that names it counts; see set_account"
        ]
    if not contains(account.org_id, draft.org_id):  # Its bills would leave the loans out.
        raise invalid("billing_account", "this account belongs to another org; publish it there")
    if account.provider_account_id:
        record["provider_account_id"] = f"{account.provider}:{account.provider_account_id}"
    return record, []


def _dropped(before: dict[str, Any], request: PublishEnvelopeRequest) -> Iterator[str]:
    """An envelope is replaced whole, which surprises whoever meant to change one term."""
    lost = ", ".join(
        f"{name} {before[name]}"
        for name, field in EnvelopeTerms.model_fields.items()
        if name not in request.model_fields_set and before.get(name, field.default) != field.default
    )
    if lost:
        yield f"This replaces the whole envelope, which no longer has {lost}"


def _ends_soon(terms: EnvelopeTerms, now: int) -> Iterator[str]:
    this_month = f"{to_datetime(now):%Y-%m}"
    if terms.period == this_month:
        yield f"It caps and lends only until {this_month} ends; the period 'month' recurs"
    elif not is_recurring(terms.period) and terms.period < this_month:
        yield f"{terms.period} is over, so it neither caps new spend nor lends"
    if terms.expires_at and f"{to_datetime(to_ms(terms.expires_at)):%Y-%m}" <= this_month:
        ends_at = to_ms(terms.expires_at)
        when = "is past" if ends_at <= now else "is this month"
        yield f"It lends nothing after {rfc3339(ends_at)}, which {when}"


def _reserved_first_share(book: Book, cap: LimitStatus) -> float | None:
    assert cap.key
    if cap.key.window_start < (book.head.archived_before or 0):
        return None  # An opening balance does not say whether its spend was reserved.
    postings, holds = Posting.table, Reservation.table
    in_period = [postings.c.at >= cap.key.window_start]
    if cap.resets_at:
        in_period.append(postings.c.at < cap.resets_at)
    query = (
        select(
            func.sum(case((was_admitted(holds), postings.c.cost), else_=0)),
            func.sum(postings.c.cost),
        )
        .outerjoin_from(postings, holds, holds.c.id == postings.c.reservation_id)
        .where(*counted_by(book, postings, cap, *in_period))
    )
    reserved, spent = book.connection.execute(query).one()
    return round(min(1, int(reserved) / int(spent)), 4) if spent and spent > 0 else None
