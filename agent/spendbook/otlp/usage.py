"""Read what a span says that it used, in the words of any of the conventions."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from spendbook.otlp.attributes import Attributes, member
from spendbook.otlp.counts import COMPACTION, NOT_BILLED_APART, TOTAL, kind_of
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.fields import as_name
from spendbook_skills.schemas.usage import Counts, accounting_for, marked

_PREFIXES = (
    *("gen_ai.usage.", "gen_ai.aggregated_usage.", "llm.token_count.", "llm.usage."),
    *("ai.usage.", "anthropic.usage.", "openai.usage."),
)
_COUNTS = frozenset(Counts.model_fields)
_COST = ("llm.cost.total", "operation.cost", "gen_ai.usage.cost")
_COST_PARTS = ("llm.cost.prompt", "llm.cost.completion")
_OWN_COST = "spendbook.cost_usd"
_LANGFUSE_COST = "langfuse.observation.cost_details"
_ALL_COSTS = frozenset((_OWN_COST, _LANGFUSE_COST, *_COST, *_COST_PARTS))
_LANGFUSE_USAGE = "langfuse.observation.usage_details"
_CLAUDE_CODE_INPUT = ("input_tokens", "cache_read_tokens", "cache_creation_tokens")
_BESIDE_LANGFUSE_COUNTS = {
    "input_tokens": (
        *("cache_read_tokens", "cache_write_tokens"),
        *("input_audio_tokens", "input_image_tokens", "input_video_tokens"),
    ),
    "output_tokens": ("reasoning_tokens", "output_audio_tokens", "output_image_tokens"),
}
_GEMINI_LISTS = {"prompt": "input", "candidates": "output", "cache": "cache"}
_UNIFORM_GEOS = (None, "global", "not_available")


class _Tally:
    """This gathers counts under the ledger's names. Of two for one name, the greater stays."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self.unknown: list[str] = []

    def __getitem__(self, kind: str) -> int:
        return self.counts.get(kind, 0)

    def add(self, name: str, value: Any, key: str | None = None) -> None:
        """Add one count. `key` is the whole name of its attribute, which messages quote."""
        key = as_name(key or name)
        if value in (None, "") or (kind := kind_of(as_name(name))) == NOT_BILLED_APART:
            return
        if kind:
            self.at_least(kind, _count(key, value))
        elif _amount(value):
            self.unknown.append(key)

    def at_least(self, kind: str, count: int) -> None:
        self.counts[kind] = max(self.counts.get(kind, 0), count)


def figures_in(attributes: Attributes, is_claude_code: bool) -> dict[str, Any]:
    """Give the fields of an event that say what it used, or raise Refusal."""
    tally = _Tally()
    for key, value in attributes.starting(_PREFIXES):
        tally.add(key.split(".", 2)[2], value, key)
    if is_claude_code:
        _add_claude_code(tally, attributes)
    if langfuse := attributes.document(_LANGFUSE_USAGE):
        _add_langfuse(tally, langfuse)
    _add_adk(tally, attributes)
    if vercel := attributes.document("ai.response.providerMetadata"):
        _add_vercel(tally, vercel)
    if attributes.first("anthropic.usage.inference_geo") not in _UNIFORM_GEOS:
        tally.unknown.append("inference_geo")
    usage, compute_ms = _usage(tally), attributes.first("spendbook.compute_ms")
    return {
        "usage": usage,
        "tokens_consumed": None if usage else tally[TOTAL] or None,
        "cost_usd_estimated": _cost(attributes),
        "compute_ms": None if compute_ms is None else _count("spendbook.compute_ms", compute_ms),
    }


def _usage(tally: _Tally) -> dict[str, Any] | None:
    counts = {kind: count for kind, count in tally.counts.items() if kind in _COUNTS}
    others = {kind: count for kind, count in tally.counts.items() if count and kind not in counts}
    total, input, output = map(others.pop, (TOTAL, *COMPACTION), (0, 0, 0))
    # No call uses nothing: emitters write zeros where a stream gave them no usage.
    has_tokens = any(counts.values()) or input or output
    if not (has_tokens and counts.keys() & {"input_tokens", "output_tokens"}):
        return None
    usage: dict[str, Any] = {**counts, "details": others} if others else {**counts}
    if input or output:
        part: dict[str, Any] = {"input_tokens": input, "output_tokens": output}
        # The span does not say how much of this input was cached. This is a count with no rate and
        # not a mark, so that a guard's exact figures for the call still replace it.
        if tally["cache_read_tokens"] or tally["cache_write_tokens"]:
            part["details"] = {"maybe_cached_tokens": input}
        usage["parts"] = [part]
    return marked(accounting_for(usage, total), *tally.unknown)


def _amount(value: Any) -> Decimal | None:
    try:
        amount = Decimal(str(value))
    except ArithmeticError:
        return None
    return amount if amount.is_finite() else None


