"""Holds one book's history and final answers against the three promises.

The journal gives only the order of the writes and the moments of expiry, and both are checked.
Every amount comes from what a client sent, and every decision from what it heard.
"""

from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from chaos.model import Model

WRITES = {"set_policy", "reserve", "commit", "release", "emit"}


class Problem(NamedTuple):
    kind: str
    """`over-admission`, `lost write`, `double count`, `false claim` or `fault`."""
    detail: str


def check(writes, statement):
    model = Model()
    return [
        *_answers(writes),
        *_receipts(writes, statement.journal),
        *_order(writes, statement.journal),
        *_replay(model, writes, statement.journal),
        *_reservations(model, statement.reservations),
        *_events(model, statement.events),
        *_totals(model, statement),
    ]


def _answers(writes):
    for write in writes:
        for attempt in write.attempts:
            refused = attempt.outcome == "answered" and "error" in attempt.answer
            if refused or attempt.outcome == "nonsense":
                yield Problem("fault", f"{write.id} was answered with {attempt.answer}")
        answers = [attempt.answer for attempt in write.answered]
        gists = [(one.get("receipt"), one.get("state") == "denied") for one in answers]
        if any(gist != gists[0] for gist in gists):
            yield Problem("false claim", f"{write.id} got answers that disagree: {answers}")


def _receipts(writes, journal):
    entries = [entry for entry in journal if entry["operation"] in WRITES]
    times = Counter(entry["details"]["request_id"] for entry in entries)
    kept = {
        (entry["details"]["request_id"], entry["sequence"], entry["hash"].removeprefix("sha256:"))
        for entry in entries
    }
    for write in writes:
        count = times.pop(write.id, 0)
        if count > 1:
            yield Problem("double count", f"{write.id} was carried out {count} times")
        if count and not write.answer:
            yield Problem("false claim", f"{write.id} was told `unavailable`, yet took effect")
        receipt = (write.answer or {}).get("receipt")
        if receipt and (write.id, receipt["sequence"], receipt["hash"]) not in kept:
            yield Problem("lost write", f"the journal lacks the receipt of {write.id}")
    for id in times:
        yield Problem("double count", f"the journal has {id}, which no client sent")


def _order(writes, journal):
    for number, (before, entry) in enumerate(zip([None, *journal], journal, strict=False), 1):
        if entry["sequence"] != number or entry["parent_hash"] != (before and before["hash"]):
            yield Problem("lost write", f"the journal's chain breaks at entry {number}")
            break
        if before and _time_of(entry) < _time_of(before):
            yield Problem("fault", f"time runs backwards at entry {number}")
    acknowledged = [write for write in writes if "receipt" in (write.answer or {})]
    latest_start = 0
    for write in sorted(acknowledged, key=lambda write: write.answer["receipt"]["sequence"]):
        if write.answered[0].ended_at < latest_start:
            yield Problem("false claim", f"{write.id} follows a write sent after its answer")
        latest_start = max(latest_start, write.attempts[0].sent_at)


def _replay(model, writes, journal):
    waiting = {write.id: write for write in writes if "receipt" in (write.answer or {})}
    deadlines = {}
    for entry in journal:
        id, now = entry.get("record_id"), _time_of(entry)
        if entry["operation"] == "expire" and id in deadlines:
            if now < deadlines[id]:
                yield Problem("over-admission", f"{id} lost its hold before its time")
            model.end(id, "expired")
        elif entry["operation"] in WRITES:
            write = waiting.pop(entry["details"]["request_id"], None)
            if write and entry["operation"] == "reserve":
                deadlines[id] = now + timedelta(seconds=write.request["ttl_seconds"])
            if write:
                yield from _apply(model, write)
    for write in waiting.values():  # Lost, but acknowledged: the balances must show them too.
        if write.request["op"] == "emit":
            yield from _apply(model, write)


def _apply(model, write):
    request, answer = write.request, write.answer
    named = [request, *request.get("events", ())]
    ids = {one.get(name) for one in named for name in ("reservation_id", "parent_reservation_id")}
    if any(id and id not in model.holds for id in ids):
        yield Problem("lost write", f"{write.id} draws on a reservation that the journal lacks")
        return
    match request["op"]:
        case "set_policy":
            model.set_policy(request)
        case "reserve":
            room, bound = model.room_for(request)
            asked, granted = Decimal(request["cost_usd"]), answer["state"] != "denied"
            if granted != (asked <= room):
                kind, verb = ("over-admission", "got") if granted else ("fault", "was denied")
                yield Problem(kind, f"{write.id} {verb} {asked} when {bound} had {room} left")
            model.reserve(answer["reservation_id"], request, granted=granted)
        case "commit":
            model.commit(request["reservation_id"], request.get("cost_usd"))
        case "release":
            model.end(request["reservation_id"], "released")
        case "emit":
            new = sum(map(model.emit, request["events"]))
            yield from _compare(f"the events that {write.id} added", answer["accepted"], new)


def _reservations(model, reservations):
    yield from _each_once("reservation", [r["reservation_id"] for r in reservations], model.holds)
    for found in reservations:
        if hold := model.holds.get(id := found["reservation_id"]):
            yield from _compare(f"the spend of {id}", found["spent"]["cost_usd"], hold.spent)
            yield from _compare(f"the hold of {id}", found["remaining"]["cost_usd"], hold.left)
            said, true = (found["state"], found["estimated"]), (hold.state, hold.is_estimate)
            if said != true:
                yield Problem("false claim", f"{id} has state and estimate {said}, not {true}")


def _events(model, events):
    yield from _each_once("event", [event["span_id"] for event in events], model.events)
    for event in events:
        if (span := event["span_id"]) in model.events:
            said, true = event["cost_usd"], model.events[span]
            if (said is None) != (true is None):
                yield Problem("false claim", f"{span} costs {said}, but was sent with {true}")
            elif said is not None:
                yield from _compare(f"the cost of {span}", said, true)


def _totals(model, statement):
    total = statement.total
    yield from _compare("the report's cost", total["cost_usd"], model.spent["whole-org", None])
    yield from _compare("the report's events", total["events"], len(model.events))
    estimates = sum(hold.asked for hold in model.holds.values() if hold.is_estimate)
    complete = not estimates and None not in model.events.values()
    if (Decimal(total["estimated_usd"]), total["complete"]) != (estimates, complete):
        yield Problem("false claim", f"{total} should have {estimates} estimated, {complete=}")
    yield from _each_once("policy", [policy["name"] for policy in statement.policies], model.caps)
    for policy in statement.policies:
        for limit in policy["limits"]:
            scope = policy["name"], limit.get("agent_id") or limit.get("task_id")
            yield from _compare(f"the spend of {scope}", limit["spent"], model.spent[scope])
            yield from _compare(f"the holds of {scope}", limit["held"], model.held[scope])


def _each_once(what, found, expected):
    found, expected = Counter(found), Counter(iter(expected))
    for id in expected - found:
        yield Problem("lost write", f"{what} {id} is missing")
    for id in found - expected:
        yield Problem("double count", f"{what} {id} is there once more than it was acknowledged")


def _compare(what, said, true):
    if Decimal(said) != true:
        kind = "lost write" if Decimal(said) < true else "double count"
        yield Problem(kind, f"{what}: {said}, where the history gives {true}")


def _time_of(entry):
    return datetime.fromisoformat(entry["timestamp"])
