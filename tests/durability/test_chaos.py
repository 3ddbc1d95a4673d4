"""The short form of `make chaos`, and proof that its checker can fail."""

import copy
import itertools
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from chaos.__main__ import SCENARIOS, share_out
from chaos.approvers import respond
from chaos.archives import archives
from chaos.billing import compare_and_apply_bill, report_spend, undo_bill
from chaos.books import APPROVAL_SECONDS, NEEDS_APPROVAL
from chaos.checker import check
from chaos.clients import read_all
from chaos.clock import DAY_SECONDS
from chaos.full_disk import full_disk
from chaos.jobs import LOAN_LIFETIME, event_of
from chaos.kills import kills
from chaos.processes import QuickServer, faults_in
from chaos.replicas import missing_program, replicas
from chaos.verdicts import judge
from chaos.workload import Workload
from tests.support.callers import event
from tests.support.programs import missing
from tests.support.servers import eventually

SEED = 1


def assert_promises_kept(verdict):
    assert verdict.problems == []
    assert verdict.decisions["held"] and verdict.decisions["denied"]


def test_kills_on_sqlite_break_no_promise(tmp_path):
    verdict = kills(tmp_path, SEED)
    assert_promises_kept(verdict)
    assert verdict.effects["kills that cut a request off"]


def test_faults_among_replicas_break_no_promise(tmp_path):
    if program := missing_program():
        missing(program)
    verdict = replicas(tmp_path, SEED)
    assert_promises_kept(verdict)
    assert verdict.faults["replicas frozen with a book's lock, between statements"]
    assert verdict.faults["commits whose reply never reached the replica"]
    assert verdict.attempts["cut"] and verdict.attempts["silent"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="prlimit is Linux's")
def test_a_full_disk_grants_nothing_and_needs_no_restart(tmp_path):
    verdict = full_disk(tmp_path, SEED)
    assert_promises_kept(verdict)
    assert verdict.effects["reservations told `unavailable` and never sent again"]


def test_an_archive_that_is_killed_midway_breaks_no_promise(tmp_path):
    verdict = archives(tmp_path, SEED)
    assert_promises_kept(verdict)
    assert verdict.faults["archives killed midway"] and verdict.effects["events archived"]


@pytest.mark.parametrize("faults", [5, 6, 41, 2000])
def test_a_count_of_faults_is_shared_out_whole(faults):
    counts = share_out(faults, list(SCENARIOS)).values()
    assert sum(counts) == faults and min(counts) >= 1


def test_every_traceback_is_a_fault_but_that_of_a_worker_that_never_got_its_work():
    def log_of(program):
        command = [sys.executable, "-c", program, "--multiprocessing-fork"]
        return subprocess.run(command, input="", capture_output=True, text=True).stderr

    orphan = log_of("from multiprocessing.spawn import spawn_main; spawn_main(0, tracker_fd=2)")
    other = log_of("import pickle; pickle.loads(b'')")
    assert orphan.splitlines()[-1] == other.splitlines()[-1]
    assert faults_in(orphan + other + orphan) == [other.strip()]


class Rig:
    """A real ledger to wrong, in ways that `spendbook verify` cannot see."""

    def __init__(self, server):
        self.server, self.workload = server, Workload(server, SEED)
        self.client = self.workload.client("client", "north")
        self.write = self.client.write

    def reserve(self, task, cost, sender="org", **more):
        asked = {"agent_id": "ant", "trace_id": task, "cost_usd": cost, "ttl_seconds": 86400}
        return self.write(sender, op="reserve", **asked, **more)

    def open_case(self, write):
        def look():
            named = {"reservation_id": id_of(write), "state": "open"}
            return self.client.read("approver", op="query", **named)["escalations"]

        return eventually(look)[0]

    def wait_for_decisions(self, count):
        def decided():
            entries = self.client.read("admin", op="journal", org_id="north", limit=500)["entries"]
            return sum(entry["operation"] == "decide_escalation" for entry in entries) == count

        eventually(decided)

    def judge(self):
        return judge(self.workload, [self.server])


def id_of(write):
    return write.answer["reservation_id"]


