import json
import time

from tests.support.callers import event


def test_findings_and_forecasts_are_shown(cli):
    assert cli("anomalies").stdout == "No anomalies.\n"
    now = int(time.time() * 1000)
    history = [event("1", timestamp_ms=now - n * 3_600_000, trace_id=f"t{n}") for n in range(1, 30)]
    loop = [event(trace_id="stuck") for _ in range(120)]
    for op, fields in {
        "set_policy": {"name": "cap", "max_cost_usd_per_period": 100_000, "period": "year"},
        "emit": {"events": history + loop},
    }.items():
        sent = cli("call", op, json.dumps(fields))
        assert sent.exit_code == 0, sent.output
    assert "researcher ran &reason.plan plan 120 times in one trace." in cli("anomalies").stdout
    [finding] = json.loads(cli("anomalies", "--json").stdout)["findings"]
    assert finding["example_trace_ids"] == ["stuck"]
    assert "forecast $" in cli("budget").stdout
