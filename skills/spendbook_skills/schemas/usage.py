"""These models say what one model call used, in the same terms for every provider."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from spendbook_skills.schemas.base import Input, field_error
from spendbook_skills.schemas.fields import Count, Name

EXTRAS_MAX = 32
"""One call may have at most this many `details`, `parts` or `unpriced` items."""
UNEXPLAINED_TOKENS = "unexplained_tokens"


class Counts(Input):
    input_tokens: Count = 0
    """All input, including cache reads and writes."""
    output_tokens: Count = 0
    """All output, including reasoning."""
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_1h_tokens: Count = 0
    """The part of the cache writes that is kept for an hour, at a dearer rate."""
    reasoning_tokens: Count = 0
    details: Annotated[dict[Name, Count], Field(max_length=EXTRAS_MAX)] | None = None
    """Other billed counts, such as `web_searches` or `input_audio_tokens`. Tokens here are also in
    the counts above. A count that has no rate makes the cost incomplete."""

    @model_validator(mode="after")
    def _counts_fit(self) -> Self:
        if not self.model_fields_set:
            raise field_error("input_tokens", "state a count, or leave usage out if it is unknown")
        if self.cache_read_tokens + self.cache_write_tokens > self.input_tokens:
            raise field_error("input_tokens", "must include the cache reads and writes")
        if self.cache_write_1h_tokens > self.cache_write_tokens:
            raise field_error("cache_write_tokens", "must include the writes kept for an hour")
        if self.reasoning_tokens > self.output_tokens:
            raise field_error("output_tokens", "must include the reasoning tokens")
        return self

    def as_given(self) -> dict[str, Any]:
        given: dict[str, Any] = self.__pydantic_serializer__.to_python(self, exclude_unset=True)
        return given


class UsagePart(Counts):
    """A further run of a model within one call, such as a compaction or a fallback."""

    model: Name | None = None
    """Left out: the call's model."""


class Usage(Counts):
    parts: Annotated[list[UsagePart], Field(max_length=EXTRAS_MAX)] | None = None
    """Usage that is billed on top of the counts above. Each part is priced by itself."""
    unpriced: Annotated[list[Name], Field(max_length=EXTRAS_MAX)] | None = None
    """Whatever else is billed that these counts do not show. It makes the cost incomplete."""

    @property
    def tokens(self) -> int:
        return sum([one.input_tokens + one.output_tokens for one in (self, *(self.parts or ()))])


def tokens_in(usage: Mapping[str, Any]) -> int:
    """Count the tokens of a `Usage` that is given as its fields."""
    own: int = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
    return own + sum(map(tokens_in, usage.get("parts") or ()))


def plain_counts(usage: Mapping[str, Any] | None) -> dict[str, int]:
    """Pick the counts of tokens, without the details, parts and marks beside them."""
    return {name: count for name, count in (usage or {}).items() if isinstance(count, int)}


def marked(usage: Mapping[str, Any], *causes: str) -> dict[str, Any]:
    """Note that a call is billed for something which its counts do not show."""
    unpriced = list(dict.fromkeys([*(usage.get("unpriced") or ()), *causes]))[:EXTRAS_MAX]
    return {**usage, "unpriced": unpriced} if unpriced else dict(usage)


def accounting_for(usage: Mapping[str, Any], total: int | None) -> dict[str, Any]:
    """Make a call's counts add up to the total that its provider states, or else mark them.

    Some providers leave the cache out of the input, or reasoning out of the output. That shows when
    a count exceeds its whole, or when the total has it on top. For example, 1,000 in and 1,000 out
    with 600 of reasoning and a total of 2,600 means 1,600 out.
    """
    input, output = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    writes = max(usage.get("cache_write_tokens", 0), usage.get("cache_write_1h_tokens", 0))
    cached, reasoning = usage.get("cache_read_tokens", 0) + writes, usage.get("reasoning_tokens", 0)
    in_parts = tokens_in(usage) - input - output
    # A provider's total may or may not include the parts.
    beyond = (total or 0) - input - output
    beyond -= in_parts if beyond >= in_parts else 0
    if cached > input or beyond in (cached, cached + reasoning):
        input, beyond = input + cached, beyond - cached
    if reasoning > output or beyond == reasoning:
        output, beyond = output + reasoning, beyond - reasoning
    whole = {**usage, "input_tokens": input, "output_tokens": output + max(0, beyond)}
    whole |= {"cache_write_tokens": writes} if writes else {}
    # Tokens beyond all counts are taken for reasoning, which is a fact only if none was counted.
    # Beside parts, they may also be a share of those.
    is_doubtful = total and (beyond < 0 or (beyond > 0 and (reasoning or in_parts)))
    return marked(whole, UNEXPLAINED_TOKENS) if is_doubtful else whole
