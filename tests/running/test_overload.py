import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import httpx
import pytest
from starlette.datastructures import Headers

from spendbook.client import Spendbook, Unreachable
from spendbook.client._rpc import Connection
from spendbook.server.agents import telemetry_agent
from spendbook.server.app import create_app
from spendbook.settings import Settings
from spendbook.web import body_timeout
from spendbook.web.data_folder import ensure_admin_key, ledger_at
from spendbook.web.throttle import LARGE_DEPTH_MAX, SMALL_DEPTH_MAX, Throttle, TooBusy
from spendbook_skills.ledger.database import Database
from spendbook_skills.schemas.access import Caller
from tests.otlp.spans import chat, export, post
from tests.support.callers import event
from tests.support.keys import new_caller
from tests.support.servers import ADMIN_KEY


def test_past_its_orgs_depth_a_caller_is_told_to_retry(new_server, tmp_path):
    server = new_server(rate_limit=100).start()
    loud, quiet = (new_caller(server, "agent", org) for org in ("loud", "quiet"))
    loud.whoami()

    def large(_):
        try:
            return loud.emit(events=[event(1, metadata={"padding": "x" * 20_000})])
        except httpx.HTTPStatusError as error:
            return error.response

    stalled = Database.sqlite(tmp_path / "data" / "ledger.db")
    with ThreadPoolExecutor(LARGE_DEPTH_MAX + 1) as pool:
        with stalled.writing():
            sent = [pool.submit(large, number) for number in range(LARGE_DEPTH_MAX + 1)]
            shed = next(as_completed(sent)).result()
            assert (shed.status_code, shed.headers["retry-after"]) == (429, "1")
            assert "org's requests" in shed.json()["error"]["message"]
            spans = export("loud", *(chat(1) for _ in range(500))).SerializeToString()
            assert post(server, spans, key=loud.key).status_code == 429
            assert quiet.cost_report()["total"]["events"] == 0
        assert sum(isinstance(one.result(), dict) for one in sent) == LARGE_DEPTH_MAX
    stalled.close()
    assert quiet.reserve(cost_usd=1)["state"] == "held"
    assert server.admin.cost_report(org_id="loud")["total"]["events"] == LARGE_DEPTH_MAX


def admit(throttle, key, org):
    return asyncio.run(throttle.admit(Caller(key, "agent", org), Headers()))


def test_a_key_past_its_rate_holds_up_no_other_key():
    throttle = Throttle(rate=0.01)
    admit(throttle, "one", "acme")()
    with pytest.raises(TooBusy, match="this key is past") as refused:
        admit(throttle, "one", "acme")
    assert 1 < int(refused.value.retry_after) <= 100
    admit(throttle, "another", "acme")


def test_an_org_shares_one_depth_and_an_answer_frees_one_place():
    throttle = Throttle(rate=None)
    leave, *_ = (admit(throttle, "key", "acme/lab") for _ in range(SMALL_DEPTH_MAX))
    leave()
    leave()
    admit(throttle, "key", "acme")
    with pytest.raises(TooBusy):
        admit(throttle, "another", "acme/shop")
    admit(throttle, "theirs", "other")


def test_our_client_waits_as_asked_and_never_takes_a_429_for_an_outage(new_server, tmp_path):
    server = new_server(rate_limit=0.5).start()
    with closing(Connection(server.url, ADMIN_KEY, pauses=[0])) as connection:
        assert [connection.call("whoami", {}).data["role"] for _ in range(2)] == ["admin"] * 2

    server.kill()
    server.settings["rate_limit"] = 0.001
    server.start().admin.whoami()
    with Spendbook(server.url, ADMIN_KEY, fail_open=True, spool=tmp_path / "spool") as book:
        for _ in range(2):
            with pytest.raises(Unreachable, match="429"), book.reserve(cost_usd=5):
                pytest.fail("it went ahead with no hold")


def test_a_body_that_stalls_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(body_timeout, "BODY_SECONDS_MAX", 0.05)
    settings = Settings(data=tmp_path, admin_key=ADMIN_KEY)
    ledger = ledger_at(settings)
    app = httpx.ASGITransport(create_app(settings, ledger, telemetry_agent))

    async def stalling():
        yield b"{"
        await asyncio.Future()

    async def statuses():
        await ensure_admin_key(ledger, settings)
        key = {"Authorization": f"Bearer {ADMIN_KEY}"}
        async with httpx.AsyncClient(transport=app, base_url="http://ledger", headers=key) as http:
            answers = [
                await http.post(path, content=stalling(), headers=length)
                for path in ("/a2a", "/v1/traces")
                for length in ({}, {"Content-Length": "100"})
            ]
        await ledger.close()
        return [answer.status_code for answer in answers]

    assert asyncio.run(statuses()) == [408] * 4


def test_one_orgs_reports_leave_threads_for_another(harness):
    stuck = threading.Event()

    async def beside_stuck_reports():
        reports = [harness.ledger.read_for("loud", lambda _: stuck.wait(30)) for _ in range(20)]
        waiting = asyncio.gather(*reports)
        await asyncio.sleep(0)
        answer = await harness.caller().ask({"op": "set_policy", "name": "stop"})
        stuck.set()
        return answer["version"], await waiting

    assert harness.run(beside_stuck_reports()) == (1, [True] * 20)
