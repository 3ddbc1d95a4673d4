from contextlib import contextmanager

import pytest

from spendbook_skills.schemas.errors import Unavailable
from tests.rules.shorthand import balance, cap, hold, total
from tests.support.callers import event


@contextmanager
def refusing(database, table, when="true"):
    """Has the database itself fail the inserts of some rows."""
    trigger = f"CREATE TRIGGER refuse BEFORE INSERT ON {table} FOR EACH ROW WHEN ({when})"
    if database.is_sqlite:
        create, drop = [f"{trigger} BEGIN SELECT RAISE(ABORT, 'no'); END"], "DROP TRIGGER refuse"
    else:
        create = [
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql "
            "AS $$BEGIN RAISE 'no'; END$$",
            f"{trigger} EXECUTE FUNCTION refuse()",
        ]
        drop = "DROP FUNCTION refuse CASCADE"
    with database.writing() as connection:
        for statement in create:
            connection.exec_driver_sql(statement)
    yield
    with database.writing() as connection:
        connection.exec_driver_sql(drop)


def test_a_database_that_refuses_writes_grants_no_hold(database, admin):
    cap(admin, 1)
    with refusing(database, "tasks"), pytest.raises(Unavailable):
        admin.reserve(cost_usd="0.10")
    assert admin.list_reservations()["reservations"] == []
    assert balance(admin) == ("0.00", "0.00")


def test_a_failed_write_is_not_acknowledged_and_its_retry_stores_all(database, admin):
    batch = {"request_id": "five", "events": [event(1, span_id=None)] * 5}
    with refusing(database, "journal"), pytest.raises(Unavailable):
        admin.emit(**batch)
    assert total(admin)["events"] == 0
    assert [admin.emit(**batch)["accepted"] for _ in range(2)] == [5, 5]
    assert total(admin)["events"] == 5


def test_a_request_that_is_refused_midway_takes_no_other_with_it(admin):
    cap(admin, 10)
    good = event(2)
    half_bad = {"reservation_id": hold(admin, 5), "events": [good, event(1, org_id="rival")]}
    reserve = {"op": "reserve", "cost_usd": 1}
    replies = admin.together(
        [reserve, {"op": "commit", **half_bad}, {"op": "emit", "event": good}, reserve]
    )
    assert [reply.task_state for reply in replies] == ["completed", "rejected", *["completed"] * 2]
    assert balance(admin) == ("2.00", "7.00")


def test_a_request_that_the_database_fails_takes_no_other_with_it(database, admin, monkeypatch):
    ask = admin.ask

    async def state_or_unavailable(payload):
        try:
            return (await ask(payload))["state"]
        except Unavailable:
            return "unavailable"

    cap(admin, 2)
    requests = [{"op": "reserve", "cost_usd": 1, "agent_id": name} for name in "abc"]
    with refusing(database, "reservations", "NEW.agent_id = 'b'"), monkeypatch.context() as patch:
        patch.setattr(admin, "ask", state_or_unavailable)
        assert admin.together(requests) == ["held", "unavailable", "held"]
    assert balance(admin) == ("0.00", "2.00")
