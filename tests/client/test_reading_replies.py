"""Replies as plain bytes, cut anywhere, with parts that no reader has seen."""

import json
import random
import tracemalloc
from decimal import Decimal

import pytest

from spendbook.client._metering.replies import Reply
from spendbook_skills.schemas.usage import Usage, plain_counts, tokens_in
from tests.rules.shorthand import event, total
from tests.support import replies
from tests.support.replies import AWS, JSON, SSE, as_aws, as_sse, aws_frame

MODELS = {
    "chat": ("openai", "gpt-4o"),
    "responses": ("openai", "gpt-4o"),
    "messages": ("anthropic", "claude-sonnet-4-6"),
    "gemini": ("google", "gemini-2.5-flash"),
}
COUNTS = {"input_tokens": 100, "output_tokens": 10}
GEMINI_COUNTS = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
USUAL_WRITES = {"cache_write_tokens": 5, "cache_write_tokens_details": {"ttl_30m_tokens": 5}}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error"}}


def read(api, body, content_type=None, rng=None):
    if not isinstance(body, bytes):
        content_type = SSE if isinstance(body, list) else JSON
        body = as_sse(body) if isinstance(body, list) else json.dumps(body).encode()
    reply, at = Reply(api, content_type=content_type, hides_usage=False), 0
    while at < len(body):
        chunk = body[at : at + (rng.choice([1, 2, 7, 90, 900]) if rng else len(body))]
        assert reply.feed(chunk) == chunk
        at += len(chunk)
    assert reply.end() == b""
    return reply


def generated_usage(api, rng):
    """Give a usage, the tokens that it says were used, and whether it has an unknown part."""
    fresh, words = rng.randint(1, 9000), rng.randint(1, 9000)
    cached, thoughts, beyond = (rng.choice([0, rng.randint(1, 9000)]) for _ in range(3))
    beyond = rng.choice([0, 0, beyond, -1])
    whole = fresh + cached + words + thoughts + beyond
    if api == "gemini":
        usage = {
            "promptTokenCount": fresh + cached,
            "cachedContentTokenCount": cached,
            "candidatesTokenCount": words + rng.choice([0, thoughts]),
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": whole,
        }
    elif api == "messages":
        usage = {"input_tokens": fresh, "cache_read_input_tokens": cached, "output_tokens": words}
        kind = rng.choice(["compaction", "advisor_message", "rehearsal"])
        run = {"type": kind, "input_tokens": thoughts, "output_tokens": 0}
        usage |= {"iterations": [run, usage | {"type": "message"}]} if thoughts else {}
        usage |= {"total_tokens": whole} if beyond else {}
    else:
        into, out = ("prompt", "completion") if api == "chat" else ("input", "output")
        usage = {
            f"{into}_tokens": fresh + rng.choice([cached, cached, 0]),
            f"{into}_tokens_details": {"cached_tokens": cached},
            f"{out}_tokens": words + rng.choice([0, thoughts]),
            f"{out}_tokens_details": {"reasoning_tokens": thoughts},
            "total_tokens": whole,
        }
    count = rng.choice([0, 0, 0, rng.randint(1, 500), 0.5, -3, "12"])
    place = rng.choice([usage, *(one for one in usage.values() if isinstance(one, dict))])
    name = f"{rng.choice(['gpu', 'memory', 'é'])}_{rng.choice(['tokens', 'requests', 'seconds'])}"
    place[name] = rng.choice([count, {"used": count}, [{"kind": "new", "count": count}]])
    return usage, whole, bool(count)


def generated_reply(seed):
    rng = random.Random(seed)
    api = rng.choice(list(MODELS))
    usage, whole, has_unknown = generated_usage(api, rng)
    words = replies.WORDS * rng.choice([1, 40])
    document, events = getattr(replies, api)(MODELS[api][1], usage, words)
    bodies = [
        (json.dumps(document, indent=rng.choice([None, 2]), ensure_ascii=False).encode(), JSON),
        (as_sse(events, rng.choice(["\n", "\r\n", "\r"])), f"{SSE}; charset=utf-8"),
        *([(as_aws(events), AWS)] if api == "messages" else []),
        *([(json.dumps(events, indent=1).encode(), JSON)] if api == "gemini" else []),
    ]
    reply = read(rng.choice([api, api, "unknown"]), *rng.choice(bodies), rng)
    assert reply.is_final, seed
    assert reply.fields == read(api, document).fields, seed
    return api, reply.fields, whole, has_unknown


