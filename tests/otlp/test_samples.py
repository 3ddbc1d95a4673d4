"""Exports that real instrumentations sent, each beside its true usage."""

import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from spendbook.otlp.bodies import read_export
from spendbook.otlp.exporting import key_values
from tests.otlp.spans import post, send
from tests.rules.shorthand import total
from tests.support.keys import key_for
from tests.support.samples import samples

TRUTHS = samples("otlp", "*.expected.json")


def one_span_each(export, org):
    for resource in export.resource_spans:
        for scope in resource.scope_spans:
            for span in scope.spans:
                single = ExportTraceServiceRequest()
                copy = single.resource_spans.add(resource=resource.resource)
                copy.resource.attributes.extend(key_values({"spendbook.org_id": org}))
                copy.scope_spans.add(scope=scope.scope, spans=[span])
                yield single


@pytest.mark.parametrize("path", TRUTHS, ids=lambda path: path and path.name.partition(".")[0])
def test_a_sample_gives_its_usage_however_it_arrives(server, org, path):
    truth = json.loads(path.read_text())
    body, media_type = (path.parent / truth["payload"]).read_bytes(), truth["content_type"]
    key = key_for(server, "agent", org)
    assert post(server, body, media_type, key).status_code == 200
    whole = total(server.admin, org_id=org)

    if truth["true_cost_recoverable_from_token_attributes"]:
        assert (whole["cost_usd"], whole["complete"]) == (truth["cost_usd"], True)
    if "no_usage" in path.name:
        assert (whole["tokens"], whole["errors"], whole["unpriced_events"]) == (0, 1, 1)
    else:
        assert whole["tokens"] == truth["input_tokens"] + truth["output_tokens"]

    for direction in (1, -1):
        singles = list(one_span_each(read_export(body, media_type, ""), f"{org}{direction}"))
        for single in singles[::direction] * 2:
            assert not send(server, single).rejected_spans
        assert total(server.admin, org_id=f"{org}{direction}") == whole
