"""Prices and context windows: the user's own, or from the table that ships with genai-prices."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ghostline_lsp.messages import Usage
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.providers.network import is_local
from ghostline_lsp.settings.models import Price

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


@dataclass(frozen=True)
class Listing:
    context_tokens: int | None = None
    cost: Callable[[Usage], float | None] | None = None
    """None where no price is known."""
    basis: str = ""
    """For the user, where the price is not simply the table's."""

    def priced(self, usage: Usage) -> Usage:
        return replace(usage, cost=self.cost(usage)) if self.cost else usage


def find_listing(endpoint: Endpoint, model: str) -> Listing:
    """Blocking."""
    rows = endpoint.rows(model)
    found = None if endpoint.provider == "ollama" else _look_up(endpoint.url, model)
    window = found.model.context_window if found else None
    if price := endpoint.profile.price:
        return Listing(window, partial(_at_own_price, price), "at your `price`")
    if found and is_local(endpoint.url) and not any(row.hosted_only for row in rows):
        return Listing(window, lambda usage: 0.0, "as it runs locally")
    if found:
        return Listing(window, partial(_at_listed_price, found))
    for row in rows:
        if row.priced_as and (found := _look_up(None, row.priced_as)):
            return Listing(None, partial(_at_listed_price, found), f"at the price of {row.priced_as}")
    return Listing()


def _look_up(url: str | None, model: str) -> "PriceCalculation | None":
    """By the address, or else by the model's maker, as for a gateway."""
    import genai_prices

    for seller, name in ((url, model), (None, model), (None, model.rpartition("anthropic.")[2])):
        with suppress(LookupError):
            return genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, provider_api_url=seller)
    return None


def _at_listed_price(found: "PriceCalculation", usage: Usage) -> float | None:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return float(found.model.calc_price(counts, found.provider).total_price)
    except ValueError:  # The service's counts do not add up.
        return None


def _at_own_price(price: Price, usage: Usage) -> float:
    fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
    parts = (
        (fresh, price.input),
        (usage.output_tokens, price.output),
        (usage.cached_tokens, price.cache_read),
        (usage.cache_write_tokens, price.cache_write),
    )
    return sum(tokens * (price.input if rate is None else rate) for tokens, rate in parts) / 1e6
