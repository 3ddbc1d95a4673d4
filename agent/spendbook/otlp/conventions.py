"""One span as one event, by OpenTelemetry GenAI, OpenInference, OpenLLMetry or Vercel.

Each span is read on its own. The ledger works out which of them describe the same call.
"""

import re
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from spendbook.otlp.attributes import Attributes
from spendbook.otlp.usage import figures_in
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.fields import as_name

OWN_FIELDS = ("org_id", "goal_id", "task_id", "reservation_id", "billing_account")
"""Each is read from the attribute `spendbook.NAME`."""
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
# The other conventions' words for an operation, in those of OpenTelemetry GenAI.
_OPERATIONS = {
    **dict.fromkeys(("llm", "dogenerate", "dostream"), "chat"),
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
    "model_name",
)
_PROVIDER = (
    "gen_ai.provider.name",
    "gen_ai.system",
    "llm.provider",
    "llm.system",
    "ai.model.provider",
)
_PROVIDERS = {
    **dict.fromkeys(("gcp", "gemini", "vertex_ai", "vertexai"), "google"),
    **dict.fromkeys(("mistral_ai", "mistralai"), "mistral"),
    **dict.fromkeys(("x_ai", "xai"), "x-ai"),
    "az": "azure",
    "amazon-bedrock": "aws",
}
_SERVICE_TIER = (
    "openai.response.service_tier",
    "gen_ai.openai.response.service_tier",
    "anthropic.response.service_tier",
)
_AGENT = ("gen_ai.agent.name", "gen_ai.agent.id", "agent.name", "ai.telemetry.functionId")
_PROVIDER_SDKS = ("com.anthropic.sdk", "com.openai.sdk")
# A gateway's timeout says nothing of whether the model ran.
_REFUSING_STATUS = r"(4\d\d|50[0-3]|529)"
_REFUSED = re.compile(
    rf"^{_REFUSING_STATUS}$|Error code: {_REFUSING_STATUS}|BudgetExceeded"
    r"|(RateLimit|BadRequest|Authentication|PermissionDenied|NotFound|Overloaded)Error"
)


def event_of(
    span: Span, attributes: Attributes, scope: str, key_agent: str | None
) -> dict[str, Any]:
    """`key_agent` is the agent that the sender's key is bound to. Raises Refusal."""
    figures = figures_in(attributes)
    has_figures = any(value is not None for value in figures.values())
    operation, model = _operation(attributes), attributes.name(*_MODEL)
    is_call = operation in _MODEL_CALLS or (operation is None and has_figures and bool(model))
    event = {
        **_place(span),
        **{name: attributes.name(f"spendbook.{name}") for name in OWN_FIELDS},
        **_agent(span, attributes, operation, key_agent),
        **figures,
        "operation": operation or as_name(span.name) or "span",
        "capability": attributes.name("spendbook.capability")
        or _CAPABILITIES.get(operation or ("chat" if is_call else ""), _OTHER_WORK),
        "span_kind": _call_kind(scope) if is_call else "step",
        "tags": attributes.under(TAG_PREFIX) or None,
        "metadata": {"span_name": as_name(span.name)} if operation and span.name else None,
    }
    if is_call or has_figures:
        event |= {
            "model": model,
            "provider": _provider(attributes),
            "response_id": attributes.name("gen_ai.response.id", "ai.response.id"),
            "service_tier": attributes.name(*_SERVICE_TIER),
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
    if step := attributes.name("ai.operationId"):  # Such as ai.generateText.doGenerate.
        return _OPERATIONS.get(step.rpartition(".")[2].lower(), step)
    word = attributes.name(*_OPERATION)
    return word and _OPERATIONS.get(word.lower(), word.lower())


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


def _provider(attributes: Attributes) -> str | None:
    name = (attributes.name(*_PROVIDER) or "").lower().partition(".")[0]
    return _PROVIDERS.get(name, name) or None


def _error_class(span: Span, attributes: Attributes) -> str | None:
    """Never the message, which can quote the prompt."""
    raised = (Attributes(one.attributes).name("exception.type") for one in span.events)
    return attributes.name("error.type") or next(filter(None, raised), None)


def _was_refused(span: Span, attributes: Attributes) -> bool:
    """After any other failure, such as a timeout, the cost is unknown."""
    if status := attributes.name("http.response.status_code"):
        return bool(_REFUSED.search(status))
    signs = _error_class(span, attributes) or "", span.status.message[:200]
    return any(_REFUSED.search(sign) for sign in signs)
