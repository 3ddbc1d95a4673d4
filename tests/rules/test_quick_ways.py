"""Some work is done in a quick way as well as a plain one. Each pair must agree on seeded input."""

from collections import Counter
from random import Random

import pytest
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.ledger.digests import digest
from spendbook_skills.ledger.journal import batch_hash, row_hash
from spendbook_skills.ledger.records import RECORDS
from spendbook_skills.ledger.storing import Batch, store
from spendbook_skills.ledger.tables import Attributed, Posting, StoredEvent
from spendbook_skills.schemas.events import Event
from spendbook_skills.schemas.money import format_nanos, format_usd, to_dollars
from spendbook_skills.schemas.periods import MINUTE, format_time, rfc3339, to_datetime
from tests.rules.shorthand import cap

TEXTS = ["", "Zoë \N{ROBOT FACE}", '"\\/<', "\u2028\u2029\ufeff", "".join(map(chr, range(160)))]


@pytest.fixture
def random():
    return Random(17)


@pytest.mark.parametrize("table", sorted(RECORDS))
def test_a_stored_row_hashes_as_its_columns_do(table, random):
    kind, values = RECORDS[table], [None, True, False, 0, -1, 2**63 - 1, *TEXTS]
    rows = [kind(**{name: random.choice(values) for name in kind.fields}) for _ in range(20)]
    assert list(map(row_hash, rows)) == [digest(row.row()) for row in rows]
    assert batch_hash(rows) == digest([row.row() for row in rows])


def test_a_changed_copy_of_a_row_is_hashed_anew():
    row = Posting(book="acme", org_id="acme", at=0, cost=1)
    before = row_hash(row)
    assert row_hash(row.but(cost=2)) == row_hash(Posting(**vars(row) | {"cost": 2})) != before


def test_every_field_of_an_event_reaches_its_row_and_its_posting(harness, admin):
    hold = admin.reserve(cost_usd=1)["reservation_id"]
    shared = Event.model_fields.keys() & StoredEvent.fields.keys()
    sent = {name: name for name in shared} | {
        "org_id": "acme",
        "capability": "&reason.plan",
        "reservation_id": hold,
        "duration_ms": 3,
        "compute_ms": 4,
        "status": "error",
        "tags": {"customer": "c1"},
        "usage": {"input_tokens": 5, "output_tokens": 6},
        "service_tier": "flex",
        "span_kind": "model_call",
    }
    admin.emit(event=sent | {"cost_usd_estimated": 1})
    with harness.database.reading() as connection:
        row, posting = (
            connection.execute(select(kind.table)).mappings().one()
            for kind in (StoredEvent, Posting)
        )
    assert {name: row[name] for name in shared} == sent
    for name in Attributed.fields:
        assert posting[name] == row[name] is not None, name


def test_amounts_are_written_as_their_dollars_are(random):
    for digits in range(19):
        for nanos in (10**digits, -(10**digits), 0, random.randrange(-(10**digits), 10**digits)):
            assert format_nanos(nanos) == format_usd(to_dollars(nanos))


def test_times_are_written_as_a_datetime_writes_them(random):
    for ms in (0, -1, 1000, 1010, *(random.randrange(4 * 10**12) for _ in range(200))):
        moment = to_datetime(ms).replace(tzinfo=None)
        assert format_time(ms) == f"{moment.isoformat()}Z"
        assert rfc3339(ms) == f"{moment.isoformat(timespec='milliseconds')}Z"


def postings(random, sequences, since=0):
    def posting(sequence):
        tags = {"customer": random.choice(["c1", "c2", "d1"])}
        return Posting(
            book="acme",
            entry=1,
            sequence=sequence,
            event_id=f"event-{sequence}",
            org_id=random.choice(["acme", "acme/lab"]),
            at=since + random.randrange(-20 * MINUTE, 20 * MINUTE),
            agent_id=random.choice([None, "writer", "writer ", "reader"]),
            task_id=random.choice([None, None, "report"]),
            trace_id=random.choice(["one", "two"]),
            provider=random.choice([None, "openai", "OpenAI", "aviary"]),
            model=random.choice([None, "dodo-4", "dodo-4-mini"]),
            billing_account=random.choice([None, None, "main", "other"]),
            tags=random.choice([None, tags]),
            cost=random.choice([0, 0, 7]),
        )

    return list(map(posting, sequences))


def test_a_large_batch_counts_each_event_where_it_would_count_alone(harness, admin, random):
    admin.set_account(name="main", provider="openai")
    terms = [
        {"period": "day"},
        {"period": "minute"},
        {"agent_id": "*"},
        {"org_id": "acme/lab", "model": "dodo-4*"},
        {"provider": "openai", "model": "*"},
        {"billing_account": "main"},
        {"tags": {"customer": "*"}},
        {"tags": {"customer": "c1"}, "agent_id": "writer"},
    ]
    for number, one in enumerate(terms):
        cap(admin, 10, name=f"p{number}", **one)
    admin.set_policy(name="tasks", max_cost_usd_per_task=1)
    harness.clock.set("2026-03-03T00:00:00Z")
    rows = postings(random, range(500), harness.clock())

    def counted(snapshot):
        rules = rules_of(snapshot.book("acme"))
        alone = [(rules.counters_of([row]), [row]) for row in rows]
        return [
            Counter((key, row.sequence) for keys, some in way for _, key, _ in keys for row in some)
            for way in (rules.by_counter(rows), alone)
        ]

    together, alone = harness.run(harness.ledger.read(counted))
    assert together == alone
    assert len({key.series for key, _ in alone}) == len(terms) + 1


def stored(rows):
    return [Batch(Posting.table, [row.stored() for row in rows])]


def test_a_batch_of_any_size_is_stored_whole(database, random):
    sizes = [*range(1, 42), 256, 257, 320, 321]
    batches = [postings(random, range(1000 * size, 1001 * size)) for size in sizes]
    with database.writing() as connection:
        for rows in batches:
            store(connection, stored(rows))
        found = connection.execute(select(Posting.table).order_by("sequence")).mappings()
        assert list(map(dict, found)) == [vars(row) for rows in batches for row in rows]


def test_a_batch_with_a_taken_key_leaves_nothing(database, random):
    with pytest.raises(IntegrityError), database.writing() as connection:
        store(connection, stored(postings(random, [*range(30), 29])))
    with database.reading() as connection:
        assert connection.execute(select(Posting.table)).all() == []
