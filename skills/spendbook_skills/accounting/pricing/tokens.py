"""Charge for tokens at given rates, whether those are list prices or the operator's own."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple, Self

TOKEN_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cache_write_1h_tokens",
)


class TokenRates(NamedTuple):
    """Each rate is in dollars for a million tokens."""

    input: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    output: Decimal
    reasoning: Decimal

    @classmethod
    def named(cls, rates: Mapping[str, Decimal]) -> Self:
        """A kind of token with no rate of its own has the rate of the kind that it is part of."""
        input, output = (rates.get(name, Decimal(0)) for name in ("input_mtok", "output_mtok"))
        write = rates.get("cache_write_mtok", input)
        return cls(
            input=input,
            cache_read=rates.get("cache_read_mtok", input),
            cache_write=write,
            cache_write_1h=rates.get("cache_write_1h_mtok", write),
            output=output,
            reasoning=rates.get("output_reasoning_mtok", output),
        )

    def dollars(self, usage: Mapping[str, Any]) -> Decimal:
        """The counts fit one another, as `Counts` requires."""
        reads, writes = usage.get("cache_read_tokens", 0), usage.get("cache_write_tokens", 0)
        long_writes = usage.get("cache_write_1h_tokens", 0)
        reasoning = usage.get("reasoning_tokens", 0)
        if not (reads or writes or reasoning):
            plain = usage.get("input_tokens", 0) * self.input
            return Decimal.scaleb(plain + usage.get("output_tokens", 0) * self.output, -6)
        millionths: Decimal = (
            (usage.get("input_tokens", 0) - reads - writes) * self.input
            + reads * self.cache_read
            + (writes - long_writes) * self.cache_write
            + long_writes * self.cache_write_1h
            + (usage.get("output_tokens", 0) - reasoning) * self.output
            + reasoning * self.reasoning
        )
        return millionths.scaleb(-6)
