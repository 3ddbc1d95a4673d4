from contextlib import closing

import httpx
import psycopg
import pytest
from sqlalchemy import make_url

from tests.protocol.waiting import Webhook, over_the_cap
from tests.support.keys import key_for
from tests.support.scrapes import get_metrics, scrape
from tests.support.servers import ADMIN_KEY, RpcError, Server, eventually

PASSWORD = "database-hush"


@pytest.fixture(scope="module")
def replica(postgres, tmp_path_factory):
    """It logs all that it can."""
    url = make_url(postgres.create_database()).set(password=PASSWORD).render_as_string(False)
    settings = {"database": url, "log_level": "debug", "allow_private": "127.0.0.1"}
    with closing(Server(tmp_path_factory.mktemp("data"), **settings)) as server:
        yield server.start()


def readiness(server):
    return httpx.get(f"{server.url}/readyz", timeout=60)


def test_a_database_that_is_away_is_not_ready_and_is_counted_once_it_is_back(replica, postgres):
    before = scrape(replica)("http_responses_total", status="503")
    with postgres.refusing(replica.settings["database"]):
        assert readiness(replica).status_code == 503
        assert get_metrics(replica, ADMIN_KEY).status_code == 503
        assert httpx.get(f"{replica.url}/healthz").status_code == 200
    eventually(lambda: readiness(replica).is_success)
    assert scrape(replica)("http_responses_total", status="503") >= before + 2
    assert "Cannot read the ledger" in replica.log
    assert PASSWORD not in replica.log


def test_a_database_that_hangs_is_not_ready(replica):
    with psycopg.connect(replica.settings["database"]) as blocker:
        blocker.execute("LOCK TABLE books")
        assert "no answer" in readiness(replica).json()["error"]["message"]
        assert httpx.get(f"{replica.url}/healthz").status_code == 200
    eventually(lambda: readiness(replica).is_success)


def test_a_database_that_takes_no_writes_is_not_ready(replica, postgres):
    url = replica.settings["database"]

    def set_read_only(value):
        with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
            name = make_url(url).database
            connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")
        with postgres.refusing(url):
            pass  # The setting reaches only new connections.

    set_read_only("on")
    try:
        eventually(lambda: "read-only" in readiness(replica).text)
        with pytest.raises(RpcError, match="unavailable"):
            replica.admin.reserve(cost_usd="1")
        seen = scrape(replica)
        assert seen("commit_failures_total") >= seen("requests_total", outcome="unavailable") >= 1
    finally:
        set_read_only("off")
    eventually(lambda: readiness(replica).is_success)


def test_no_secret_reaches_the_log_even_at_debug(replica, org):
    key = key_for(replica, "admin", org)
    with closing(Webhook()) as webhook:
        webhook.statuses = [500]
        push = {"taskPushNotificationConfig": {"url": webhook.url, "token": "push-hush"}}
        replica.caller(key).send(over_the_cap(replica, org), push)
        eventually(lambda: len(webhook.posts) == 2)
    get_metrics(replica, "mistyped-hush")
    for path in ("/nowhere?token=query-hush", "/nowhere%3Ftoken=hush", f"/{key}", f"/{ADMIN_KEY}"):
        httpx.get(replica.url + path)

    for said in (
        '"/nowhere"',
        '"/[hidden]"',
        "HTTP 500",
        "Refused a missing or bad key",
        '"key_id"',
    ):
        assert said in replica.log
    for secret in (key, ADMIN_KEY, "hush", "secret-path", "token="):
        assert secret not in replica.log
