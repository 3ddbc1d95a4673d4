"""Turn one span into one event, whichever convention it follows.

Each span is read on its own. The ledger works out which of them describe the same call.
"""

import re
from collections.abc import Iterator
from operator import countOf
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from spendbook.otlp.attributes import Attributes
from spendbook.otlp.providers import ADDRESS, provider_of
from spendbook.otlp.usage import figures_in
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.fields import as_name
from spendbook_skills.schemas.hosts import surcharges_at
from spendbook_skills.schemas.inheritance import filled_tags
from spendbook_skills.schemas.names import model_name
from spendbook_skills.schemas.usage import marked

OWN_FIELDS = ("org_id", "goal_id", "task_id", "reservation_id", "billing_account")
"""Each of these fields is read from the attribute `spendbook.NAME`."""
TAG_PREFIX = "spendbook.tag."
FORWARDED_BY = "spendbook.forwarded_by"

NANOSECONDS_PER_MS = 1_000_000
_MODEL_CALLS = {"chat", "generate_content", "text_completion", "embeddings"}
_CAPABILITIES = {
    **dict.fromkeys(("chat", "generate_content", "text_completion"), "&reason.generate"),
    **dict.fromkeys(("invoke_agent", "create_agent", "plan"), "&reason.plan"),
    **dict.fromkeys(("invoke_workflow", "agent_step"), "&reason.chain"),
    **dict.fromkeys(("embeddings", "retrieval", "rerank"), "&memory.vector"),
    "execute_tool": "&body.tool",
    "guardrail": "&govern.guardrail",
}
_OTHER_WORK = "&body"
# This translates the other conventions' words for an operation to those of OpenTelemetry GenAI.
_OPERATIONS = {
    **dict.fromkeys(("llm", "llm_call", "generation", "dogenerate", "dostream"), "chat"),
    **dict.fromkeys(("embedding", "doembed"), "embeddings"),
    **dict.fromkeys(("agent", "generatetext", "streamtext"), "invoke_agent"),
    **dict.fromkeys(("generateobject", "streamobject"), "invoke_agent"),
    **dict.fromkeys(("chain", "workflow"), "invoke_workflow"),
    **dict.fromkeys(("tool", "toolcall"), "execute_tool"),
    "completion": "text_completion",
    "task": "agent_step",
    "retriever": "retrieval",
    "reranker": "rerank",
}
_OPERATION = (
    "gen_ai.operation.name",
    "openinference.span.kind",
    "llm.request.type",
    "traceloop.span.kind",
)
_MODEL = (
    "gen_ai.response.model",
    "ai.response.model",
    "llm.model_name",
    "embedding.model_name",
    "gen_ai.request.model",
    "ai.model.id",
    "llm.response.model_name",
    "llm.request.model_name",
    "langfuse.observation.model.name",
)
_CLAUDE_CODE_CALL = "claude_code.llm_request"
_COUNTS_TOKENS = re.compile("count_?tokens", re.IGNORECASE)
_SERVICE_TIER = (
    "openai.response.service_tier",
    "gen_ai.openai.response.service_tier",
    "anthropic.response.service_tier",
    "gen_ai.response.service_tier",
    # The tier that was asked for counts only if the span does not say which one served the call.
    "openai.request.service_tier",
    "gen_ai.openai.request.service_tier",
)
_SPEED = ("anthropic.usage.speed", "speed")
_AGENT = ("gen_ai.agent.name", "gen_ai.agent.id", "agent.name", "ai.telemetry.functionId")
_PROVIDER_SDKS = ("com.anthropic.sdk", "com.openai.sdk")
# Anthropic's SDK puts what these betas bill on no span.
_UNSEEN_BETAS = {"advisor-tool": "advisor", "fast-mode": "speed"}
# A gateway's timeout says nothing of whether the model ran.
_REFUSING_STATUS = r"(4\d\d|50[0-3]|529)"
_REFUSED = re.compile(
    rf"^{_REFUSING_STATUS}$|Error code: {_REFUSING_STATUS}|BudgetExceeded"
    r"|(RateLimit|BadRequest|Authentication|PermissionDenied|NotFound|Overloaded)Error"
)


def event_of(
    span: Span,
    attributes: Attributes,
    scope: str,
    key_agent: str | None,
    user_tag: str | None = None,
) -> dict[str, Any]:
    """Build the span's event, or raise Refusal.

    `key_agent` is the agent that the sender's key is bound to. A user's id may be personal data,
    so it is kept only if there is a `user_tag` to keep it in.
    """
    is_claude_code = span.name == _CLAUDE_CODE_CALL
    figures = figures_in(attributes, is_claude_code)
    has_figures = countOf(figures.values(), None) < len(figures)
    operation = "chat" if is_claude_code else _operation(attributes)
    model = attributes.name(*_MODEL, "model_name") or _vague_model(span)
    if operation in _CAPABILITIES:
        is_call = operation in _MODEL_CALLS
    elif has_figures:
        is_call = operation is None and bool(model)
    else:
        is_call = bool(model) and _may_hide_usage(span, scope)
    if is_call and figures["usage"]:
        figures["usage"] = marked(figures["usage"], *_left_out(attributes, scope, figures["usage"]))
    own = attributes.under("spendbook.")
    tags = attributes.under(TAG_PREFIX) if own else {}
    if user_tag and (user := attributes.name("user.id", "enduser.id")):
        tags = filled_tags(tags, {user_tag: user})
    event = {
        **_place(span),
        **{name: own[name] for name in own if name in OWN_FIELDS},
        **_agent(span, attributes, operation, key_agent),
        **figures,
        "operation": operation or as_name(span.name) or "span",
        "capability": own.get("capability")
        or _CAPABILITIES.get(operation or ("chat" if is_call else ""), _OTHER_WORK),
        "span_kind": _call_kind(scope) if is_call else "step",
        "tags": tags or None,
        "metadata": {"span_name": as_name(span.name)} if operation and span.name else None,
    }
    if is_call or has_figures:
        is_fast = attributes.first(*_SPEED) == "fast"
        event |= {
            "model": model,
            "provider": provider_of(attributes, is_call),
            "response_id": attributes.name("gen_ai.response.id", "ai.response.id"),
            "service_tier": "fast" if is_fast else attributes.name(*_SERVICE_TIER),
        }
    if span.status.code == Status.STATUS_CODE_ERROR or attributes.first("error.type"):
        event |= {"status": "error", "error_class": _error_class(span, attributes)}
        if is_call and not has_figures and _was_refused(span, attributes):
            event["cost_usd_estimated"] = 0
    return {name: value for name, value in event.items() if value is not None}


