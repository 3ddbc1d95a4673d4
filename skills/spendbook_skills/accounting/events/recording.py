"""Record each event once, however often it is sent."""

import json
from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from spendbook_skills.accounting import approvals
from spendbook_skills.accounting.balances.room import Room
from spendbook_skills.accounting.events import books, spans
from spendbook_skills.accounting.events.posting import Move, amend, as_counted, count, is_unpriced
from spendbook_skills.accounting.events.spans.authority import sender_id
from spendbook_skills.accounting.events.spans.family import keys_for
from spendbook_skills.accounting.pricing.quotes import lacks_in, quote
from spendbook_skills.accounting.reservations import inheritance, ownership, spending
from spendbook_skills.ledger import horizon
from spendbook_skills.ledger.amounts import Amounts
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id, digest, shared_id
from spendbook_skills.ledger.tables import Amendment, Reservation, StoredEvent
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.base import counted
from spendbook_skills.schemas.errors import Refusal, invalid
from spendbook_skills.schemas.events import Event
from spendbook_skills.schemas.inheritance import SPAN_INHERITS
from spendbook_skills.schemas.money import to_nanos
from spendbook_skills.schemas.periods import DAY
from spendbook_skills.schemas.states import State
from spendbook_skills.schemas.usage import tokens_in

_EVENT_AMOUNT_NAMES = ("cost_usd_estimated", "tokens_consumed", "compute_ms")
# These say where an event goes, and a commit fills them in, so a repeat may differ in them.
_NOT_CONTENT = {"org_id", "reservation_id"}
_DEFAULTS = {
    name: field.default
    for name, field in Event.model_fields.items()
    if not field.is_required() and field.default is not None
}
"""A field that is given as null counts as left out, so only these defaults can be given."""
_BLANK = StoredEvent(id="", book="", org_id="", at=0, content_hash="", span_id="", status="")
_with_floats = json.JSONEncoder(sort_keys=True).encode

_NO_RESERVATION = "recorded without a reservation, as this key cannot use the one named"
_MAY_REPEAT = "that may repeat the call of another span; in doubt, the larger amount counts"
_UNPRICED = "with no known cost for all or part of the usage, which cost limits cannot count"
_INCOMPLETE = "with an incomplete cost, as there is no rate for {!r}"
_NO_AMOUNTS = "with no cost, tokens or compute time, which budgets cannot use"


@dataclass
class Intake:
    """This says what became of a batch of events."""

    accepted: int = 0
    duplicates: int = 0
    rejected: dict[int, Refusal] = field(default_factory=dict)
    warning_counts: Tally[str] = field(default_factory=Tally)

    def absorb(self, other: "Intake") -> None:
        self.accepted += other.accepted
        self.duplicates += other.duplicates
        self.rejected |= other.rejected
        self.warning_counts += other.warning_counts

    @property
    def warnings(self) -> list[str]:
        return [f"{counted(times, 'event')} {text}" for text, times in self.warning_counts.items()]


def record_events(
    book: Book, caller: Caller, request_id: str, events: Iterable[tuple[int, Event]]
) -> Intake:
    """Record events, given with their places in the request. One that is refused harms no other."""
    intake = Intake()
    drafts: dict[int, StoredEvent] = {}
    for index, event in events:
        span_id = event.span_id or derived_id(caller.id_space, request_id, index)
        try:
            drafts[index] = _draft(book, caller, event, span_id)
        except Refusal as refusal:
            intake.rejected[index] = refusal
        else:
            if event.reservation_id and not drafts[index].reservation_id:
                intake.warning_counts[_NO_RESERVATION] += 1

    book.want(StoredEvent, ids := [draft.id for draft in drafts.values()])
    horizon.want_marks(book, ids)
    fresh: dict[str, StoredEvent] = {}
    repeats: dict[int, StoredEvent] = {}
    room = Room(book)
    all_fit = len(drafts) > 1 and _fit_together(book, drafts.values())
    for index, draft in drafts.items():
        if draft.id in fresh or book.get(StoredEvent, draft.id):
            repeats[index] = draft
            continue
        try:
            _refuse_if_archived(book, draft)
            if not all_fit:
                room.take([(draft.org_id, draft.amounts.or_zero())], _EVENT_AMOUNT_NAMES)
        except Refusal as refusal:
            intake.rejected[index] = refusal
        else:
            fresh[draft.id] = draft
    _store(book, list(fresh.values()), intake)
    if repeats:
        _repeat_all(book, repeats, intake)
    return intake


