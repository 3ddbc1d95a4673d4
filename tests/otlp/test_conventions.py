import json

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from spendbook.otlp.attributes import Attributes
from spendbook.otlp.conventions import event_of
from tests.otlp.spans import CHAT, span


def read(attributes, key_agent=None, **fields):
    one = span(attributes, **fields)
    return event_of(one, Attributes(one.attributes), "", key_agent)


def under(prefix, **values):
    return {f"{prefix}.{name.replace('__', '.')}": value for name, value in values.items()}


RAW = {"anthropic": {"usage": {"input_tokens": 200, "cache_read_input_tokens": 800}}}
DIALECTS = {
    "GenAI": CHAT
    | under("gen_ai.usage", input_tokens=1000, output_tokens=50, cache_read__input_tokens=800),
    "counts as text and as doubles": CHAT
    | under("gen_ai.usage", input_tokens="1000", output_tokens=50.0, cache_read__input_tokens=800),
    "OpenLLMetry": {"llm.request.type": "chat", "gen_ai.request.model": "gpt-4o"}
    | under("gen_ai.usage", prompt_tokens=1000, completion_tokens=50, cache_read_input_tokens=800),
    "OpenInference": {"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o"}
    | under("llm.token_count", prompt=1000, completion=50, prompt_details__cache_read=800),
    "Vercel": {"ai.operationId": "ai.streamText.doStream", "ai.model.id": "gpt-4o"}
    | under("ai.usage", inputTokens=1000, outputTokens=50, cachedInputTokens=800),
    "Vercel with raw usage": {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.model.id": "gpt-4o",
        "ai.response.providerMetadata": json.dumps(RAW),
    }
    | under("ai.usage", promptTokens=200, completionTokens=50),
    "no operation": {"gen_ai.request.model": "gpt-4o"}
    | under("gen_ai.usage", input_tokens=1000, output_tokens=50, cache_read__input_tokens=800),
    "the cache left out of the input": CHAT
    | under("gen_ai.usage", input_tokens=200, output_tokens=50, cache_read__input_tokens=800),
    "reasoning only in the total": CHAT
    | under("gen_ai.usage", input_tokens=1000, output_tokens=30, cache_read__input_tokens=800)
    | under("gen_ai.usage", reasoning_tokens=20, total_tokens=1050),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_the_same_call(dialect):
    event = read(DIALECTS[dialect])
    usage = event["usage"]
    assert (event["span_kind"], event["model"]) == ("model_call", "gpt-4o")
    assert event["capability"] == "&reason.generate"
    assert (usage["input_tokens"], usage["output_tokens"]) == (1000, 50)
    assert usage["cache_read_tokens"] == 800


@pytest.mark.parametrize(
    ("attributes", "message", "cost"),
    [
        ({"error.type": "429"}, "", 0),
        ({}, "RateLimitError: slow down", 0),
        ({"error.type": "BudgetExceeded"}, "", 0),
        ({"error.type": "APITimeoutError"}, "", None),
        ({"http.response.status_code": 504}, "", None),
        ({"http.response.status_code": 200}, "OverloadedError, midway", None),
    ],
)
def test_only_a_refused_call_is_known_to_be_free(attributes, message, cost):
    event = read(CHAT | attributes, status=Status(code=Status.STATUS_CODE_ERROR, message=message))
    assert (event["status"], event.get("cost_usd_estimated")) == ("error", cost)


@pytest.mark.parametrize(
    ("attributes", "cost"),
    [({"llm.cost.total": 0.5}, 0.5), ({"operation.cost": 0}, None), ({"spendbook.cost_usd": 0}, 0)],
)
def test_an_emitters_cost_stands_unless_it_is_a_zero_for_unknown(attributes, cost):
    assert read(CHAT | attributes).get("cost_usd_estimated") == cost


@pytest.mark.parametrize(
    ("attributes", "key_agent", "agent"),
    [
        ({"spendbook.agent_id": "ours", "gen_ai.agent.name": "theirs"}, None, "ours"),
        ({"gen_ai.agent.name": "theirs"}, "bound", "bound"),
        ({"traceloop.span.kind": "agent", "traceloop.entity.name": "theirs"}, None, "theirs"),
        ({"traceloop.span.kind": "tool", "traceloop.entity.name": "saw"}, None, "shop"),
        ({"openinference.span.kind": "AGENT"}, None, "work"),
    ],
)
def test_the_agent(attributes, key_agent, agent):
    assert read({"service.name": "shop"} | attributes, key_agent)["agent_id"] == agent


def test_zero_tokens_are_unknown_usage():
    event = read(CHAT | under("gen_ai.usage", input_tokens=0, output_tokens=0, total_tokens=0))
    assert not event.keys() & {"usage", "tokens_consumed", "cost_usd_estimated"}
