"""`first_release.sql` is a ledger as the first release stored it. It is never made anew."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from spendbook_skills.ledger.database import Database
from tests.support.callers import event
from tests.support.desk import Desk

EVENT = event(
    1e-7,
    span_id="first",
    agent_id="Zoë \N{ROBOT FACE}\n",
    usage={"input_tokens": 7},
    metadata={"small": 1e-7, "large": 1e22, "text": '"\x7f\u2028'},
)
RESERVE = {"request_id": "kept", "cost_usd": 2.5, "agent_id": "writer", "task_id": "report"}


@pytest.fixture
def desk(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as file:
        file.executescript(Path(__file__).with_name("first_release.sql").read_text("utf-8"))
    with closing(Desk(Database.sqlite(tmp_path / "ledger.db"), "us")) as desk:
        yield desk


def test_it_opens_whole_and_goes_on(desk, admin):
    assert desk.problems() == []
    assert admin.cost_report()["total"]["cost_usd"] == "5.5028001"
    assert admin.emit(event=EVENT)["duplicates"] == 1
    assert admin.reserve(**RESERVE)["receipt"]["sequence"] == 9
    limits = admin.reserve(cost_usd=1, task_id="report")["limits"]
    assert [limit["held"] for limit in limits] == ["6.00", "6.00", "3.00"]
    assert admin.publish_envelope(name="shared", cap=90)["version"] == 2
    assert desk.problems() == []
