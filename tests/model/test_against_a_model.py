"""Seeded histories, run on a real ledger and on a simple model.

MODEL_HISTORIES=500 runs more of them; `pytest -s` shows how often each situation came up.
"""

import os
from collections import Counter
from contextlib import closing

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from spendbook_skills.ledger.database import Database
from tests.model.machine import LedgerMachine
from tests.support.desk import Desk

HISTORIES = int(os.environ.get("MODEL_HISTORIES", "12"))
# Hypothesis also draws on constants in the source, so an edit there can change the histories.
# Only situations that come up many times in a short run are required.
MUST_COME_UP = {
    "a grandchild is held",
    "a hold expires",
    "a period ends outside UTC",
    "a policy is set after spend",
    "a commit above the hold",
    "an event is late",
    "an event is a duplicate",
    "an event is corrected",
    "a request is retried",
    "denied: parent_exceeded",
}


class Office:
    """A desk that can be closed and opened again on the same database, at the same time."""

    def __init__(self, connect):
        self.connect = connect
        self.desk = Desk(connect())

    def reopen(self):
        now = self.desk.clock.now
        self.close()
        self.desk = Desk(self.connect())
        self.desk.clock.now = now

    def close(self):
        self.desk.close()


def test_the_ledger_agrees_with_a_simple_model(database_url, tmp_path):
    def connect():
        return (
            Database.postgresql(database_url) if database_url else Database.sqlite(tmp_path / "db")
        )

    reached = Counter()
    with closing(Office(connect)) as office:
        run_state_machine_as_test(
            seed(2 if database_url else 1)(lambda: LedgerMachine(office, reached)),
            settings=settings(
                max_examples=HISTORIES,
                stateful_step_count=30,
                database=None,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            ),
        )
        assert office.desk.problems() == []
    print(*(f"{count:6} {name}" for name, count in sorted(reached.items())), sep="\n")
    assert {situation for situation in MUST_COME_UP if not reached[situation]} == set()
