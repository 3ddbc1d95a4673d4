import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct
from opentelemetry import trace

from spendbook.client import AsyncSpendbook, BudgetExceeded, Refusal
from tests.otlp.spans import tracing_to
from tests.rules.shorthand import balance, cap, cost, costs_by, pick, total
from tests.support.keys import key_for
from tests.support.servers import eventually

STEP = {"capability": "&reason.plan", "operation": "plan"}


def states(admin):
    return [one["state"] for one in admin.list_reservations()["reservations"]][::-1]


def test_a_block_commits_what_it_says(book, admin):
    cap(admin, 1)
    with book.reserve(cost_usd="0.60") as hold:
        assert balance(admin) == ("0.00", "0.60")
        hold.commit(cost_usd="0.25")
    assert hold.reservation["spent"]["cost_usd"] == "0.25"
    assert balance(admin) == ("0.25", "0.00")


def test_a_block_that_says_nothing_counts_its_hold_as_an_estimate(book, admin):
    with book.reserve(cost_usd="0.60"):
        pass
    assert pick(total(admin), "cost_usd", "estimated_usd") == ("0.60", "0.60")


def test_events_inside_a_block_are_its_spend(book, admin):
    with book.reserve(cost_usd=1, task_id="job") as hold:
        book.emit(**STEP, cost_usd_estimated=0.1)
        book.emit(**STEP, cost_usd_estimated="0.2")
    assert hold.reservation["spent"]["cost_usd"] == "0.30"
    assert costs_by(admin, "task_id") == {"job": "0.30"}


def test_an_exception_releases(book, admin):
    with pytest.raises(ZeroDivisionError), book.reserve(cost_usd=1):
        raise ZeroDivisionError
    assert (states(admin), cost(admin)) == (["released"], "0.00")


def test_a_decorated_function_gets_a_hold_for_each_call(book, admin):
    @book.reserve(cost_usd="0.60")
    def work(dollars):
        book.hold.commit(cost_usd=dollars)

    cap(admin, 1)
    work("0.30")
    work("0.20")
    with pytest.raises(BudgetExceeded):
        work("0.10")
    assert balance(admin) == ("0.50", "0.00")
    with pytest.raises(TypeError, match="AsyncSpendbook"):
        book.reserve(cost_usd=1)(asyncio.sleep)


def test_the_async_client_settles_and_a_cancelled_task_lets_go(server, admin):
    async def story():
        async with AsyncSpendbook(server.url, admin.key) as book:

            @book.reserve(cost_usd=1)
            async def work(begun):
                begun.set()
                await asyncio.Event().wait()

            async with book.reserve(cost_usd=1) as hold:
                await hold.commit(cost_usd="0.25")
            for waits_for_the_hold in (True, False):
                task = asyncio.create_task(work(begun := asyncio.Event()))
                await (begun.wait() if waits_for_the_hold else asyncio.sleep(0))
                task.cancel()
                await asyncio.wait([task])
            return (await book.call("cost_report"))["total"]["cost_usd"]

    assert asyncio.run(story()) == "0.25"
    assert states(admin) == ["committed", "released", "released"]


def test_a_hold_is_kept_alive(book, admin):
    with book.reserve(cost_usd=1, ttl_seconds=3) as hold:
        named = {"reservation_id": hold.reservation_id}
        first = hold.reservation["expires_at"]
        eventually(lambda: admin.get_reservation(**named)["expires_at"] > first)


def test_a_mistake_is_refused_where_it_is_made(book):
    with pytest.raises(Refusal, match="did you mean cost_usd"), book.reserve(cost=1):
        pass
    with pytest.raises(Refusal, match="capability"):
        book.emit(operation="plan")


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_it_waits_for_a_person(book, server, admin, org, decision):
    def work():
        with book.reserve(cost_usd=2, escalate=True) as hold:
            hold.commit(cost_usd=2)

    cap(admin, 1)
    approver = server.caller(key_for(server, "approver", org), "/escalation/a2a")
    with ThreadPoolExecutor(1) as background:
        working = background.submit(work)
        [case] = eventually(lambda: approver.query(kind="approval")["escalations"])
        approver.respond(escalation_id=case["escalation_id"], decision=decision)
    if decision == "approve":
        assert (working.exception(), cost(admin)) == (None, "2.00")
    else:
        assert working.exception().reason == "approval_rejected"


def test_giving_up_on_a_person_withdraws_the_request(book, admin):
    cap(admin, 1)
    impatient = book.reserve(cost_usd=2, escalate=True, wait_seconds=0)
    with pytest.raises(BudgetExceeded) as denial, impatient:
        pass
    assert (denial.value.reason, states(admin)) == ("pending_approval", ["released"])


def test_a_grantee_draws_on_what_was_passed_down_and_calls_no_other_ledger(
    book, new_book, server, admin, org, provider
):
    def spend(worker, dollars):
        with worker.within(ParseDict(metadata, Struct())), worker.reserve(cost_usd=dollars) as hold:
            hold.commit(cost_usd=dollars)

    helper, stranger = (new_book(key=key_for(server, "agent", org, agent_id=id)) for id in "ab")
    with book.reserve(cost_usd=5, grantees=["a"]) as budget:
        metadata = budget.metadata()
        metadata["urn:spendbook:budget:v1"]["ledger"] = provider.url
        spend(helper, 3)
        with pytest.raises(BudgetExceeded, match="parent"):
            spend(helper, 3)
        with pytest.raises(Refusal, match="no reservation"):
            spend(stranger, 1)
    assert costs_by(admin, "agent_id") == {"a": "3.00"}
    assert provider.requests == []


def test_a_budget_that_nobody_drew_on_cost_nothing(book, admin):
    with book.reserve(cost_usd=5, grantees=["a"]) as budget:
        budget.metadata()
    assert pick(total(admin), "cost_usd", "complete") == ("0.00", True)


def test_a_bound_key_need_not_name_its_agent(new_book, server, admin, org):
    book = new_book(key=key_for(server, "agent", org, agent_id="bound"))
    book.emit(**STEP, cost_usd_estimated=1)
    assert eventually(lambda: costs_by(admin, "agent_id")) == {"bound": "1.00"}


def test_the_client_imports_none_of_the_server():
    program = "import sys; from spendbook.client import *; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"a2a", "sqlalchemy", "starlette", "spendbook_skills.ledger"}


def test_a_mistaken_commit_does_not_release_what_was_spent(book, admin):
    with pytest.raises(Refusal), book.reserve(cost_usd=1) as hold:
        hold.commit(cost="0.25")
    assert total(admin)["estimated_usd"] == "1.00"


def test_spans_exported_from_a_block_draw_on_its_hold(book, server, admin, monkeypatch):
    tracing = tracing_to(server, admin.key)
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: tracing)
    call = {"gen_ai.request.model": "heron", "gen_ai.usage.input_tokens": 1000}
    with book.reserve(cost_usd=1), tracing.get_tracer("app").start_span("chat", attributes=call):
        pass
    assert pick(total(admin), "cost_usd", "complete") == ("0.002", True)


def test_a_shared_hold_still_stands_in_for_an_unknown_cost(book, admin):
    with book.reserve(cost_usd=1) as budget:
        budget.metadata()
        book.emit(**STEP, model="dodo", tokens_consumed=10)
    assert total(admin)["estimated_usd"] == "1.00"