def _repeat_all(book: Book, repeats: dict[int, StoredEvent], intake: Intake) -> None:
    book.want(Amendment, (draft.id for draft in repeats.values()))
    for index, draft in repeats.items():
        try:
            _repeat(book, draft)
        except Refusal as refusal:
            intake.rejected[index] = refusal
        else:
            intake.duplicates += 1


def _refuse_if_archived(book: Book, draft: StoredEvent) -> None:
    """The field is not `timestamp_ms`, as a client would then send the event without its time."""
    before = book.head.archived_before
    if before and horizon.may_be_archived(book, draft.id, draft.at if draft.dated else None):
        raise horizon.archived("span_id", "so this event is too old to tell from a repeat", before)


def _fit_together(book: Book, drafts: Iterable[StoredEvent]) -> bool:
    """No amount is negative, so where there is room for all, no event needs a check of its own."""
    by_org: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for one in drafts:
        by_org[one.org_id].append((one.cost or 0, one.tokens or 0, one.compute_ms or 0))
    totals = [(org, Amounts(*map(sum, zip(*rows, strict=True)))) for org, rows in by_org.items()]
    try:
        Room(book).take(totals)
    except Refusal:
        return False
    return True


def identity_of(book: Book, caller: Caller, event: Event, span_id: str) -> str:
    """The id uses the org as sent, so an event is the same with and without its reservation."""
    org_id = event.org_id or books.home_in(book, caller)
    trace = shared_id(org_id, caller.agent_id, event.trace_id)
    # A trace's events lie together in the index, so a batch rewrites far fewer of its pages.
    return trace[:12] + derived_id(trace, span_id)[:20]


def _content_hash(event: Event, usage: dict[str, Any] | None) -> str:
    """The hash leaves out defaults, so that a later field makes no repeat look different."""
    values = vars(event)
    content = {name: values[name] for name in event.__pydantic_fields_set__ - _NOT_CONTENT}
    for name, default in _DEFAULTS.items():
        if values[name] == default and name in content:
            del content[name]
    if (cost := event.cost_usd_estimated) is not None:
        content["cost_usd_estimated"] = str(cost)
    if usage is not None:
        content["usage"] = {name: count for name, count in usage.items() if count}
    if event.metadata:  # It may hold floats, which only this encoder is sure to spell as before.
        content["metadata"] = _with_floats(event.metadata)
    return digest(content)[:32]


def placed(
    book: Book, caller: Caller, event: Event, above: Reservation | None = None
) -> StoredEvent:
    """Work out whose spend an event is, when it counts, and which reservation it draws on.

    The row that this gives has no id and no amounts yet.
    """
    above = None if above and above.to_operator else above
    org_id = inheritance.org_beneath(caller, event.org_id, above)
    if above and not ownership.takes_events(caller, above):
        above = None
    alone = _BLANK.but(
        book=book.name,
        org_id=org_id,
        agent_id=inheritance.agent_of(caller, event, above),
        goal_id=event.goal_id,
        task_id=event.task_id,
        trace_id=event.trace_id,
        capability=event.capability,
        operation=event.operation,
        provider=event.provider,
        model=event.model,
        billing_account=event.billing_account,
        tags=event.tags,
        at=event.timestamp_ms or _usual_time(book, above),
    )
    return alone.but(**inheritance.for_event(book, alone, above)) if above else alone


