"""Each figure in a reply's usage is taken by a reader, known to be free, or reported."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from spendbook.client._metering.replies.documents import Document
from spendbook_skills.schemas.fields import COUNT_MAX, NESTING_MAX, as_name
from spendbook_skills.schemas.money import USD_MAX
from spendbook_skills.schemas.usage import EXTRAS_MAX, marked

_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?", re.ASCII)
_TIMINGS = re.compile(
    r"(^|\.)(queue|prompt|completion|total|start|end)_time$|time_to_first|latency|_per_sec"
    r"|(^|\.)(total|load|eval|prompt_eval)_duration$|acceptance_rate$"
)
_TICKS_IN_A_DOLLAR = 10**10


class Figures:
    """It knows each number by its path, such as `prompt_tokens_details.cached_tokens`."""

    def __init__(self, usage: Document, name: str) -> None:
        self._usage = usage
        self._name = name
        self._left = dict(_numbers(usage))
        self.details: dict[str, int] = {}
        self.unpriced: list[str] = []

    def has(self, *paths: str) -> bool:
        return not self._left.keys().isdisjoint(paths)

    def take(self, *paths: str) -> int:
        """Take a count that goes by any of these names. Where they disagree, the greatest wins."""
        if self._left.keys().isdisjoint(paths):
            return 0
        found = {path: self._left.pop(path) for path in paths if path in self._left}
        counts = {int(number) for number in found.values() if number and _is_count(number)}
        if len(counts) > 1 or not all(map(_is_count, found.values())):
            self.unpriced.append(f"{self._name}.{next(iter(found))}")
        return max(counts, default=0)

    def add_detail(self, name: str, count: int) -> None:
        if count:
            self.details[name] = self.details.get(name, 0) + count

    def ignore(self, pattern: str) -> None:
        self._left = {path: n for path, n in self._left.items() if not re.fullmatch(pattern, path)}

    def take_cost(self) -> Decimal | None:
        """Take the dollars that a reseller says it charged, if they are the whole cost."""
        left = self._left
        cost = left.get("cost", left.get("cost.total_cost", left.get("estimated_cost")))
        if (ticks := left.get("cost_in_usd_ticks")) is not None:
            cost = ticks / _TICKS_IN_A_DOLLAR if ticks.is_finite() else ticks
        if cost is None:
            return None
        amounts = [cost]
        if self._usage.get("is_byok"):  # The cost is then only a fee on top of the maker's bill.
            amounts.append(left.get("cost_details.upstream_inference_cost", Decimal("NaN")))
        self.ignore(r"cost(_details)?(\..*)?|cost_in_usd_ticks|(estimated|market|gateway)_cost")
        priced = self._usage["cost"] if isinstance(self._usage.get("cost"), dict) else self._usage
        is_in_dollars = str(priced.get("currency") or "USD").upper() == "USD"
        if is_in_dollars and all(one.is_finite() and 0 <= one <= USD_MAX // 2 for one in amounts):
            return sum(amounts, Decimal(0))
        self.unpriced.append(f"{self._name}.cost")
        return None

    def added_to(self, usage: Mapping[str, Any]) -> dict[str, Any]:
        """Add the details, and every figure that no reader took, since it may be billed."""
        details, unpriced = {**usage.get("details", {}), **self.details}, list(self.unpriced)
        for path, number in self._left.items():
            if number and not _TIMINGS.search(path):
                if _is_count(number):
                    details[f"{self._name}.{path}"] = int(number)
                else:
                    unpriced.append(f"{self._name}.{path}")
        names = list(details)
        kept = {as_name(name): details[name] for name in names[:EXTRAS_MAX]}
        whole = {**usage, "details": kept} if kept else usage
        return marked(whole, *map(as_name, unpriced + names[EXTRAS_MAX:]))


def _is_count(number: Decimal) -> bool:
    return number.is_finite() and 0 <= number <= COUNT_MAX and number == int(number)


def _numbers(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Decimal]]:
    if len(path) > NESTING_MAX:
        yield ".".join(path), Decimal("NaN")
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(inner, (*path, str(name)))
    elif type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        yield ".".join(path), Decimal(str(value))
