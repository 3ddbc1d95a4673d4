"""The short form of `make chaos`, and proof that its checker can fail."""

import resource
import shutil
from contextlib import closing

import pytest

from chaos.full_disk import full_disk
from chaos.kills import kills
from chaos.processes import QuickServer
from chaos.replicas import missing_program, replicas
from chaos.verdicts import judge
from chaos.workload import Workload
from tests.support.callers import event
from tests.support.programs import missing

SEED = 1


def assert_promises_kept(verdict):
    assert verdict.problems == []
    assert verdict.decisions["held"] and verdict.decisions["denied"]


def test_kills_on_sqlite_break_no_promise(tmp_path):
    verdict = kills(tmp_path, SEED, short=True)
    assert_promises_kept(verdict)
    assert verdict.faults["kills that cut a request off"]


def test_faults_among_replicas_break_no_promise(tmp_path):
    if program := missing_program():
        missing(program)
    verdict = replicas(tmp_path, SEED, short=True)
    assert_promises_kept(verdict)
    assert verdict.faults["replicas frozen with a book's lock, between statements"]
    assert verdict.faults["commits whose reply never reached the replica"]
    assert verdict.attempts["cut"] and verdict.attempts["silent"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="prlimit is Linux's")
def test_a_full_disk_grants_nothing_and_needs_no_restart(tmp_path):
    verdict = full_disk(tmp_path, SEED, short=True)
    assert_promises_kept(verdict)
    assert verdict.faults["reservations told `unavailable` and never sent again"]


class Rig:
    """A real ledger to wrong, in ways that `spendbook verify` cannot see."""

    def __init__(self, server):
        self.server, self.workload = server, Workload(server, SEED)
        self._client = self.workload.client("client")

    def write(self, **request):
        return self._client.write("north", self.workload.keys["north"], **request)

    def reserve(self, cost):
        return self.write(
            op="reserve", agent_id="ant", trace_id="task", cost_usd=cost, ttl_seconds=86400
        )

    def found(self):
        return {problem.kind for problem in judge(self.workload, [self.server]).problems}


@pytest.fixture
def rig(tmp_path):
    with closing(QuickServer(tmp_path / "data")) as server:
        yield Rig(server.start())


def test_the_checker_finds_a_lost_write(rig, tmp_path):
    held = rig.reserve("1.00").answer["reservation_id"]
    shutil.copytree(tmp_path / "data", tmp_path / "before")
    rig.write(op="commit", reservation_id=held, cost_usd="0.70")
    rig.server.kill()
    shutil.rmtree(tmp_path / "data")
    (tmp_path / "before").rename(tmp_path / "data")
    rig.server.start()

    assert rig.found() == {"lost write"}


def test_the_checker_finds_an_over_admission_of_one_cent_that_was_later_released(rig):
    rig.reserve("1.00")
    last = rig.reserve("0.80").answer
    rig.write(op="release", reservation_id=last["reservation_id"])

    for write in rig.workload.history:  # As if the ledger had enforced a cent more than was set.
        if write.request.get("name") == "each-task":
            write.request["max_cost_usd_per_task"] = "1.79"
    assert rig.found() == {"over-admission"}


def test_the_checker_finds_a_double_count(rig):
    sent = event("0.25")
    rig.write(op="emit", events=[sent])
    rig.server.admin.emit(event=sent | {"span_id": "again", "org_id": "north"})

    assert rig.found() == {"double count"}


def test_the_checker_finds_an_unknown_cost_passed_off_as_zero(rig):
    write = rig.write(op="emit", events=[event("0", tokens_consumed=100)])
    del write.request["events"][0]["cost_usd_estimated"]

    assert rig.found() == {"false claim"}


def test_the_checker_finds_a_hold_whose_caller_was_told_unavailable(rig):
    [attempt] = rig.reserve("1.00").attempts
    attempt.outcome = "unavailable"

    assert "false claim" in rig.found()