def kinds(problems):
    return {problem.kind for problem in problems}


def test_the_checker_finds_a_lost_write_and_a_double_count(tmp_path):
    with closing(QuickServer(tmp_path / "data")) as server:
        rig = Rig(server.start())
        held = rig.reserve("task", "1.00")
        shutil.copytree(tmp_path / "data", tmp_path / "before")
        rig.write("org", op="commit", reservation_id=id_of(held), cost_usd="0.70")
        server.kill()
        shutil.rmtree(tmp_path / "data")
        (tmp_path / "before").rename(tmp_path / "data")
        server.start()
        verdict = rig.judge()
        assert kinds(verdict.problems) == {"lost write"}
        assert "loans" in verdict.never_happened

        rig.workload.history[:] = [one for one in verdict.history if one.request["op"] != "commit"]
        server.admin.emit(event=event("0.25") | {"org_id": "north"})
        assert kinds(rig.judge().problems) == {"double count"}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """A real history with everything that must happen. Its writes are given by name."""
    with closing(QuickServer(tmp_path_factory.mktemp("chaos") / "data")) as server:
        rig = Rig(server.start())
        rig.workload.before_a_fault()
        writes = {**fill_limits(rig), **ask_people(rig), **lend(rig), **report(rig), **bill(rig)}
        writes |= use_a_run(rig) | pause(rig) | emit_in_slices(rig)
        serve_customers(rig)
        reserve_together(rig)
        server.clock.skip(APPROVAL_SECONDS)
        writes["next hour"] = rig.reserve("next hour", "0.50", tokens=3200)
        rig.workload.before_a_fault()
        return rig.judge(), writes


def fill_limits(rig):
    full = rig.reserve("full", "3.20", tokens=3200)
    rig.write("org", op="release", reservation_id=id_of(full))
    terms = next(one for one in rig.workload.history if one.request["name"] == "each-task")
    return {"task limits": terms, "full": full}


def pause(rig):
    scope = {"org_id": "north", "task_id": "paused", "agent_id": "ant"}
    paused = rig.write("admin", op="pause", reason="A loop", **scope)
    rig.reserve("paused", "0.01")
    resumed = rig.write("admin", op="resume", **scope)
    rig.write("org", op="release", reservation_id=id_of(rig.reserve("paused", "0.01")))
    return {"pause": paused, "resume": resumed}


def serve_customers(rig):
    rig.reserve("no customer", "0.01", goal_id="sale-one")
    rig.reserve("small", "1.60", tags={"customer": "small"})
    rig.reserve("hasty", "1.60", tags={"customer": "hasty"})
    for customer, cost in [("large", "1.60"), *[("chatty", "0.01")] * 9]:
        asked = rig.reserve(customer, cost, tags={"customer": customer}, goal_id="sale-two")
        if asked.answer["state"] == "held":
            rig.write("org", op="release", reservation_id=id_of(asked))


def use_a_run(rig):
    subject = {"agent_id": "bee", "trace_id": "run", "ttl_seconds": 3600}
    run = rig.write("org", op="reserve", run={"cap_usd": "0.30", "soft": False}, **subject)
    call = subject | {
        "parent_reservation_id": id_of(run),
        "cost_usd": "0.20",
        "on_expiry": "commit",
    }
    first, _ = (rig.write("org", op="reserve", **call) for _ in range(2))
    return {"run": run, "unsettled": first}


def ask_people(rig):
    asked = {
        "approved": rig.reserve("approved", "0.10", tokens=3201, escalate=True),
        "modified": rig.reserve("modified", "0.10", operation=NEEDS_APPROVAL),
        "rejected": rig.reserve("rejected", "0.10", operation=NEEDS_APPROVAL),
        "ignored": rig.reserve("ignored", "0.10", operation=NEEDS_APPROVAL),
        "top-up": rig.reserve("top-up", "0.10", tokens=3300),
    }
    answers = {
        "approved": {"decision": "approve"},
        "modified": {"decision": "modify", "modified_input": {"cost_usd": "0.05"}},
        "rejected": {"decision": "reject"},
        "top-up": {"decision": "modify", "modified_input": {"tokens": 100}},
    }
    writes = {n: respond(rig.client, rig.open_case(asked[n]), **one) for n, one in answers.items()}
    rig.wait_for_decisions(len(answers))
    assert rig.reserve("top-up", "0.10", tokens=3300).answer["state"] == "held"
    return writes | {"ignored": asked["ignored"]}


