"""A notice tells people about a limit without blocking anyone.

Each threshold of each counter gets at most one notice, and a minute's counter shares it with the
rest of its day.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from math import ceil

from msgspec import structs

from spendbook_skills.accounting.balances.counters import counter_at, used_of
from spendbook_skills.accounting.balances.postings import lineage_of
from spendbook_skills.accounting.escalations import questions
from spendbook_skills.accounting.escalations.questions import Question
from spendbook_skills.accounting.policies import top_ups
from spendbook_skills.accounting.policies.cache import put_config
from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.accounting.policies.locks import answer_may_top_up
from spendbook_skills.accounting.policies.scopes import CounterKey
from spendbook_skills.accounting.reservations import spending
from spendbook_skills.accounting.reservations.admission import (
    LimitStatus,
    reaches,
    status_of,
    threshold_reached,
)
from spendbook_skills.ledger.amounts import RESERVATIONS, UNIT_NAMES, UNITS, Stated
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.tables import (
    Attribution,
    Counter,
    Escalation,
    Policy,
    Posting,
    Reservation,
)
from spendbook_skills.ledger.tables.escalation_json import TopUp, TopUpOffer
from spendbook_skills.schemas.escalations import TIMEOUT_SECONDS_MAX, Kind, Priority
from spendbook_skills.schemas.periods import DAY, HOUR, SECOND
from spendbook_skills.schemas.policies import format_amount

NOTICES_PER_DAY_MAX = 20
"""This many of one kind are sent about one limit, however many agents or tasks it counts apart."""

_PRIORITIES: dict[Kind, Priority] = {
    "warning": "low",
    "limit_reached": "high",
    "overrun": "critical",
}
_ONCE_A_DAY = "This limit is for each minute, and is told of once in a UTC day."

_Spenders = dict[tuple[CounterKey, int], Posting]


def note_spend(book: Book) -> None:
    """Send the notices that the spend of the present write calls for."""
    # Only now are the counters settled: within a write, an event comes before its adjustment.
    if book.unjournaled(Posting) and (limits := list(_changed_limits(book))):
        overruns = dict(_overruns(book))
        written: dict[str | None, Reservation] = {
            one.id: one for one in book.unjournaled(Reservation)
        }
        spenders = cache(partial(_largest_postings, book))  # Few writes send a notice.
        for limit in limits:
            # A reservation that names no task has a counter of its own, under its id.
            lone = written.get(limit.key.task_id) if limit.key else None
            overran = overruns.get((limit.key, limit.unit))
            if overran and limit.spent + limit.held > limit.max:
                _notify(book, "overrun", limit, overran)
            elif limit.spent and limit.spent >= limit.max:
                _notify(book, "limit_reached", limit, lone, spenders=spenders)
            elif (percent := _warns_at(book, limit, limit.spent)) is not None:
                _notify(book, "warning", limit, lone, percent, spenders)


def note_request(book: Book, asked: Reservation, limits: Sequence[LimitStatus]) -> None:
    """Send the notices that a held or denied request calls for."""
    for limit in limits:
        # A hold is an upper bound, so it alarms only once another request finds it in the way.
        if limit.rule and not limit.fits:
            _notify(book, "limit_reached", limit, asked)
        elif (percent := _warns_at(book, limit, limit.spent + limit.held)) is not None:
            _notify(book, "warning", limit, asked, percent)


def _warns_at(book: Book, limit: LimitStatus, used: int) -> float | None:
    """A warning comes too late for a limit that is used up, or whose period has ended."""
    if limit.rule and 0 < used < limit.max and _lasts(book, limit.resets_at):
        return threshold_reached(limit.rule, used, limit.max)
    return None


def _lasts(book: Book, until: int | None) -> bool:
    return until is None or book.now < until


def _changed_limits(book: Book) -> Iterator[LimitStatus]:
    """Yield the limits on the counters that this write changed, unless they are far from full."""
    rules = rules_of(book)
    for counter in {counter.id: counter for counter in book.unjournaled(Counter)}.values():
        limits = rules.counting.get(counter.series, ())
        if limits and counter.task_id and book.head.archived_before:  # Add the task's balance.
            counter = counter_at(book, rules.series_named(counter.series), CounterKey.of(counter))
        for rule, limit in limits:
            is_near = reaches(sum(used_of(counter, limit.unit)), rule.first_threshold, limit.max)
            if is_near and rule.applies_to(key := CounterKey.of(counter)):
                yield status_of(book, rule, limit, key)


def _overruns(book: Book) -> Iterator[tuple[tuple[CounterKey | None, int], Reservation]]:
    """Yield each counter and unit in which a changed reservation has spent more than it held."""
    for reservation in {one.id: one for one in book.unjournaled(Reservation)}.values():
        spent = spending.spent(reservation)
        reserved = reservation.reserved if reservation.granted else Stated(0, 0, 0)
        over = [u for u in UNITS if (held := reserved[u]) is not None and spent[u] > held]
        if over:
            for _, key, _ in rules_of(book).counters_of(lineage_of(book, reservation)):
                yield from (((key, unit), reservation) for unit in over)


def _largest_postings(book: Book) -> _Spenders:
    """Find the posting of the present write that added most to each counter, in each unit."""
    largest: _Spenders = {}
    for posting in book.unjournaled(Posting):
        holder = posting.reservation_id and book.require(Reservation, posting.reservation_id)
        lineage = [*lineage_of(book, holder), posting] if holder else [posting]
        keys = (key for _, key, _ in rules_of(book).counters_of(lineage))
        for key, unit in product(keys, UNITS):
            other = largest.get((key, unit))
            if posting.amounts[unit] > (other.amounts[unit] if other else 0):
                largest[key, unit] = posting
    return largest


def _notify(
    book: Book,
    kind: Kind,
    limit: LimitStatus,
    cause: Reservation | None = None,
    percent: float | None = None,
    spenders: Callable[[], _Spenders] = dict,
) -> None:
    if limit.rule is None or limit.key is None:
        return
    queue = derived_id(kind, limit.rule.policy.id, limit.name, book.now // DAY)
    if percent not in (None, limit.rule.terms.warn_at_percent):
        queue = derived_id(queue, percent)  # Early warnings must not crowd out the later ones.
    id = _notice_id(kind, limit, cause)
    if percent is not None:
        book.want(Escalation, [queue])
        id = _warning_id(book, id, percent, len(limit.rule.terms.thresholds))
    sufficient = [id, queue]  # The day's last notice has the id of its queue.
    if kind == "limit_reached":
        sufficient.append(_notice_id("overrun", limit, cause))
    book.want(Escalation, sufficient)  # Every write near a cap asks, so one query loads them all.
    if any(book.get(Escalation, one) for one in sufficient):
        return
    if book.count(Escalation, kind=kind, queue=queue) >= NOTICES_PER_DAY_MAX:
        questions.ask(book, queue, _overflow_notice(book, kind, limit, percent))
        return
    spender = spenders().get((limit.key, limit.unit)) or cause
    agent_id = spender.agent_id if spender else None
    about = cause or Attribution(
        org_id=limit.org_id,
        agent_id=limit.key.agent_id or agent_id,
        task_id=limit.key.task_id,
        at=book.now,
    )
    who = f" It was set off by {agent_id} in {spender.org_id}." if spender and agent_id else ""
    headline = _headline(kind, limit, percent)
    details: dict[str, object] = {"reservation_id": cause.id} if cause else {}
    if percent is not None:
        details["threshold_percent"] = percent
    observing = "" if limit.enforced else " (observed, not enforced)"
    lasts = ceil(max(HOUR, (limit.resets_at or book.now * 2) - book.now) / SECOND)
    question = Question(
        kind,
        limit.org_id,
        about,
        summary=f"{headline} in {limit.org_id}{observing}: {limit.describe()}.{who}",
        rationale=_ONCE_A_DAY if _is_for_a_minute(limit) else "",
        priority=_PRIORITIES[kind],
        timeout_seconds=min(lasts, TIMEOUT_SECONDS_MAX),
        limits=[limit],
        details=details,
    )
    offer_top_up(book, id, question, queue)


def _headline(kind: Kind, limit: LimitStatus, percent: float | None) -> str:
    if percent is not None:
        return f"A budget has reached {percent:g}%"
    if kind == "overrun":
        return "Spend above a reservation broke a cap"
    if limit.requested and limit.unit != RESERVATIONS:
        return f"A request for {format_amount(limit.view().requested or 0)} did not fit"
    return "A limit is reached"


def _overflow_notice(book: Book, kind: Kind, limit: LimitStatus, percent: float | None) -> Question:
    assert limit.rule and limit.key
    headline = _headline(kind, structs.replace(limit, requested=None), percent)
    apart = [field for field, _ in limit.key.scope] or ["agent_id", "task_id"]
    policy = limit.rule.policy.name
    return Question(
        kind,
        limit.org_id,
        Attribution(org_id=limit.org_id, at=book.now),
        summary=(
            f"{headline} in {limit.org_id} for more than {NOTICES_PER_DAY_MAX} of those that "
            f"{limit.name} of {policy!r} counts separately, today."
        ),
        rationale=(
            "The rest get no notice of this kind until the day ends in UTC. A cost_report by "
            f"{' or '.join(apart)} shows them. Approving only acknowledges this."
        ),
        priority=_PRIORITIES[kind],
        details={"more_omitted": True, "policy": policy, "limit": limit.name},
    )


def _notice_id(kind: Kind, limit: LimitStatus, cause: Reservation | None) -> str:
    """The id includes the cap, so that a cap that was raised warns again."""
    assert limit.rule and limit.key
    key = limit.key
    if cause and key.task_id == cause.id:  # Requests that name no task share their notice.
        period = limit.rule.terms.window_at(cause.at)
        key = key._replace(task_id=None, window_start=period.start)
    if limit.rule.terms.period == "minute":
        key = key._replace(window_start=key.window_start // DAY * DAY)
    return derived_id(kind, limit.rule.policy.id, limit.name, key.id, limit.max)


def _warning_id(book: Book, first_id: str, percent: float, expected: int) -> str:
    """Find a counter's warning that told of this percentage or more, or else the id of its next.

    Each id derives from the one before, so a change of thresholds repeats nothing.
    """
    ids = [first_id]
    while len(ids) < expected:
        ids.append(derived_id(ids[-1]))
    book.want(Escalation, ids)
    id = first_id
    while (earlier := book.get(Escalation, id)) and _percent_told(earlier) < percent:
        id = derived_id(id)
    return id


def _percent_told(warning: Escalation) -> float:
    """A warning of the first release names no threshold, but shows the rounded share in use."""
    details = warning.request["details"] or {}
    return float(details.get("threshold_percent", details["limits"][0]["percent_used"] + 0.005))


def _is_for_a_minute(limit: LimitStatus) -> bool:
    return limit.series is not None and limit.series.per == "minute"


def offer_top_up(book: Book, id: str, question: Question, queue: str | None = None) -> Escalation:
    """Open a notice whose limits an approver can raise."""
    # No later request uses the counter of one that names no task.
    alone = [question.about.id] if isinstance(question.about, Reservation) else []
    offers: list[TopUpOffer] = [
        {
            "policy": limit.rule.policy.id,
            "limit": limit.id,
            "unit": limit.unit,
            "until": limit.resets_at or limit.rule.terms.window_at(book.now).end,
            "counter": top_ups.stored(limit.key),
        }
        for limit in question.limits
        if limit.rule and limit.key and limit.key.task_id not in alone
        # A top-up ends with the policy's period, and nobody answers within the minute.
        if limit.rule.terms.period != "minute"
        # An envelope's cap is signed, so no approver can raise it.
        if _lasts(book, limit.resets_at) and not limit.rule.envelope and limit.unit in UNITS
    ]
    names = list(dict.fromkeys(UNIT_NAMES[offer["unit"]] for offer in offers))
    units, details = " or ".join(names), question.details | {"top_up_units": names}
    how = f" To add to the limit until its period ends, modify with {units}." if offers else ""
    if offers and any(limit.rule and limit.rule.policy.locked_by for limit in question.limits):
        how += " For a locked cap, that needs an admin of the org that locked it."
    rationale = f"{question.rationale} Nothing waits on this; approving only acknowledges it.{how}"
    question = replace(question, rationale=rationale.strip(), details=details)
    return questions.ask(book, id, question, queue=queue, terms={"top_ups": offers})


def top_ups_from(book: Book, notice: Escalation, amounts: Stated) -> list[TopUpOffer]:
    """Return the offers that these amounts accept, unless their limit or period has ended."""
    if notice.terms is None or "top_ups" not in notice.terms:
        return []
    return [
        offer
        for offer in notice.terms["top_ups"]
        if amounts[offer["unit"]]
        and _lasts(book, offer["until"])
        and top_ups.is_in_force(book, notice, offer)
        and (
            not notice.response or answer_may_top_up(notice, book.require(Policy, offer["policy"]))
        )
    ]


def top_up(book: Book, notice: Escalation, amounts: Stated) -> None:
    for offer in top_ups_from(book, notice, amounts):
        policy = book.require(Policy, offer["policy"])
        amount = amounts[offer["unit"]] or 0
        added = TopUp(limit=offer["limit"], amount=amount, until=offer["until"])
        if "counter" in offer:
            added["counter"] = offer["counter"]
        lasting = [one for one in policy.top_ups or () if _lasts(book, one["until"])]
        put_config(book, policy.but(top_ups=[*lasting, added]))
