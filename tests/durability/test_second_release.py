"""`second_release/` has a ledger and its archive as 0.2.0 stored them, and what 0.2.0 answered.

It is never made anew.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from spendbook_skills.ledger.database import Database
from tests.rules.shorthand import asking, balance, cap, cost, refusal, span
from tests.support.callers import event
from tests.support.harness import LedgerHarness

FOLDER = Path(__file__).with_name("second_release")
EVENT = event(
    1e-7,
    span_id="second",
    agent_id="Zoë \N{ROBOT FACE}\n",
    usage={"input_tokens": 7, "details": {"web_searches": 1}},
    tags={"customer": "Zoë"},
    metadata={"small": 1e-7, "large": 1e22, "text": '"\x7f\u2028'},
)
RESERVE = {"request_id": "kept", "cost_usd": 2.5, "task_id": "report", "tags": {"customer": "Zoë"}}


@pytest.fixture
def archive(tmp_path):
    return shutil.copytree(FOLDER / "archive", tmp_path / "archive")


@pytest.fixture
def harness(tmp_path, archive):
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as file:
        file.executescript((FOLDER / "ledger.sql").read_text("utf-8"))
    with closing(LedgerHarness(Database.sqlite(tmp_path / "ledger.db"), "us")) as harness:
        assert harness.problems(archive) == []
        yield harness
        assert harness.problems(archive) == []


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(now[name], then[name]) for name in now.keys() & then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


def test_it_gives_the_answers_that_it_gave(admin):
    recorded = list(map(json.loads, (FOLDER / "answers.jsonl").read_bytes().splitlines()))
    now = [one | {"answer": admin.send(one["request"])} for one in recorded]
    assert without_new_fields(now, recorded) == recorded != []


def test_it_knows_what_it_has_had(admin):
    before = cost(admin), balance(admin, "year")
    assert admin.emit(event=EVENT)["duplicates"] == 1
    assert admin.reserve(**RESERVE)["state"] == "held"
    archived = {"request_id": "archived", "cost_usd": 3, "task_id": "report"}
    assert refusal(admin, "reserve", **archived) == ("archived", "request_id")
    # A large tree's stored sum says that its root has reported this call already.
    assert admin.emit(event=span("late", "root", tokens=1, trace_id="tree"))["accepted"] == 1
    assert (cost(admin), balance(admin, "year")) == before


def test_its_limits_still_bind(admin):
    # The task has spent $2 that is archived, and holds $2.50 of its $15.
    assert [asking(admin, usd, task_id="report") for usd in (10.51, 10.5)] == ["denied", "held"]
    assert admin.reserve(cost_usd=0, agent_id="crawler")["reason"] == "paused"
    cap(admin, 100, "later", period="total")
    assert balance(admin, "later") == balance(admin, "year")


def test_its_archive_takes_more(harness, admin, archive):
    harness.clock.advance(30 * 86400)  # Its holds run out, and one of them then counts.
    admin.resume(agent_id="crawler")
    before = cost(admin)
    assert harness.archive(archive).moved["events"]
    assert cost(admin) == before