def _draft(book: Book, caller: Caller, event: Event, span_id: str) -> StoredEvent:
    above = None
    if (named := event.reservation_id) and not (above := ownership.usable(book, caller, named)):
        horizon.refuse_if_archived(book, caller, named, "reservation_id")
    draft = placed(book, caller, event, above)
    books.require_in_book(book, draft.org_id)
    if draft.at > book.now + DAY:
        raise invalid("timestamp_ms", "more than a day in the future; is it in milliseconds?")
    cost, tokens = event.cost_usd_estimated, event.tokens_consumed
    usage = event.usage.as_given() if event.usage else None
    draft = draft.but(
        id=identity_of(book, caller, event, span_id),
        content_hash=_content_hash(event, usage),
        dated=event.timestamp_ms is not None or None,
        span_id=span_id,
        parent_span_id=event.parent_span_id,
        response_id=event.response_id,
        duration_ms=event.duration_ms,
        status=event.status,
        error_class=event.error_class,
        cost=None if cost is None else to_nanos(cost),
        tokens=tokens_in(usage) if tokens is None and usage else tokens,
        compute_ms=event.compute_ms,
        usage=usage,
        service_tier=event.service_tier,
        attributes=event.metadata,
    )
    if event.span_kind:
        draft = draft.but(**keys_for(book, event, span_id), **_as_span(caller, event, draft))
    # A step that names a model and no usage, as an agent's span does, called none.
    if cost is None and draft.model and (usage or draft.span_kind != "step"):
        listed, price = quote(book, draft, usage, draft.service_tier)
        return draft.but(cost=listed, price=price)
    return draft


def _usual_time(book: Book, above: Reservation | None) -> int:
    """An event that describes a commit stays on its billed day, or it would count on two days."""
    if above is None or above.committed_at is None:
        return book.now
    at = spending.commit_date(above) if above.run else above.at
    return at if at < (book.head.billed_until or 0) else book.now


def _as_span(caller: Caller, event: Event, draft: StoredEvent) -> dict[str, Any]:
    # An org that is only the key's own is not stated, and passes nothing down.
    given = draft.but(
        org_id=event.org_id or draft.reservation_id,
        agent_id=None if event.inherit_agent else draft.agent_id,
    )
    return {
        "span_kind": event.span_kind,
        "sender": sender_id(caller.org_id, caller.agent_id),
        "stated": [name for name in SPAN_INHERITS if getattr(given, name)],
    }


def _store(book: Book, events: list[StoredEvent], intake: Intake) -> None:
    if not events:
        return
    book.append(events)
    for reservation_id in {event.reservation_id: None for event in events}:
        _stop_waiting(book, reservation_id)
    moves: list[Move] = [(event, 1) for event in events if not event.span_kind]
    if arrivals := [event for event in events if event.span_kind]:
        recounted = spans.recount(book, arrivals)
        moves += recounted.moves
        if recounted.doubted:
            intake.warning_counts[_MAY_REPEAT] += recounted.doubted
    count(book, moves)
    intake.accepted = len(events)
    new = {event.id for event in events}
    for event, _ in moves:
        lacks = event.price and lacks_in(event.price)
        if (event.cost is not None and not lacks) or event.id not in new:
            continue
        if lacks:
            intake.warning_counts[_INCOMPLETE.format(lacks[0])] += 1
        elif is_unpriced(event):
            intake.warning_counts[_UNPRICED] += 1
        elif event.amounts == (None, None, None) and not event.span_kind:
            intake.warning_counts[_NO_AMOUNTS] += 1


def _stop_waiting(book: Book, reservation_id: str | None) -> None:
    """Once the money is spent, there is nothing left to approve."""
    if (
        reservation_id
        and (above := book.require(Reservation, reservation_id)).state == State.PENDING_APPROVAL
    ):
        approvals.withdraw(book, above)


def _repeat(book: Book, draft: StoredEvent) -> None:
    first = book.require(StoredEvent, draft.id)
    counts_under = as_counted(book, first).reservation_id
    elsewhere = counts_under and draft.reservation_id not in (None, counts_under)
    if first.content_hash != draft.content_hash or elsewhere:
        cause = "an event with this trace_id and span_id has other content; the first one stands"
        raise Refusal("event_conflict", f"span_id: {cause}", "span_id")
    if draft.reservation_id and not counts_under:
        # It was emitted alone and then committed. Outside the commit, it would count twice.
        _stop_waiting(book, draft.reservation_id)
        amend(book, first, reservation_id=draft.reservation_id)
