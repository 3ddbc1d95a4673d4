"""What a span says that it used, in the words of any of the conventions."""

from typing import Any

from spendbook.otlp.attributes import Attributes
from spendbook_skills.schemas.errors import invalid


def _gen_ai(*names: str) -> list[str]:
    return [f"gen_ai.{group}.{name}" for group in ("usage", "aggregated_usage") for name in names]


_COUNTS = {
    "input_tokens": (
        *_gen_ai("input_tokens", "prompt_tokens"),
        "llm.token_count.prompt",
        "llm.usage.prompt_tokens",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
        "ai.usage.tokens",
    ),
    "output_tokens": (
        *_gen_ai("output_tokens", "completion_tokens"),
        "llm.token_count.completion",
        "llm.usage.completion_tokens",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
    ),
    "cache_read_tokens": (
        *_gen_ai("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens"),
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.inputTokenDetails.cacheReadTokens",
        "ai.usage.cachedInputTokens",
    ),
    "cache_write_tokens": (
        *_gen_ai(
            "cache_write.input_tokens",
            "cache_creation.input_tokens",
            "cache_creation_input_tokens",
            "details.cache_write_tokens",
        ),
        "llm.token_count.prompt_details.cache_write",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
    "cache_write_1h_tokens": ("anthropic.usage.cache_creation.ephemeral_1h_input_tokens",),
    "reasoning_tokens": (
        *_gen_ai("reasoning.output_tokens", "reasoning_tokens", "details.reasoning_tokens"),
        "llm.token_count.completion_details.reasoning",
        "llm.usage.reasoning_tokens",
        "ai.usage.outputTokenDetails.reasoningTokens",
        "ai.usage.reasoningTokens",
    ),
}
_TOTAL = (
    "gen_ai.usage.total_tokens",
    "llm.token_count.total",
    "llm.usage.total_tokens",
    "ai.usage.totalTokens",
)
_COST = ("llm.cost.total", "operation.cost", "gen_ai.usage.cost")


def figures_in(attributes: Attributes) -> dict[str, Any]:
    """The fields of an event that say what it used. Raises Refusal."""
    total = _count(attributes, *_TOTAL)
    counts = {name: _count(attributes, *keys) for name, keys in _COUNTS.items()}
    stated = {name: count for name, count in counts.items() if count is not None}
    usage = None
    # No call uses nothing: emitters write zeros where a stream gave them no usage.
    if any(stated.values()) and stated.keys() & {"input_tokens", "output_tokens"}:
        usage = _with_parts_included(_with_raw_usage(stated, attributes), total)
    return {
        "usage": usage,
        "tokens_consumed": None if usage else total or None,
        "cost_usd_estimated": _cost(attributes),
        "compute_ms": _count(attributes, "spendbook.compute_ms"),
    }


def _count(attributes: Attributes, *keys: str) -> int | None:
    if (value := attributes.first(*keys)) is None:
        return None
    try:
        count = float(value)
    except ValueError:
        count = -1
    if count < 0 or not count.is_integer():
        key = next(key for key in keys if attributes.first(key) is not None)
        raise invalid(key, "must be a whole number, zero or more")
    return int(count)


def _cost(attributes: Attributes) -> Any:
    if (stated := attributes.first("spendbook.cost_usd")) is not None:
        return stated
    cost = attributes.first(*_COST)
    parts = [attributes.first(f"llm.cost.{part}") for part in ("prompt", "completion")]
    if cost is None and all(isinstance(part, int | float) for part in parts):
        cost = sum(parts)
    # Emitters write zero for a model whose price they lack.
    return None if cost in (0, "0", "0.0") else cost


def _with_raw_usage(counts: dict[str, int], attributes: Attributes) -> dict[str, int]:
    """Vercel's older SDKs have the cache figures only in the provider's own record."""
    raw = attributes.document("ai.response.providerMetadata")
    anthropic = _member(raw, "anthropic", "usage")
    uncached = _number(anthropic, "input_tokens")
    if anthropic and uncached == counts.get("input_tokens"):
        reads = _number(anthropic, "cache_read_input_tokens")
        writes = _number(anthropic, "cache_creation_input_tokens")
        long_writes = _number(_member(anthropic, "cache_creation"), "ephemeral_1h_input_tokens")
        return counts | {
            "input_tokens": uncached + reads + writes,
            "cache_read_tokens": reads,
            "cache_write_tokens": writes,
            "cache_write_1h_tokens": long_writes,
        }
    if reads := _number(_member(raw, "openai"), "cachedPromptTokens"):
        return {"cache_read_tokens": reads} | counts
    return counts


def _member(document: dict[str, Any], *path: str) -> dict[str, Any]:
    for name in path:
        document = member if isinstance(member := document.get(name), dict) else {}
    return document


def _number(document: dict[str, Any], name: str) -> int:
    return number if type(number := document.get(name)) is int else 0


def _with_parts_included(counts: dict[str, int], total: int | None) -> dict[str, int]:
    """Some emitters leave the cache out of the input, or reasoning out of the output.

    That shows when a part exceeds its whole, or when the total has it on top.
    """
    input, output = counts.get("input_tokens", 0), counts.get("output_tokens", 0)
    writes = max(counts.get("cache_write_tokens", 0), counts.get("cache_write_1h_tokens", 0))
    cached = counts.get("cache_read_tokens", 0) + writes
    reasoning = counts.get("reasoning_tokens", 0)
    beyond = (total or 0) - input - output
    if cached > input or beyond in (cached, cached + reasoning):
        input += cached
    if reasoning > output or (beyond != cached and beyond in (reasoning, cached + reasoning)):
        output += reasoning
    whole = {"input_tokens": input, "output_tokens": output}
    return counts | whole | ({"cache_write_tokens": writes} if writes else {})
