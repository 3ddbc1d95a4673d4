import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

from spendbook.client import SpoolFull, Unreachable, _rpc
from tests.rules.shorthand import balance, cap, cost, pick, total
from tests.support.servers import environment, eventually
from tests.support.stand_ins import stand_in

STEP = {"capability": "&reason.plan", "operation": "plan"}


@pytest.fixture
def network(server, monkeypatch):
    """A proxy before the ledger, which can be down or lose the ledger's replies."""

    def relay(request):
        if not network.is_down:
            headers = {name: request.headers[name] for name in ("Authorization", "A2A-Version")}
            reply = http.post(server.url + request.path, content=request.body, headers=headers)
            if not network.replies_to_lose:
                return request.answer(reply.status_code, reply.content)
            network.replies_to_lose -= 1
        request.close_connection = True
        return None

    network = SimpleNamespace(is_down=False, replies_to_lose=0)
    monkeypatch.setattr(_rpc, "time", SimpleNamespace(sleep=lambda _: None))
    with httpx.Client() as http, stand_in(relay) as network.url:
        yield network


def test_lost_replies_make_one_hold_and_one_commit(new_book, admin, network):
    cap(admin, 10)
    book = new_book(url=network.url)
    network.replies_to_lose = 2
    with book.reserve(cost_usd=3) as hold:
        assert balance(admin) == ("0.00", "3.00")
        network.replies_to_lose = 1
        hold.commit(cost_usd=2)
    eventually(lambda: not network.replies_to_lose)
    book.flush()
    assert balance(admin) == ("2.00", "0.00")
    assert len(admin.journal(operation="commit")["entries"]) == 1


def test_reserving_fails_closed(new_book, network):
    network.is_down = True
    with pytest.raises(Unreachable), new_book(url=network.url).reserve(cost_usd=1):
        pytest.fail("it ran with no hold")


def test_spend_that_went_ahead_in_an_outage_is_recorded_past_the_cap(new_book, admin, network):
    cap(admin, 1)
    book = new_book(url=network.url, fail_open=True)
    network.is_down = True
    with book.reserve(cost_usd=3) as hold:
        assert hold.reservation_id is None
        hold.commit(cost_usd=2)
    with book.reserve(cost_usd=5):
        book.emit(**STEP, cost_usd_estimated="0.50")
    with book.reserve(cost_usd=4):
        pass
    network.is_down = False
    eventually(lambda: cost(admin) == "6.50")
    assert total(admin)["estimated_usd"] == "4.00"


def test_what_was_not_delivered_goes_out_after_a_restart(new_book, admin, network, spool):
    book = new_book(url=network.url)
    with book.reserve(cost_usd=3) as hold:
        network.is_down = True
        hold.commit(cost_usd="1.000000001")
    for _ in range(1200):
        book.emit(**STEP, cost_usd_estimated="0.01")
    book.close()
    network.is_down = False

    new_book(url=network.url, key="another-key").close()
    assert cost(admin) == "0.00"
    new_book(url=network.url).close()
    assert pick(total(admin), "cost_usd", "events") == ("13.000000001", 1200)
    assert not list(spool.glob("*/*"))


def test_a_full_spool_takes_on_no_more_spend(new_book, admin, network):
    book = new_book(url=network.url, fail_open=True, spool_records_max=2)
    network.is_down = True
    with book.reserve(cost_usd=1) as hold:
        book.emit(**STEP, cost_usd_estimated=0)
        with pytest.raises(SpoolFull):
            book.emit(**STEP)
        with pytest.raises(SpoolFull), book.reserve(cost_usd=1):
            pass
        hold.commit(cost_usd=1)
    network.is_down = False
    eventually(lambda: cost(admin) == "1.00")


def test_a_program_and_its_forked_child_each_deliver_their_own(server, admin, spool):
    program = f"""
import os
from spendbook.client import Spendbook
book = Spendbook()
with book.reserve(cost_usd=5) as hold:
    hold.commit(cost_usd=4)
book.emit(**{STEP}, cost_usd_estimated=1)
if os.fork():
    os.wait()
book.emit(**{STEP}, cost_usd_estimated=0.25)
"""
    env = environment(url=server.url, key=admin.key, spool=spool)
    subprocess.run([sys.executable, "-c", program], env=env, check=True, timeout=60)
    assert pick(total(admin), "cost_usd", "events") == ("5.50", 3)
