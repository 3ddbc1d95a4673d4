"""Work out what a model call costs. Events, holds and settlements all ask here."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from spendbook_skills.accounting.policies.cache import until_config_changes
from spendbook_skills.accounting.pricing.list_prices import Cost, list_cost
from spendbook_skills.accounting.pricing.tokens import TOKEN_COUNTS, TokenRates
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.tables import Attributed, Price
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.money import USD_MAX, format_usd, to_dollars, to_nanos
from spendbook_skills.schemas.names import covers_model, model_name, same_provider
from spendbook_skills.schemas.orgs import contains
from spendbook_skills.schemas.prices import PriceTerms, Rates
from spendbook_skills.schemas.usage import tokens_in

_PROBE = dict.fromkeys(TOKEN_COUNTS[:-1], 1) | {"input_tokens": 10**7}


class Quote(NamedTuple):
    cost: int | None = None
    price: dict[str, Any] | None = None
    """It has the fields of a `PriceUsed`."""


@dataclass(frozen=True)
class OwnPrice:
    record: Price
    terms: PriceTerms

    @property
    def names(self) -> list[str]:
        return [self.terms.model, *(self.terms.aliases or ())]

    def closeness(self, model: str) -> int:
        """A price names a model as it was sent (3), by its snapshot (2), undated (1) or not (0)."""
        if model in self.names:
            return 3
        covering = (name for name in self.names if covers_model(name, model))
        return max((2 if model_name(name).snapshot else 1 for name in covering), default=0)

    def applies(self, call: Attributed, service_tier: str | None) -> bool:
        return (
            contains(self.record.org_id, call.org_id)
            and (self.record.since or 0) <= call.at
            and (not self.terms.provider or same_provider(self.terms.provider, call.provider))
            and self.terms.service_tier in (None, service_tier)
        )

    @property
    def precedence(self) -> tuple[Any, ...]:
        """The nearest org wins, then the narrowest terms, then the latest start."""
        record, terms = self.record, self.terms
        narrowness = bool(terms.service_tier), bool(terms.provider)
        return len(record.org_id), narrowness, record.since or 0, record.entry

    def cost(self, usage: Mapping[str, Any]) -> Cost | None:
        """Reasoning is part of the output, at the same rate."""
        rates = self._rates(usage.get("input_tokens", 0))
        if usage.get("output_tokens") and "output_mtok" not in rates:
            return None
        dollars = TokenRates.named(rates).dollars(usage)
        record = self.record
        used = {"version": str(record.version), "model": record.model, "price_id": record.id}
        details, fees = usage.get("details") or {}, self.terms.details_usd or {}
        added = sum(count * fees.get(name, 0) for name, count in details.items())
        lacks = [name for name, count in details.items() if count and name not in fees]
        return Cost(dollars + added, {"source": "set_price", **used}, lacks)

    def _rates(self, input_tokens: int) -> dict[str, Decimal]:
        tiers = sorted(self.terms.tiers or (), key=lambda tier: tier.above_input_tokens)
        reached = [self.terms, *(one for one in tiers if input_tokens > one.above_input_tokens)]
        return {
            name: rate
            for tier in reached
            for name in Rates.__pydantic_fields__
            if (rate := getattr(tier, name)) is not None
        }


@until_config_changes
def _own_prices(book: Book) -> dict[str, list[OwnPrice]]:
    """List the prices of each family of models, in order of precedence."""
    prices = (OwnPrice(one, PriceTerms.model_validate(one.terms)) for one in book.where(Price))
    by_family: defaultdict[str, list[OwnPrice]] = defaultdict(list)
    for price in sorted(prices, key=lambda price: price.precedence, reverse=True):
        for family in {model_name(name).family for name in price.names}:
            by_family[family].append(price)
    return dict(by_family)


def _own_price(
    book: Book, call: Attributed, model: str, service_tier: str | None
) -> OwnPrice | None:
    if not ((families := _own_prices(book)) and (prices := families.get(model_name(model).family))):
        return None
    applying = (one for one in prices if one.applies(call, service_tier) and one.closeness(model))
    return max(applying, key=lambda price: price.closeness(model), default=None)


def quote(
    book: Book, call: Attributed, usage: Mapping[str, Any] | None, service_tier: str | None
) -> Quote:
    """Price one call to `call.model` at `call.at`. Both fields are None if its cost is unknown."""
    if call.model is None:
        return Quote()
    if usage is None:
        # Only a model that is free costs the same whatever was used.
        probe = quote(book, call, _PROBE, service_tier)
        return probe if probe.cost == 0 else Quote()
    if (main := _cost_of_run(book, call, call.model, usage, service_tier)) is None:
        return Quote()
    cost, lacks, shares = _nanos(main), [*main.lacks, *(usage.get("unpriced") or ())], []
    for part in usage.get("parts") or ():
        model = part.get("model") or call.model
        found = _cost_of_run(book, call, model, part, service_tier)
        cost += (nanos := _nanos(found) if found else 0)
        lacks += found.lacks if found else [model]
        if model_name(model).family != model_name(call.model).family:
            dollars = format_usd(to_dollars(nanos))
            shares.append({"model": model, "cost_usd": dollars, "tokens": tokens_in(part)})
    if not (lacks or shares):
        return Quote(cost, main.price)
    notes = {"lacks": sorted(set(lacks)), "other_models": shares}
    return Quote(cost, main.price | {name: note for name, note in notes.items() if note})


def lacks_in(price: Mapping[str, Any] | None) -> list[str] | None:
    """Name what a call is billed for and its price has no rate for."""
    return price.get("lacks") if price else None


def has_price(book: Book, call: Attributed, service_tier: str | None) -> bool:
    return quote(book, call, {"input_tokens": 1}, service_tier).cost is not None


def _cost_of_run(
    book: Book, call: Attributed, model: str, usage: Mapping[str, Any], service_tier: str | None
) -> Cost | None:
    if price := _own_price(book, call, model, service_tier):
        return price.cost(usage)
    return list_cost(call.provider, model, service_tier, call.at, usage)


def _nanos(cost: Cost) -> int:
    if cost.dollars > USD_MAX:
        raise invalid("usage", f"this would cost more than ${USD_MAX:,}")
    return to_nanos(cost.dollars)
