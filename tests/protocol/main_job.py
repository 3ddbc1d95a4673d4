"""The job that every client must be able to do."""

from decimal import Decimal

from tests.support.callers import event


def run_main_job(server, client, org):
    server.admin.set_policy(name="cap", org_id=org, max_cost_usd_per_period="1", period="total")

    emitted = client.emit(event=event("0.25", org_id=org, tokens_consumed=4200))
    assert (emitted.task_state, emitted["accepted"]) == ("completed", 1)
    assert client.budget_check(org_id=org, cost_usd="0.5")["recommended_action"] == "proceed"
    held = client.reserve(org_id=org, cost_usd="0.5")
    assert held["state"] == "held"
    denied = client.reserve(org_id=org, cost_usd="0.5")
    assert (denied.task_state, denied["state"]) == ("rejected", "denied")
    committed = client.commit(reservation_id=held["reservation_id"], cost_usd=0.31)
    assert committed["state"] == "committed"

    report = client.cost_report(org_id=org)
    assert report.task_id is None
    assert (Decimal(report["total"]["cost_usd"]), report["total"]["tokens"]) == (
        Decimal("0.56"),
        4200,
    )


every_way = [
    (binding, mode) for binding in ("JSONRPC", "HTTP+JSON") for mode in ("blocking", "streaming")
]
