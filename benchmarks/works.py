"""What the callers send."""

from benchmarks.load import Work, send_message

AGENTS = 50


def _reserve(number):
    subject = {"agent_id": f"agent-{number % AGENTS}", "trace_id": f"trace-{number // 4}"}
    return send_message({"data": {"op": "reserve", "cost_usd": "0.01", **subject}})


RESERVE = Work(_reserve, b'"state":"held"')