def lend(rig):
    terms = {"to_operator": "local", "root_task_id": "lent", "authority_scope": "task:execute"}
    terms["expires_at"] = (rig.server.clock.now() + LOAN_LIFETIME).isoformat(timespec="seconds")
    amount = {"max_amount": "0.30", "currency": "USD", "period": "month"}
    loan = rig.write("peer", op="request_reservation", **terms, **amount)
    rig.client.send(loan)
    draw = rig.reserve("lent", "0.30", "ant", parent_reservation_id=id_of(loan))
    rig.write("ant", op="commit", reservation_id=id_of(draw), cost_usd="0.20")
    idle = {"reservation_id": id_of(loan), "may_be_refused": ("forbidden", "reservation_id")}
    assert rig.write("bee", op="commit", cost_usd="500", **idle).answer["error"]
    ending = rig.write("ant", op="commit", reservation_id=id_of(loan), cost_usd="0.25")
    return {"loan": loan, "ending": ending}


def report(rig):
    subject = {"agent_id": "bee", "trace_id": "reported", "tokens_consumed": 100}
    call = {"response_id": "call", "timestamp_ms": rig.server.clock.nanoseconds() // 10**6}
    traced = event_of(subject, "traced", 9, span_kind="model_call", **call)
    guarded = traced | {"span_id": "guard", "parent_span_id": "traced", "span_kind": "guarded_call"}
    rig.write("org", op="emit", events=[traced])
    named = {"org_id": "north", "trace_id": "reported", "span_id": "free", "reason": "A mistake"}
    return {
        "second report": rig.write("bee", op="emit", events=[guarded]),
        "free": rig.write("org", op="emit", events=[event_of(subject, "free", 0)]),
        "correction": rig.write("admin", op="correct", tokens=50, **named),
    }


def bill(rig):
    day = int(rig.server.clock.now().timestamp()) // DAY_SECONDS - 2
    report_spend(rig.client, day, "early", 20)
    applied = compare_and_apply_bill(rig.client, day, 30)
    late = report_spend(rig.client, day, "late", 25)
    undo_bill(rig.client, applied)
    return {"late spend": late}


def reserve_together(rig):
    asked = {"op": "reserve", "agent_id": "bee", "trace_id": "together", "ttl_seconds": 86400}
    rig.client.write_together("org", [asked | {"cost_usd": "0"}] * 2)


def emit_in_slices(rig):
    """The ledger slices an emit only once another book's small write has come during one."""
    south, spans = rig.workload.client("neighbour", "south"), itertools.count()
    subject = {"agent_id": "bee", "trace_id": "many"}

    def emit(client, count):
        events = [event_of(subject, f"many-{next(spans)}", 0) for _ in range(count)]
        return client.write("org", op="emit", events=events)

    def is_sliced():
        with ThreadPoolExecutor() as threads:
            large = threads.submit(emit, rig.client, 60)
            while not large.done():
                emit(south, 1)
        entries = read_all(rig.server.port, "entries", op="journal", org_id="north")
        ids = [entry["details"].get("request_id") for entry in entries]
        return ids.count(large.result().id) > 1 and large.result()

    return {"sliced": eventually(is_sliced)}


def test_a_history_with_every_kind_of_write_passes(recording):
    verdict, _ = recording
    assert (verdict.problems, verdict.never_happened) == ([], [])


@pytest.fixture
def forgery(recording):
    """A copy of the recording to edit, so that the ledger seems to have done wrong."""
    verdict, writes = recording
    history = [write for write in verdict.history if write.book == "north"]
    history, statement, writes = copy.deepcopy((history, verdict.statements["north"], writes))
    return writes, statement, lambda: check(history, statement)[0]


@pytest.mark.parametrize(
    ("name", "change", "kind"),
    [
        ("task limits", {"max_cost_usd_per_task": "3.19"}, "over-admission"),
        ("task limits", {"max_tokens_per_task": 3199}, "over-admission"),
        ("full", {"operation": NEEDS_APPROVAL}, "over-admission"),
        ("approved", {"decision": "reject"}, "over-admission"),
        ("rejected", {"decision": "approve"}, "fault"),
        ("modified", {"modified_input": {"cost_usd": "0.04"}}, "double count"),
        ("top-up", {"modified_input": {"tokens": 99}}, "over-admission"),
        ("loan", {"max_amount": "0.29"}, "over-admission"),
        ("loan", {"max_amount": "2.01"}, "over-admission"),
        ("run", {"run": {"cap_usd": "0.19", "soft": False}}, "over-admission"),
        ("run", {"run": {"cap_usd": "0.30", "soft": True}}, "fault"),
        ("unsettled", {"on_expiry": "release"}, "double count"),
        ("pause", {"task_id": "another"}, "fault"),
        ("resume", {"task_id": "another"}, "over-admission"),
        ("ending", {"cost_usd": "0.26"}, "lost write"),
        ("correction", {"tokens": 51}, "lost write"),
    ],
)
def test_the_checker_finds_an_outcome_that_the_request_does_not_allow(forgery, name, change, kind):
    writes, _, problems = forgery
    writes[name].request |= change
    assert kind in kinds(problems())


def test_the_checker_finds_a_grant_that_nobody_answered(forgery):
    writes, statement, problems = forgery
    [wait] = [r for r in statement.reservations if r["reservation_id"] == id_of(writes["ignored"])]
    wait["state"] = "held"
    assert "over-admission" in kinds(problems())


def test_the_checker_finds_spend_that_was_carried_into_the_next_period(forgery):
    writes, _, problems = forgery
    hourly = [one for one in writes["next hour"].answer["limits"] if one["policy"] == "hourly"]
    hourly[0]["spent"] = "0.01"
    assert kinds(problems()) == {"double count"}


def test_the_checker_finds_a_loan_whose_settlement_was_never_signed(forgery):
    writes, statement, problems = forgery
    statement.loans[0]["signature"] = writes["loan"].answer["signature"]
    assert kinds(problems()) == {"false claim"}


def test_the_checker_finds_a_loan_that_was_ended_by_a_key_with_no_draw(forgery):
    writes, _, problems = forgery
    writes["ending"].sender = "bee"
    assert any(writes["ending"].id in problem.detail for problem in problems())


def test_the_checker_finds_a_call_that_counts_for_both_of_its_reports(forgery):
    _, statement, problems = forgery
    for one in statement.events:
        if one["span_id"] in ("traced", "guard"):
            one["cost_usd"] = "0.09"
    assert kinds(problems()) == {"double count"}


def test_the_checker_finds_a_span_that_displaced_another_call(forgery):
    writes, _, problems = forgery
    writes["second report"].request["events"][0]["response_id"] = "another call"
    assert "lost write" in kinds(problems())


def test_the_checker_finds_a_bill_that_was_undone_by_the_wrong_amount(forgery):
    writes, _, problems = forgery
    writes["late spend"].request["events"][0]["cost_usd_estimated"] = "0.05"
    assert any("adjusted" in problem.detail for problem in problems())


def test_the_checker_finds_an_unknown_cost_passed_off_as_zero(forgery):
    writes, _, problems = forgery
    del writes["free"].request["events"][0]["cost_usd_estimated"]
    assert kinds(problems()) == {"false claim"}


def test_the_checker_finds_a_hold_whose_caller_was_told_unavailable(forgery):
    writes, _, problems = forgery
    [attempt] = writes["next hour"].attempts
    attempt.outcome = "unavailable"
    assert "false claim" in kinds(problems())


@pytest.mark.parametrize(("more", "kind"), [(1, "double count"), (-1, "lost write")])
def test_the_checker_counts_the_events_of_every_slice(forgery, more, kind):
    writes, statement, problems = forgery
    details = (entry["details"] for entry in statement.journal)
    next(one for one in details if one.get("request_id") == writes["sliced"].id)["accepted"] += more
    assert kind in kinds(problems())
