import json

import pytest

from tests.operators.asking import ask, envelope, files, focus
from tests.rules.shorthand import balance, cap, cost, costs_by, pick, refusal, spend
from tests.support.desk import ms

MAIN = {"billing_account": "main"}


@pytest.fixture(autouse=True)
def account(admin, request):
    admin.set_account(name="main", provider=getattr(request, "param", "openai"))


def on(day):
    return {"timestamp_ms": ms(f"2026-02-{day:02}T10:00:00Z")}


def openai_costs(*items, day=10, has_more=False):
    start = ms(f"2026-02-{day:02}T00:00:00Z") // 1000
    results = [
        {"amount": {"value": usd, "currency": "usd"}, "line_item": item} for item, usd in items
    ]
    bucket = {"start_time": start, "end_time": start + 86400, "results": results}
    return json.dumps({"data": [bucket], "has_more": has_more})


def reconcile(admin, *texts, **more):
    return admin.reconcile(**MAIN, files=files(*texts), **{"apply": True} | more)


def test_spend_that_names_no_account_is_not_counted_again(admin):
    spend(admin, 10, provider="openai", **on(10))
    result = reconcile(admin, openai_costs(("gpt-5, input", 10)))
    assert pick(result["total"], "billed_usd", "recorded_usd", "status") == (
        "10.00",
        "10.00",
        "matched",
    )
    assert cost(admin) == "10.00"


def test_a_closed_day_stays_at_its_bill(admin):
    cap(admin, 100, period="year")
    cap(admin, 100, name="each", period="year", agent_id="*")
    spend(admin, 4, provider="openai", model="gpt-5", **on(10))
    spend(admin, 2, provider="anthropic", **on(10))
    export = openai_costs(("gpt-5-2025-08-07, input", 5), ("o3, output", 1), ("web search", "0.5"))

    looked = reconcile(admin, export, apply=False)
    assert [pick(one, "model", "delta_usd") for one in looked["buckets"]] == [
        (None, "0.50"),
        ("gpt-5", "1.00"),
        ("o3", "1.00"),
    ]
    assert (looked["total"]["unreported_usd"], cost(admin)) == ("2.50", "6.00")

    assert [reconcile(admin, export)["adjusted_usd"] for _ in "12"] == ["2.50", "0.00"]
    spend(admin, 1, provider="openai", model="gpt-5", agent_id="late", **on(10))
    assert (cost(admin, **MAIN), balance(admin)[0]) == ("6.50", "8.50")
    assert costs_by(admin, "agent_id") == {"researcher": "6.00", None: "1.50", "late": "1.00"}
    assert reconcile(admin, export)["adjusted_usd"] == "0.00"

    reconcile(admin, openai_costs(("gpt-5, input", 3)))
    assert costs_by(admin, "model", **MAIN) == {"gpt-5": "3.00"}
    assert len(admin.list_reconciliations()["reconciliations"]) == 5
    assert admin.track_record()["spend"]["despite_denial_usd"] == "0.00"


@pytest.mark.parametrize(
    "export",
    [
        [],
        [openai_costs(("gpt-5, input", 1), has_more=True)],
        [openai_costs(("gpt-5, input", 1), has_more=True), openai_costs(day=12)],
        ["start_time,end_time,num_model_requests\n1770681600,1770768000,4"],
    ],
    ids=["no export", "no last page", "no middle page", "no money"],
)
def test_an_incomplete_bill_changes_nothing(admin, export):
    spend(admin, 4, provider="openai", **on(10))
    result = reconcile(admin, *export)
    assert (result["status"], result["applied"], cost(admin)) == ("incomplete", False, "4.00")


def test_days_that_the_export_lacks_or_that_have_not_ended_are_not_applied(admin):
    spend(admin, 4, provider="openai", **on(9))
    spend(admin, 3, provider="openai")
    today = "BilledCost,BillingCurrency,ChargePeriodStart\n1,USD,2026-03-02"
    result = reconcile(admin, focus((10, 1)), today, since="2026-02-01T00:00:00Z")
    assert [pick(one, "status", "closed") for one in result["buckets"]] == [
        ("incomplete", False),
        ("underreported", True),
        ("overreported", False),
    ]
    assert cost(admin) == "8.00"


@pytest.mark.parametrize("account", ["anthropic"], indirect=True)
def test_anthropic_bills_in_cents_and_rounds_its_console_to_them(admin):
    day = {"starting_at": "2026-02-10T00:00:00Z", "ending_at": "2026-02-11T00:00:00Z"}
    page = {"data": [day | {"results": [{"amount": "2550", "currency": "USD"}]}]}
    assert reconcile(admin, json.dumps(page))["total"]["billed_usd"] == "25.50"

    spend(admin, "1.004", provider="anthropic", model="claude-haiku-4-5-20251001", **on(11))
    console = "usage_date_utc,model,cost_usd\n2026-02-11,Claude Haiku 4.5,1.00"
    assert [one["status"] for one in reconcile(admin, console)["buckets"]] == ["matched"]


def test_a_refused_file_changes_nothing(desk, admin):
    other = "usage_date_utc,cost_usd\n2026-02-11,1"
    for texts in ([focus((10, 1), (11, "oops"))], [focus((10, 1)), focus((10, 2))], [other]):
        assert refusal(admin, "reconcile", **MAIN, files=files(*texts), apply=True) == (
            "invalid",
            "files",
        )
    assert (cost(admin), admin.list_reconciliations()["reconciliations"]) == ("0.00", [])
    assert (
        refusal(desk.caller("admin", "acme/lab"), "reconcile", **MAIN, apply=True)[0] == "forbidden"
    )


@pytest.mark.parametrize("account", ["openrouter"], indirect=True)
def test_a_loan_is_reconciled_exactly_by_request_or_as_a_share(desk, admin, peer):
    def billed(loan):
        [found] = peer.list_loans(reservation_id=loan)["loans"]
        part = found.get("reconciliation")
        return found["status"], part and pick(part, "billed_usd", "basis")

    envelope(admin, **MAIN)
    exact, share = (ask(peer)["reservation_id"] for _ in "12")
    spend(admin, 2, reservation_id=exact, response_id="gen-1")
    admin.commit(reservation_id=exact)
    admin.commit(reservation_id=share, cost_usd=3)
    spend(admin, 1, provider="openrouter")
    export = "generation_id,created_at,cost_total\ngen-1,2026-03-02,2.5\ngen-2,2026-03-02,8"

    result = reconcile(admin, export, apply=False)
    assert [one["response_id"] for one in result["differing_requests"]] == ["gen-2", "gen-1"]
    assert billed(exact) == ("settled", None)
    reconcile(admin, export)
    assert (billed(exact), billed(share)) == (("reconciled", ("2.50", "exact")), ("settled", None))
    desk.clock.advance(86400)
    reconcile(admin, export)
    assert billed(share) == ("reconciled", ("6.00", "share"))
    admin.commit(reservation_id=share, cost_usd=4)
    assert billed(share) == ("settled", None)
