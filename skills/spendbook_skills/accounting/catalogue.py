"""List prices, from the `genai-prices` package. Nothing here touches the network."""

from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from spendbook_skills.schemas.periods import to_datetime

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_CONTEXTS = {"batch": {"processing": "batch"}, "fast": {"speed": "fast", "service_tier": "fast"}}
_EMBEDDING_MAKERS = ("openai", "google", "cohere", "mistral")


def list_cost(
    provider: str | None, model: str, service_tier: str | None, at: int, counts: dict[str, int]
) -> tuple[Decimal, dict[str, Any]] | None:
    """What one call costs in dollars, and which price says so."""
    # The package takes over a second to load, which a ledger of stated costs never pays.
    import genai_prices

    found = _listed(provider, model)
    if found is None:
        return None
    seller, listing = found
    context = _CONTEXTS.get(service_tier, {"service_tier": service_tier}) if service_tier else None
    bill = listing.calc_price(
        genai_prices.Usage(**counts),
        seller,
        genai_request_timestamp=to_datetime(at),
        price_context=context,
    )
    # Models that are sold by the minute or by subscription are listed with no token rates.
    rates = bill.model_price
    if rates.input_mtok is None and rates.output_mtok is None and "free" not in listing.id:
        return None
    used = {"version": genai_prices.__version__, "provider": seller.id, "model": listing.id}
    return bill.total_price, {"source": "genai-prices", **used}


@lru_cache(maxsize=4096)
def _listed(provider: str | None, model: str) -> "tuple[Provider, ModelInfo] | None":
    from genai_prices.data_snapshot import DataSnapshot, get_snapshot

    # A snapshot of our own, because it remembers every name that it is asked about.
    catalogue = DataSnapshot(get_snapshot().providers, from_auto_update=False)
    prefix, _, unprefixed = model.partition("/")
    # A gateway that the catalogue does not know is taken to charge the maker's price.
    guesses = [(provider, model), (provider and provider.replace("_", "-"), model), (None, model)]
    if "embed" in model:  # The catalogue tells a maker only by the names of its chat models.
        guesses += [(maker, model) for maker in _EMBEDDING_MAKERS]
    for seller, name in [*guesses, *([(prefix, unprefixed)] if unprefixed else [])]:
        try:
            return catalogue.find_provider_model(name, None, seller, None)
        except LookupError:
            continue
    return None