def test_the_tokens_equal_the_stated_total_or_are_marked():
    exact = 0
    for seed in range(600):
        _, fields, whole, has_unknown = generated_reply(seed)
        usage = Usage(**fields["usage"])
        assert usage.tokens >= whole, seed
        assert usage.tokens == whole or usage.unpriced, seed
        assert not has_unknown or usage.details or usage.unpriced, seed
        exact += not (usage.details or usage.unpriced)
    assert exact > 150


def test_a_ledger_has_the_stated_total_or_says_that_it_is_incomplete(admin):
    verdicts = set()
    for seed in range(24):
        api, fields, whole, has_unknown = generated_reply(seed)
        call = {"provider": MODELS[api][0]}
        admin.emit(events=[event(**call | fields, agent_id=f"agent-{seed}")])
        found = total(admin, agent_id=f"agent-{seed}")
        assert not found["complete"] or (found["tokens"] == whole and not has_unknown), seed
        verdicts.add(found["complete"])
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("api", "more"),
    [
        ("chat", {"completion_tokens_details": {"accepted_prediction_tokens": 4}}),
        ("chat", {"prompt_tokens_details": {"text_tokens": 100}, "num_sources_used": 0}),
        ("chat", {"queue_time": 0.02, "total_time": 1.5, "latency_checkpoint": {"ttft_ms": 80}}),
        ("chat", {"cost": 0.1, "is_byok": False, "prompt_tokens_details": {"image_tokens": 5}}),
        ("responses", {"input_tokens_details": USUAL_WRITES}),
        ("messages", {"inference_geo": "not_available", "service_tier": "standard"}),
        ("messages", {"server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 1}}),
        ("messages", {"inference_geo": "global", "iterations": [COUNTS | {"type": "message"}]}),
        ("gemini", {"promptTokensDetails": [{"modality": "TEXT", "tokenCount": 100}]}),
    ],
)  # fmt: skip
def test_an_ordinary_reply_has_only_the_counts_that_the_first_release_takes(api, more):
    for body in getattr(replies, api)("m", (GEMINI_COUNTS if api == "gemini" else COUNTS) | more):
        usage = read(api, body).fields["usage"]
        assert (usage, tokens_in(usage)) == (plain_counts(usage), 110)


@pytest.mark.parametrize(
    "more",
    [
        {"output_tokens": -1},
        {"output_tokens": "many"},
        {"output_tokens": 10**40},
        {"prompt_tokens": 90},
        {"cost": float("nan")},
        {"cost": 0.01, "is_byok": True},
        {"cost": {"total_cost": 1, "currency": "EUR"}},
        {f"fee_{n}": 1 for n in range(80)},
    ],
)
def test_figures_that_cannot_be_right_are_marked_and_the_rest_counts(more):
    fields = read("chat", replies.chat("m", COUNTS | more)[0]).fields
    usage = Usage(**fields["usage"])
    assert (usage.input_tokens, bool(usage.unpriced)) == (100, True)
    assert "cost_usd_estimated" not in fields


def test_no_member_of_a_wrong_type_breaks_a_reply():
    def spoiled(value, rng):
        if rng.random() < 0.08:
            return rng.choice([None, True, -1, 1e999, "", "x\0", [], [[1]], {}, {"type": []}])
        if isinstance(value, dict):
            return {name: spoiled(inner, rng) for name, inner in value.items()}
        return [spoiled(one, rng) for one in value] if isinstance(value, list) else value

    for seed in range(400):
        rng = random.Random(seed)
        api = rng.choice(list(MODELS))
        _, events = getattr(replies, api)("m", generated_usage(api, rng)[0])
        body = "".join(f"data: {json.dumps(spoiled(one, rng))}\n\n" for one in events).encode()
        Usage(**read(api, body, SSE).fields.get("usage", COUNTS))


@pytest.mark.parametrize(("model", "searches"), [("gemini-2.5-flash", 1), ("gemini-3-flash", 2)])
def test_gemini_bills_thoughts_tools_media_grounding_and_its_tier(model, searches):
    usage = GEMINI_COUNTS | {
        "thoughtsTokenCount": 30,
        "toolUsePromptTokenCount": 50,
        "totalTokenCount": 190,
        "promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 60}],
        "trafficType": "ON_DEMAND_PRIORITY",
    }
    grounding = {"webSearchQueries": ["herons", "egrets", "herons"]}
    for body in replies.gemini(model, usage, groundingMetadata=grounding):
        fields = read("gemini", body).fields
        assert fields["service_tier"] == "priority"
        assert fields["usage"] == {
            "input_tokens": 150,
            "output_tokens": 40,
            "reasoning_tokens": 30,
            "details": {"web_searches": searches, "input_audio_tokens": 60},
        }


@pytest.mark.parametrize("rng", [None, random.Random(1)], ids=["whole", "in pieces"])
@pytest.mark.parametrize("words", ["word ", "\N{ROBOT FACE}", 'a"\\'])
def test_long_ids_and_queries_stay_apart(words, rng):
    queries = [f"{words}{number}" * 300 for number in (1, 2, 2)]
    candidate = {"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": queries}}
    document = {"modelVersion": "gemini-3-pro", "responseId": "id" * 300, "candidates": [candidate]}
    for escapes in (False, True):
        body = json.dumps(document | {"usageMetadata": GEMINI_COUNTS}, ensure_ascii=escapes)
        fields = read("gemini", body.encode(), JSON, rng).fields
        assert fields["response_id"] == "id" * 128
        assert fields["usage"]["details"]["web_searches"] == 2


