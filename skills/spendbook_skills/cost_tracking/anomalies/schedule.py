"""The scheduled scan reads the books that have new facts, and escalates each incident once."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from spendbook_skills.accounting.escalations import notices
from spendbook_skills.accounting.escalations.questions import Question
from spendbook_skills.accounting.pauses.anomalies import pause_for_loop
from spendbook_skills.accounting.pauses.in_force import view_of
from spendbook_skills.accounting.reservations.admission import LimitStatus
from spendbook_skills.cost_tracking.anomalies.burn import period_limits
from spendbook_skills.cost_tracking.anomalies.history import PAUSE_MAX
from spendbook_skills.cost_tracking.anomalies.scan import (
    Seen,
    facts_by_book,
    finding_from,
    run_scan,
    signs_in,
)
from spendbook_skills.cost_tracking.anomalies.sources import Scope
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.journal import SYSTEM, EntryDraft
from spendbook_skills.ledger.ledger import Ledger, Snapshot
from spendbook_skills.ledger.tables import Attribution, Escalation
from spendbook_skills.ledger.writer import Job
from spendbook_skills.schemas.anomalies import Finding
from spendbook_skills.schemas.orgs import EVERY
from spendbook_skills.schemas.periods import DAY, HOUR, to_ms

ESCALATED_WITHIN = 2 * DAY
"""An incident that ended longer ago is not escalated."""
TRACED_BACK = 7 * DAY
"""The start of an incident is looked for this far back."""
ESCALATIONS_PER_SCAN_MAX = 100


class Alarm(NamedTuple):
    finding: Finding
    ids: list[str]
    """The first id is the one to escalate under. An earlier scan could have used any other."""
    limit_id: str | None


@dataclass
class Scanner:
    ledger: Ledger
    _scanned: dict[str, int] = field(default_factory=dict)
    """Each book had this many facts when this process last finished scanning it."""

    async def scan(self) -> None:
        sizes = await self.ledger.read(lambda snapshot: facts_by_book(snapshot, EVERY))
        changed = {book: n for book, n in sizes.items() if n != self._scanned.get(book)}
        if not changed:
            return
        by_book = await run_scan(self.ledger, sum(changed.values()), _alarms, list(changed))
        for book, alarms in by_book.items():
            for alarm in alarms:
                await self.ledger.write(book, Job(partial(_escalate, alarm)))
            if len(alarms) < ESCALATIONS_PER_SCAN_MAX:
                self._scanned[book] = changed[book]


def _alarms(snapshot: Snapshot, books: list[str]) -> dict[str, list[Alarm]]:
    alarms: dict[str, list[Alarm]] = {name: [] for name in books}
    for name, found in alarms.items():
        book = snapshot.book(name)
        scope = Scope(book, name, None, book.now - TRACED_BACK, book.now + HOUR)
        for seen in signs_in(scope, with_sequences=False):
            sign, ids = seen.sign, _ids(seen)
            is_due = sign.until > book.now - ESCALATED_WITHIN and not _is_escalated(book, ids)
            if is_due and len(found) < ESCALATIONS_PER_SCAN_MAX:
                limit_id = sign.limit.id if sign.limit else None
                found.append(Alarm(finding_from(snapshot, seen, []), ids, limit_id))
    return alarms


def _ids(seen: Seen) -> list[str]:
    sign = seen.sign
    if sign.limit:  # The id includes the cap, so that a cap that was raised warns again.
        return [derived_id(sign.kind, sign.limit.id, sign.limit.max)]
    cause = sign.kind, seen.agent, sign.narrowed_to
    if sign.kind == "undeclared_capability":
        return [derived_id(*cause)]
    # An incident is named for its first hour, and late events can move that.
    hours = [sign.since, *range(sign.since - PAUSE_MAX, sign.until + PAUSE_MAX, HOUR)]
    return [derived_id(*cause, hour) for hour in hours]


def _is_escalated(book: Book, ids: list[str]) -> bool:
    book.want(Escalation, ids)
    return any(book.get(Escalation, id) for id in ids)


def _escalate(alarm: Alarm, book: Book) -> None:
    if _is_escalated(book, alarm.ids):  # Another replica may have escalated it since the scan.
        return
    finding = alarm.finding
    about = Attribution(
        org_id=finding.org_id,
        agent_id=finding.agent_id,
        trace_id=next(iter(finding.example_trace_ids), None),
        capability=finding.capability,
        operation=finding.operation,
        at=book.now,
    )
    # An incident comes here once, so it does not pause an agent again that someone resumed.
    may_go_on = finding.kind == "runaway_loop" and book.now < to_ms(finding.until) + PAUSE_MAX
    pause = pause_for_loop(book, finding) if may_go_on else None
    paused = {"pause": view_of(book, pause).as_data()} if pause else {}
    stopped = " It is paused until someone resumes it." if pause else ""
    question = Question(
        "anomaly",
        finding.org_id,
        about,
        summary=finding.summary + stopped,
        rationale=(
            f"A scan for anomalies found this ({finding.kind}). "
            "To stop it, modify with pause: agent, task or org."
        ),
        limits=_limits(book, alarm),
        details={"finding": finding.as_data(), **paused},
    )
    escalation = notices.offer_top_up(book, alarm.ids[0], question)
    details = {"kind": finding.kind, "agent_id": finding.agent_id, **paused}
    book.append_entry(
        EntryDraft("escalate_anomaly", SYSTEM, finding.org_id, escalation.escalation_id, details)
    )


def _limits(book: Book, alarm: Alarm) -> list[LimitStatus]:
    """Read an alarm's limit as it stands now, because that is what a top-up adds to."""
    finding = alarm.finding
    limits = period_limits(book, finding.org_id, finding.agent_id) if alarm.limit_id else ()
    return [limit for limit in limits if limit.id == alarm.limit_id]
