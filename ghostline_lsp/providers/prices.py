"""Prices and context windows, from the table that ships with genai-prices."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ghostline_lsp.messages import Usage
from ghostline_lsp.providers.base import Endpoint

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider


@dataclass(frozen=True)
class Listing:
    seller: "Provider"
    model: "ModelInfo"

    def priced(self, usage: Usage) -> Usage:
        import genai_prices

        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        try:
            return replace(usage, cost=float(self.model.calc_price(counts, self.seller).total_price))
        except ValueError:  # The service's counts do not add up.
            return usage


def find_listing(endpoint: Endpoint, model: str) -> Listing | None:
    """By the address, or else by the model's maker, as for a gateway. Blocking."""
    if endpoint.provider == "ollama":
        return None
    import genai_prices

    for url in (endpoint.url, None):
        with suppress(LookupError):
            found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, provider_api_url=url)
            return Listing(found.provider, found.model)
    return None