def _count(key: str, value: Any) -> int:
    try:
        count = float(value)
    except (ValueError, TypeError, OverflowError):
        count = -1
    if count < 0 or not float(count).is_integer():
        raise invalid(key, "must be a whole number, zero or more")
    return int(count)


def _cost(attributes: Attributes) -> Any:
    if not attributes.has_any(_ALL_COSTS):
        return None
    if (stated := attributes.first(_OWN_COST)) is not None:
        return stated
    langfuse = attributes.document(_LANGFUSE_COST)
    cost = attributes.first(*_COST) or langfuse.get("total")
    parts = [*langfuse.values()] or [*map(attributes.first, _COST_PARTS)]
    if cost is None and all(type(part) in (int, float) for part in parts):
        cost = str(sum(_amount(part) or 0 for part in parts))
    # Emitters write zero for a model whose price they lack.
    return None if cost is None or _amount(cost) == 0 else cost


def _add_claude_code(tally: _Tally, attributes: Attributes) -> None:
    """Claude Code's counts have no prefix, and its input leaves the cache out."""
    for key in (*_CLAUDE_CODE_INPUT, "output_tokens"):
        tally.add(key, attributes.first(key))
    inputs = (_count(key, attributes.first(key) or 0) for key in _CLAUDE_CODE_INPUT)
    tally.at_least("input_tokens", sum(inputs))


def _add_langfuse(tally: _Tally, details: Mapping[str, Any]) -> None:
    """Langfuse's counts do not overlap, unless they are a copy of OpenAI's own record."""
    own = _Tally()
    for name, value in _leaves(details):
        own.add(name, value, f"{_LANGFUSE_USAGE}.{name}")
    is_openai = "prompt_tokens" in details or "input_tokens_details" in details
    if not is_openai and own[TOTAL] != own["input_tokens"] + own["output_tokens"]:
        for whole in _BESIDE_LANGFUSE_COUNTS.keys() & own.counts.keys():
            own.counts[whole] += sum(own[kind] for kind in _BESIDE_LANGFUSE_COUNTS[whole])
    for kind, count in own.counts.items():
        tally.at_least(kind, count)
    tally.unknown += own.unknown


def _leaves(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{inner}", leaf) for inner, leaf in value.items())
        else:
            yield name, value


def _add_adk(tally: _Tally, attributes: Attributes) -> None:
    """ADK 1.x has the cache count only in its copy of the reply, and thinking beside the output."""
    if reply := attributes.document("gcp.vertex.agent.llm_response"):
        _add_gemini(tally, member(reply, "usage_metadata"))
    if not tally[TOTAL] and attributes.first("gen_ai.usage.experimental.reasoning_tokens"):
        tally.at_least("output_tokens", tally["output_tokens"] + tally["reasoning_tokens"])


def _add_gemini(tally: _Tally, raw: Mapping[str, Any]) -> None:
    """Read Gemini's own record of usage, whose names come in either of two cases."""
    record = {name.replace("_", "").lower(): value for name, value in raw.items()}
    if not (prompt := _number(record, "prompttokencount")):
        return
    tally.at_least("input_tokens", prompt + _number(record, "tooluseprompttokencount"))
    for name in ("candidates", "thoughts", "total"):
        tally.add(name, _number(record, f"{name}tokencount"))
    tally.add("cached", _number(record, "cachedcontenttokencount"))
    for name, side in _GEMINI_LISTS.items():
        entries = record.get(f"{name}tokensdetails")
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and (medium := str(entry.get("modality")).lower()):
                count = _number(entry, "token_count") or _number(entry, "tokenCount")
                tally.add(f"{side}_{medium.replace('document', 'image')}_tokens", count)


def _add_vercel(tally: _Tally, raw: dict[str, Any]) -> None:
    """Vercel's older SDKs have these figures only in the provider's own record.

    A run of several calls has the last one's record, which shows in a different count of input.
    """
    gemini = member(raw, "google", "usageMetadata") or member(raw, "vertex", "usageMetadata")
    if _number(gemini, "promptTokenCount") == tally["input_tokens"]:
        _add_gemini(tally, gemini)
    anthropic = member(raw, "anthropic", "usage")
    uncached, reads, writes = (
        _number(anthropic, f"{kind}input_tokens") for kind in ("", "cache_read_", "cache_creation_")
    )
    if anthropic and tally["input_tokens"] in (uncached, uncached + reads + writes):
        tally.at_least("input_tokens", uncached + reads + writes)
        for name, value in _leaves(anthropic):
            if type(value) is int:
                tally.add(name, value)
        if anthropic.get("inference_geo") not in _UNIFORM_GEOS:
            tally.unknown.append("inference_geo")
    if reads := _number(member(raw, "openai"), "cachedPromptTokens"):
        tally.at_least("cache_read_tokens", reads)


def _number(document: Mapping[str, Any], name: str) -> int:
    return number if type(number := document.get(name)) is int else 0
