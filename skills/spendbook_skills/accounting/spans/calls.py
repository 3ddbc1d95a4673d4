"""Which spans describe the same model call."""

from collections import defaultdict

from spendbook_skills.accounting.spans.family import (
    Family,
    are_related,
    end_of,
    has_figures,
    is_call,
)
from spendbook_skills.ledger.tables import StoredEvent as Span

# These see each request exactly once, so two of one kind are two calls whatever their ids say.
_WITNESSES = {"guarded_call", "sdk_call"}


class Calls:
    """Each model call as the list of its spans. A span around several calls is none of them."""

    def __init__(self, family: Family) -> None:
        self._depths: dict[str, int] = {}
        self.of = {span.id: [span] for span in family.spans.values() if is_call(span)}
        self._join_by_response(family)
        self._join_by_nesting(family)

    def counting(self, call: list[Span]) -> Span:
        """The span whose figures stand for a call."""
        return max(call, key=self._trust)

    def _trust(self, span: Span) -> tuple[object, ...]:
        # The guard wins even with no figures: its hold then stands in for them.
        return (
            span.span_kind == "guarded_call",
            bool(span.tokens or span.cost),
            has_figures(span),
            span.span_kind == "sdk_call",
            self._depths[span.id],
            -(span.duration_ms or 0),
            span.id,
        )

    def _join_by_response(self, family: Family) -> None:
        running: defaultdict[str, list[Span]] = defaultdict(list)
        for span in family.spans.values():
            if span.call_key:
                earlier = [one for one in running[span.call_key] if end_of(one) >= span.at]
                for other in earlier:
                    if are_related(span, other):
                        self._join(span, other)
                running[span.call_key] = [*earlier, span]

    def _join_by_nesting(self, family: Family) -> None:
        enclosing: dict[str, Span | None] = {}
        inside: defaultdict[str, list[Span]] = defaultdict(list)
        for span in family.top_down:
            parent = family.parents.get(span.id)
            self._depths[span.id] = self._depths[parent.id] + 1 if parent else 0
            outer = parent if parent is None or is_call(parent) else enclosing[parent.id]
            enclosing[span.id] = outer
            if outer and is_call(span) and not _was_refused(span):
                inside[outer.id].append(span)
        for outer in reversed(family.top_down):
            inner = inside.get(outer.id, [])
            calls = {id(self.of.get(span.id)) for span in inner}
            if len(calls) == 1 and inner[0].id in self.of:
                self._join(outer, inner[0])
            elif inner and outer.span_kind != "guarded_call":  # As when the SDK tried again.
                self.of.pop(outer.id).remove(outer)

    def _join(self, one: Span, other: Span) -> None:
        larger, smaller = sorted((self.of[one.id], self.of[other.id]), key=len, reverse=True)
        kinds = ({span.span_kind for span in call} for call in (larger, smaller))
        if larger is not smaller and not _WITNESSES.intersection(*kinds):
            larger.extend(smaller)
            self.of.update((span.id, larger) for span in smaller)


def _was_refused(span: Span) -> bool:
    return span.status == "error" and span.cost == 0 and not span.tokens
