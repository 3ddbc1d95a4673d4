import re
from contextlib import closing

from spendbook.settings import Settings
from spendbook_skills.accounting.history.rolling_up import RollUpWorker
from spendbook_skills.accounting.history.verification import verify
from spendbook_skills.ledger.database import Database
from spendbook_skills.ledger.journal import SYSTEM, EntryDraft
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.tables import Reservation
from spendbook_skills.ledger.writer import Job
from tests.rules.shorthand import hold, spend
from tests.support.callers import event
from tests.support.harness import LedgerHarness
from tests.support.servers import spendbook

TAMPERING = {
    "UPDATE events SET cost = 1 WHERE entry = 2": r"entry 2 \(emit\)",
    "UPDATE postings SET cost = 1 WHERE entry = 2": r"entry 2 \(emit\)",
    "DELETE FROM events WHERE entry = 2": r"entry 2 \(emit\)",
    "UPDATE reservations SET commit_cost = 1": r"entry 4 \(commit\)",
    "UPDATE reservations SET commit_cost = 1, entry = 99": "entry 99",
    "DELETE FROM reservations": r"entry 4 \(commit\)",
    "UPDATE policies SET version = 7": r"entry 1 \(set_policy\)",
    "UPDATE journal SET actor = 'another' WHERE sequence = 3": r"entry 3 \(reserve\) was edited",
    "UPDATE journal SET details = '{}' WHERE sequence = 3": r"entry 3 \(reserve\) was edited",
    "UPDATE journal SET input_hash = 'a' WHERE sequence = 3": r"entry 3 \(reserve\) was edited",
    "UPDATE journal SET record_id = 'a' WHERE sequence = 3": r"entry 3 \(reserve\) was edited",
    "UPDATE journal SET format = NULL WHERE sequence = 3": r"entry 3 \(reserve\) was edited",
    "UPDATE journal SET packed = NULL WHERE sequence = 3": "malformed",
    "UPDATE journal SET packed = substr(packed, 1, 9) WHERE sequence = 3": "entry 3 cannot",
    "UPDATE journal SET packed = (SELECT packed FROM journal WHERE sequence = 4)": "3 .* edited",
    "DELETE FROM journal WHERE sequence = 3": r"entry 4 \(commit\) does not follow",
    "DELETE FROM journal WHERE sequence = 4": "ends at entry 3",
    "UPDATE counters SET spent_cost = 0": "counter .* differs",
    "UPDATE counters SET held_cost = 1": "counter .* differs",
    "DELETE FROM counters": "counter .* is gone",
    "UPDATE rollups SET cost = 0": "roll-up",
    "DELETE FROM hourly_rollups": "roll-up .* is gone",
    "UPDATE breakdown_rollups SET cost = 0": "roll-up .* is not the sum",
    "UPDATE breakdown_rollups SET model = 'other'": "roll-up .* is not the sum",
    "DELETE FROM breakdown_rollups": "roll-up .* is gone",
    "UPDATE breakdowns SET summed_to = 1": "roll-up .* is not the sum",
    "UPDATE breakdowns SET summed_to = 99": "breakdown .* was edited",
    "UPDATE books SET cost = 0": "total",
    "DELETE FROM books": "journal ends",
}


def write_four_entries(admin):
    admin.set_policy(name="cap", max_cost_usd_per_period="10")
    admin.emit(event=event("1"))
    admin.commit(reservation_id=admin.reserve(cost_usd="2")["reservation_id"], cost_usd="1.5")


def test_verification_names_whatever_was_tampered_with(harness, admin):
    write_four_entries(admin)
    harness.run(RollUpWorker(harness.ledger, lag_max=0).run())
    for statement, named in TAMPERING.items():
        with harness.database.writing() as connection, connection.begin_nested() as undone:
            assert connection.exec_driver_sql(statement).rowcount
            problems = verify(Snapshot(connection, harness.clock())).problems
            undone.rollback()
        assert re.search(named, "\n".join(problems)), (statement, problems)


def test_bytes_that_spell_a_columns_text_are_found(tmp_path):
    with closing(LedgerHarness(Database.sqlite(tmp_path / "ledger.db"))) as harness:
        harness.caller().emit(event=event("1", agent_id="YW50"))  # This is "ant" in base64.
        with harness.database.writing() as connection:
            connection.exec_driver_sql("UPDATE events SET agent_id = CAST('ant' AS BLOB)")
        assert "holds bytes" in "".join(harness.problems())


def test_a_wrong_total_of_a_reservation_is_found_although_the_journal_covers_it(harness, admin):
    parent = hold(admin, 10, tokens=100, compute_ms=100)
    under = {"parent_reservation_id": parent, "tokens": 5, "compute_ms": 5}
    spend(admin, 1, reservation_id=parent)
    spend(admin, None, reservation_id=parent, tokens_consumed=7)
    admin.commit(reservation_id=hold(admin, 2, **under), compute_ms=3)
    hold(admin, 3, **under)

    def shift(column, by):
        def write(book):
            row = book.require(Reservation, parent)
            book.put(row.but(**{column: getattr(row, column) + by}))
            book.append_entry(EntryDraft("commit", SYSTEM, "acme"))

        harness.run(harness.ledger.write("acme", Job(write)))

    totals = [name for name in Reservation.fields if re.search("^beneath_|^nested_|_parts$", name)]
    assert len(totals) == 9
    for ending in ("release", "commit"):  # An ended one holds nothing, so no counter can tell.
        admin.call(ending, reservation_id=parent)
        assert harness.problems() == []
        for column in totals:
            shift(column, -1)
            [problem] = harness.problems()
            shift(column, 1)
            assert parent in problem
            assert problem.endswith(f" {column}")


def test_the_verify_command_fails_and_names_the_entry_of_an_edited_amount(database_url, tmp_path):
    file = Settings(data=tmp_path).ledger_file
    database = Database.postgresql(database_url) if database_url else Database.sqlite(file)
    with closing(LedgerHarness(database)) as harness:
        write_four_entries(harness.caller())
        with database.writing() as connection:
            connection.exec_driver_sql("UPDATE events SET cost = cost - 1")
    done = spendbook("verify", data=tmp_path, database=database_url)
    assert done.returncode == 1
    assert "entry 2 (emit)" in done.stdout + done.stderr
