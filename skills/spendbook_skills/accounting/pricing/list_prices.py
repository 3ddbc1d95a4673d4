"""List prices come from the `genai-prices` package. Nothing here touches the network.

The package takes over a second to load, so it is imported only when a price is first needed.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from spendbook_skills.accounting.pricing.listed_rates import ListedRates
from spendbook_skills.schemas.names import bare_model, is_bedrock_id, provider_key, without_route
from spendbook_skills.schemas.periods import to_datetime

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

UNLISTED_PROVIDER = "provider"

_CONTEXTS = {"batch": {"processing": "batch"}, "fast": {"speed": "fast", "service_tier": "fast"}}
_STANDARD_TIERS = (None, "auto", "default", "on_demand", "standard", "standard_only")
_EMBEDDING_MAKERS = ("openai", "google", "cohere", "mistral")


class Cost(NamedTuple):
    dollars: Decimal
    price: dict[str, Any]
    """It has the fields of a `PriceUsed`."""
    lacks: list[str]
    """The price has no rate for these, so the true cost may differ."""


class _Listing(NamedTuple):
    seller: "Provider"
    model: "ModelInfo"
    is_guess: bool
    """The call went to another provider, whose price is not listed."""


class _Offer:
    """This has a listed model's rates at one service tier, which may depend on the time."""

    def __init__(self, listing: _Listing, service_tier: str | None, lacks: list[str]) -> None:
        self._listing, self._service_tier, self._lacks = listing, service_tier, lacks
        self._price = _price_used(listing.seller.id, listing.model.id)
        prices, variants = listing.model.prices, listing.model.price_variants or ()
        conditional = (*(prices if isinstance(prices, list) else ()), *variants)
        self._constraints = [one.constraint for one in conditional if one.constraint]
        self._by_constraints: dict[tuple[bool, ...], tuple[ListedRates | None, list[str]]] = {}

    def cost(self, at: int, usage: Mapping[str, Any]) -> Cost | None:
        met = self._met_at(at) if self._constraints else ()
        if met not in self._by_constraints:
            self._by_constraints[met] = self._resolve(to_datetime(at))
        rates, lacks = self._by_constraints[met]
        if rates is None:
            return None
        dollars, unrated = rates.charge(usage)
        return Cost(dollars, self._price, lacks + unrated + self._lacks)

    def _met_at(self, at: int) -> tuple[bool, ...]:
        when = to_datetime(at)
        return tuple([one.active(when) for one in self._constraints])

    def _resolve(self, when: datetime) -> tuple[ListedRates | None, list[str]]:
        model = self._listing.model.id
        rates, lacks = _rates(self._listing, self._service_tier, when)
        # Models that are sold by the minute or by subscription are listed with no token rates.
        if rates.input_mtok is None and rates.output_mtok is None and "free" not in model:
            return None, lacks
        return ListedRates(rates, model), lacks


def list_cost(
    provider: str | None, model: str, service_tier: str | None, at: int, usage: Mapping[str, Any]
) -> Cost | None:
    """Price one run of a model, or return None if the model is not listed."""
    if model.strip().casefold().endswith(":free"):  # The catalogue would match the paid model.
        is_guess = provider is not None and provider_key(provider) != "openrouter"
        return Cost(Decimal(0), _price_used("openrouter", model), [UNLISTED_PROVIDER] * is_guess)
    offer = _offer(provider, model, service_tier)
    return offer.cost(at, usage) if offer else None


def _price_used(seller: str, model: str) -> dict[str, Any]:
    from genai_prices import __version__

    return {"source": "genai-prices", "version": __version__, "provider": seller, "model": model}


@lru_cache(maxsize=4096)
def _offer(provider: str | None, model: str, service_tier: str | None) -> _Offer | None:
    if (listing := _listed(provider, model)) is None:
        return None
    searches = ["web_searches"] if ":online" in model.casefold() else []
    return _Offer(listing, service_tier, [UNLISTED_PROVIDER] * listing.is_guess + searches)


def _rates(listing: _Listing, tier: str | None, when: datetime) -> tuple["ModelPrice", list[str]]:
    """For a tier that it does not list, the catalogue gives the standard rates without a word."""
    standard = listing.model.get_prices(when)
    if tier is None or tier.casefold() in _STANDARD_TIERS:
        return standard, []
    # A model that a seller only resells has its maker's standard rates, but not the maker's tiers.
    if any(listing.model is own for own in listing.seller.models):
        rates = listing.model.get_prices(when, _CONTEXTS.get(tier, {"service_tier": tier}))
        if rates != standard:
            return rates, []
    return standard, ["service_tier"]


@cache
def _sellers() -> dict[str, "Provider"]:
    from genai_prices.data_snapshot import get_snapshot

    return {provider_key(seller.id): seller for seller in get_snapshot().providers}


def _listed(provider: str | None, model: str) -> _Listing | None:
    everyone = list(_sellers().values())
    for seller, is_guess in _likely_sellers(provider, model):
        for name in dict.fromkeys((model.strip(), without_route(model), bare_model(model))):
            if found := seller.find_model(name, all_providers=everyone):
                return _Listing(seller, found, is_guess)
    return None


def _likely_sellers(provider: str | None, model: str) -> Iterator[tuple["Provider", bool]]:
    """Give each seller that may list the model, and say whether its price would be a guess."""
    from genai_prices.data_snapshot import find_provider_by_id

    sellers, named = _sellers(), provider and provider_key(provider)
    if is_bedrock_id(model):  # Instrumentations name the maker, but only Bedrock takes this id.
        yield sellers["aws"], named is not None and named not in sellers
    if named in sellers:
        yield sellers[named], False
    name = bare_model(model)
    others = [
        provider and find_provider_by_id(list(sellers.values()), provider),
        *(one for one in sellers.values() if one.model_match and one.model_match.is_match(name)),
        # The catalogue tells a maker only by the names of its chat models.
        *(sellers[maker] for maker in _EMBEDDING_MAKERS if "embed" in name),
        "/" in model and sellers.get(provider_key(model.partition("/")[0])),
    ]
    yield from ((seller, provider is not None) for seller in others if seller)
