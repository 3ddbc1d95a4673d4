import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import httpx
import pytest

from spendbook_skills.ledger.writer import Job
from tests.support.callers import event
from tests.support.servers import RpcError, eventually


def test_a_kill_under_load_loses_nothing_and_retries_add_nothing(new_server, database_url):
    server = new_server(database=database_url).start()
    admin, sent, acknowledged = server.admin, [], []
    admin.set_policy(name="cap", max_cost_usd_per_period="1000000", period="total")

    def load(worker):
        ids = (f"{worker}-{number}" for number in itertools.count())

        def write(**fields):
            sent.append(request := fields | {"request_id": next(ids)})
            acknowledged.append((request, reply := admin.send(request)))
            return reply

        with suppress(httpx.TransportError):
            while True:
                write(op="emit", events=[event("0.5"), event("0.5")])
                held = write(op="reserve", cost_usd="2", ttl_seconds=3600)
                write(op="commit", reservation_id=held["reservation_id"], cost_usd="1")

    with ThreadPoolExecutor(16) as threads:
        workers = threads.map(load, range(16))
        try:
            eventually(lambda: len(acknowledged) >= 150)
        finally:
            server.kill()
        list(workers)
        assert len(sent) > len(acknowledged)
        server.start()

        def journal():
            return admin.journal(limit=1000)["entries"]

        survived = {entry["hash"].removeprefix("sha256:") for entry in journal()}
        for _, reply in acknowledged:
            assert reply["receipt"]["hash"] in survived
            assert admin.get_task(reply.task_id) == reply
        assert {reply.task_state for reply in threads.map(admin.send, sent)} == {"completed"}

    done = [request["op"] for request in sent]
    assert sorted(one["operation"] for one in journal()) == sorted(
        [*done, "create_key", "create_signing_key", "set_policy"]
    )
    [limit] = admin.list_policies()["policies"][0]["limits"]
    assert Decimal(limit["spent"]) == done.count("emit") + done.count("commit")
    assert Decimal(limit["held"]) == 2 * (done.count("reserve") - done.count("commit"))
    verified = server.cli("verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_the_writer_waits_for_the_disk_even_where_the_default_is_not_to(desk):
    if desk.database.is_sqlite:
        expected = {"PRAGMA journal_mode": "wal", "PRAGMA synchronous": 2, "PRAGMA fullfsync": 1}
    else:
        expected = {"SHOW synchronous_commit": "on", "SHOW fsync": "on"}
        with desk.database.writing() as connection:
            name = desk.database.engine.url.database
            connection.exec_driver_sql(f"ALTER DATABASE {name} SET synchronous_commit = off")
        desk.database.engine.dispose()

    def settings(book):
        return {query: book.connection.exec_driver_sql(query).scalar() for query in expected}

    assert desk.run(desk.ledger.write("acme", Job(settings))) == expected


def test_while_postgresql_is_down_callers_get_unavailable_and_then_carry_on(new_server, postgres):
    server = new_server(database=postgres.create_database()).start()
    request = {"op": "reserve", "cost_usd": "1", "request_id": "during"}
    server.admin.reserve(cost_usd="1")
    postgres.stop("immediate")
    try:
        # The key is trusted for a moment longer; after that, not even it can be checked.
        with pytest.raises((RpcError, httpx.HTTPStatusError), match=r"(?i)unavailable"):
            server.admin.send(request)
        stranger = httpx.post(f"{server.url}/a2a", headers={"Authorization": "Bearer other"})
        for answer in (stranger, httpx.get(f"{server.url}/readyz")):
            assert (answer.status_code, answer.json()["error"]["code"]) == (503, "unavailable")
        assert httpx.get(f"{server.url}/healthz").status_code == 200
    finally:
        postgres.start()
    assert server.admin.send(request)["state"] == "held"
    assert len(server.admin.list_reservations()["reservations"]) == 2
    assert "Traceback" not in server.log