def test_an_image_counts_the_model_that_wrote_its_svg():
    svg = COUNTS | {"model": "gpt-5", "total_tokens": 110}
    for body in replies.images("m", COUNTS, svg_usage=svg):
        assert read("unknown", body).fields["usage"]["parts"] == [COUNTS | {"model": "gpt-5"}]


def test_an_error_is_a_refusal_only_before_any_output_or_usage():
    start, words, *_ = replies.messages("m", COUNTS)[1]
    throttled = aws_frame({"message": "No."}, ":exception-type", "throttlingException")
    exhausted = {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}
    cases = [
        (read("messages", [{"type": "ping"}, OVERLOADED]), "overloaded_error", True, True),
        (read("messages", throttled, AWS), "throttlingException", True, True),
        (read("gemini", [exhausted]), "RESOURCE_EXHAUSTED", True, True),
        (read("messages", [start, OVERLOADED]), "overloaded_error", False, True),
        (read("messages", [start, words, OVERLOADED]), "overloaded_error", False, False),
        (read("chat", [replies.chat("m", {})[1][0], exhausted, "[DONE]"]), None, False, False),
        (read("chat", [{"error": {"code": 504}}]), "504", False, False),
    ]
    for reply, name, was_refused, is_final in cases:
        assert reply.error_class == (name or "RESOURCE_EXHAUSTED")
        assert (reply.was_refused, reply.is_final) == (was_refused, is_final), name


def test_a_reply_is_not_final_while_it_is_queued_or_after_it_is_cut():
    queued = read("responses", replies.responses("m", None, status="queued")[0])
    assert (queued.is_background, queued.is_final) == (True, False)
    for api in MODELS:
        first = getattr(replies, api)("m", COUNTS)[1][:1]
        cut = read(api, first)
        assert (cut.is_background, cut.is_final) == (False, False), api


def test_usage_of_all_zeros_is_unknown_unless_a_cost_is_stated():
    zeros = dict.fromkeys(COUNTS, 0)
    assert "usage" not in read("chat", replies.chat("m", zeros)[0]).fields
    free = read("chat", replies.chat("m", zeros | {"cost": 0})[0]).fields
    assert (free["usage"], Decimal(free["cost_usd_estimated"])) == (zeros, 0)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_usage_chunk_is_hidden(line_end):
    *words, usage, done = replies.chat("m", COUNTS)[1]
    reply = Reply("chat", content_type=SSE, hides_usage=True)
    for one in (*words, usage, done):
        body = as_sse([one], line_end)
        passed = b"".join(reply.feed(bytes([byte])) for byte in body)
        assert passed.strip() == b"" if one is usage else passed == body
    assert reply.fields["usage"] == COUNTS


@pytest.mark.parametrize(
    ("content_type", "start", "middle", "end"),
    [
        (JSON, b'{"data": [[0', b", 0.123456789" * 5000, b"]],"),
        (JSON, b'{"b64_json": "', b"QUJD" * 16_000, b'",'),
        (SSE, b'data: {"b64_json": "', b"QUJD" * 16_000, b'"}\n\ndata: {'),
        (SSE, b"", as_sse([{"choices": [{"delta": {"content": "a" * 9000}}]}] * 7), b"data: {"),
    ],
    ids=["numbers", "text", "long event", "many events"],
)
def test_memory_stays_flat_over_a_long_body(content_type, start, middle, end):
    reply = Reply("chat", content_type=content_type, hides_usage=True)
    tracemalloc.start()
    try:
        for chunk in (start, *[middle] * 100, end, b'"usage": %b}' % json.dumps(COUNTS).encode()):
            reply.feed(chunk)
        reply.end()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (reply.fields["usage"], reply.is_final) == (COUNTS, True)
    assert peak < 1_000_000
