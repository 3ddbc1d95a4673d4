from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from spendbook.otlp.attributes import Attributes
from tests.otlp.spans import post
from tests.rules.shorthand import total
from tests.support.callers import event
from tests.support.servers import eventually
from tests.support.stand_ins import stand_in


def test_events_reach_the_collector_after_an_outage_and_a_restart(new_server, server):
    other_ledger = server
    taken, turned_away, collector_is_up = [], [], []

    def collect(request):
        (taken if collector_is_up else turned_away).append(request.body)
        assert request.headers["x-team"] == "a b"
        request.answer(200 if collector_is_up else 503)

    def spans():
        exports = map(ExportTraceServiceRequest.FromString, taken)
        return [span for one in exports for span in one.resource_spans[0].scope_spans[0].spans]

    with stand_in(collect) as url:
        server = new_server(otlp_forward_url=url, otlp_forward_headers="x-team=a%20b").start()
        events = [event("0.25", span_id=str(n), parent_span_id="0") for n in range(1, 250)]
        assert server.admin.emit(events=[event(span_id="0"), *events])["accepted"] == 250
        eventually(lambda: "wait for the collector" in server.log)
        server.stop()
        collector_is_up.append(True)
        server.start()
        eventually(lambda: len(spans()) >= 250)
        server.admin.emit(event=event(1))
        eventually(lambda: len(spans()) > 250)

    root, *children, last = spans()
    assert turned_away
    assert len(children) == len({one.span_id for one in children}) == 249
    assert {one.parent_span_id for one in children} == {root.span_id}
    assert Attributes(last.attributes).first("spendbook.cost_usd") == 1

    assert post(server, taken[0]).status_code == 200  # As from a collector that also feeds us.
    assert total(server.admin)["events"] == 251
    assert post(other_ledger, taken[-1]).status_code == 200
    assert other_ledger.admin.query(trace_id=last.trace_id.hex())["events"]
