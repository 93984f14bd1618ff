"""The models that a user can switch to."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.providers.base import PATIENCE_SECONDS, Endpoint
from ghostline_lsp.providers.failures import ServiceError, unreadable_as_error
from ghostline_lsp.providers.routing import PROVIDERS, find_endpoint
from ghostline_lsp.providers.wires.connect import connect, key_for
from ghostline_lsp.settings import Settings


@dataclass(frozen=True)
class Offer:
    name: str
    """A value for `model`."""
    provider: str
    model: str | None
    profile: bool = False


async def offers(settings: Settings) -> list[Offer]:
    """The profiles, then the models of every service that has its key and answers."""
    profiles = {name: find_endpoint(settings, name) for name in settings.profiles}
    services = [find_endpoint(settings, f"{provider}:") for provider in PROVIDERS]
    listed = await asyncio.gather(*map(_offers_at, services))
    return [
        *(Offer(name, found.provider, found.profile.model, profile=True) for name, found in profiles.items()),
        *(offer for service in listed for offer in service),
    ]


async def list_models(endpoint: Endpoint, seconds: float | None = None) -> list[str]:
    """The likeliest choice first."""
    async with (
        aclosing(await connect(endpoint, await key_for(endpoint))) as provider,
        asyncio.timeout(seconds),
    ):
        with unreadable_as_error():
            return await provider.models()


async def models_if_any(endpoint: Endpoint) -> list[str]:
    """Nothing if the service lacks its key, or does not answer soon."""
    try:
        return await list_models(endpoint, PATIENCE_SECONDS)
    except (GhostlineError, ServiceError, TimeoutError):
        return []


async def _offers_at(endpoint: Endpoint) -> list[Offer]:
    names = await models_if_any(endpoint)
    return [Offer(f"{endpoint.provider}:{name}", endpoint.provider, name) for name in names]