def _place(span: Span) -> dict[str, Any]:
    for name, id, size in (("traceId", span.trace_id, 16), ("spanId", span.span_id, 8)):
        if len(id) != size or not any(id):
            raise invalid(name, f"must be {size} bytes, not all zero; in JSON, write them in hex")
    if len(span.parent_span_id) not in (0, 8):
        raise invalid("parentSpanId", "must be 8 bytes or empty; in JSON, write them in hex")
    start, end = (
        span.start_time_unix_nano // NANOSECONDS_PER_MS,
        span.end_time_unix_nano // NANOSECONDS_PER_MS,
    )
    return {
        "trace_id": span.trace_id.hex(),
        "span_id": span.span_id.hex(),
        "parent_span_id": span.parent_span_id.hex() if any(span.parent_span_id) else None,
        "timestamp_ms": start or end or None,
        "duration_ms": end - start if 0 < start <= end else None,
    }


def _operation(attributes: Attributes) -> str | None:
    # An example of such an id is ai.generateText.doGenerate.
    if step := attributes.name("ai.operationId"):
        return _OPERATIONS.get(step.rpartition(".")[2].lower(), step)
    word = attributes.name(*_OPERATION)
    if not word and (kind := attributes.name("langfuse.observation.type")) not in ("span", "event"):
        word = kind
    return word and _OPERATIONS.get(word.lower(), word.lower())


def _may_hide_usage(span: Span, scope: str) -> bool:
    """Say whether a span of no known operation, and with no figures, is taken for a model call.

    The ledger gives such a call no cost of its own if it finds calls beneath it.
    """
    if scope.startswith(_PROVIDER_SDKS) or _COUNTS_TOKENS.search(span.name):
        return False  # A provider's SDK names the operation of each call that is billed.
    # A model on the resource would make every span a call.
    return bool(Attributes(span.attributes).first(*_MODEL) or _vague_model(span))


def _vague_model(span: Span) -> str | None:
    """Read `model_name` or `model`, but only beside tokens, as other programs use those too."""
    if any("tokens" in pair.key.lower() for pair in span.attributes):
        return Attributes(span.attributes).name("model_name", "model")
    return None


def _left_out(attributes: Attributes, scope: str, usage: dict[str, Any]) -> Iterator[str]:
    """Name what a call may be billed for, and its emitter is known to leave off the span."""
    if attributes.first("gen_ai.operation.name") == "llm_call" and "reasoning_tokens" not in usage:
        yield "thinking_tokens"  # Gemini CLI's output has only the answer.
    is_sdk_stream = scope.startswith(_PROVIDER_SDKS) and attributes.first("gen_ai.request.stream")
    if is_sdk_stream and attributes.first("gen_ai.usage.output_tokens") is None:
        yield "output_tokens"  # The stream was closed before its final count.
    yield from surcharges_at(attributes.name(*ADDRESS) or "", attributes.name(*_MODEL))
    if not (betas := " ".join(attributes.texts("anthropic.beta"))):
        return
    yield from (cause for beta, cause in _UNSEEN_BETAS.items() if beta in betas)
    models = (attributes.name(f"gen_ai.{side}.model") or "" for side in ("request", "response"))
    if "server-side-fallback" in betas and len({model_name(one).family for one in models}) > 1:
        yield "fallback"  # The counts are the sum of two models' runs.


def _call_kind(scope: str) -> str:
    return "sdk_call" if scope.startswith(_PROVIDER_SDKS) else "model_call"


def _agent(
    span: Span, attributes: Attributes, operation: str | None, key_agent: str | None
) -> dict[str, Any]:
    # A framework's name for an agent is no claim to act as another, so the key's wins over it.
    named = attributes.name("spendbook.agent_id") or key_agent or attributes.name(*_AGENT)
    if named is None and operation == "invoke_agent":
        is_openinference = attributes.first("openinference.span.kind")
        named = as_name(span.name) if is_openinference else attributes.name("traceloop.entity.name")
    if named:
        return {"agent_id": named}
    return {"agent_id": attributes.name("service.name") or "unknown_service", "inherit_agent": True}


def _error_class(span: Span, attributes: Attributes) -> str | None:
    """Name the error's type. Its message is never used, because it can quote the prompt."""
    raised = (Attributes(one.attributes).name("exception.type") for one in span.events)
    return attributes.name("error.type") or next(filter(None, raised), None)


def _was_refused(span: Span, attributes: Attributes) -> bool:
    """Say whether the provider refused the call, which then cost nothing.

    After any other failure, such as a timeout, the cost is unknown.
    """
    if status := attributes.name("http.response.status_code", "status_code"):
        return bool(_REFUSED.search(status))
    signs = _error_class(span, attributes) or "", span.status.message[:200]
    return any(_REFUSED.search(sign) for sign in signs)
