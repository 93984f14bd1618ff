"""Opens the provider for an endpoint. Its SDK is imported only then."""

import asyncio
import importlib

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extras import install_advice
from ghostline_lsp.providers.base import Endpoint, Provider
from ghostline_lsp.providers.failures import Unavailable
from ghostline_lsp.providers.keys import load_key
from ghostline_lsp.providers.network import reading_the_environment


async def key_for(endpoint: Endpoint) -> str | None:
    try:
        return await load_key(endpoint)
    except GhostlineError as error:
        raise Unavailable(str(error)) from None


async def connect(endpoint: Endpoint, key: str | None) -> Provider:
    try:
        return await asyncio.to_thread(_make_provider, endpoint, key)
    except GhostlineError as error:
        raise Unavailable(str(error)) from None


def _make_provider(endpoint: Endpoint, key: str | None) -> Provider:
    """Blocking: an SDK takes up to two seconds to import."""
    _check_cloud(endpoint)
    with reading_the_environment():
        match endpoint.wire:
            case "anthropic":
                from ghostline_lsp.providers.wires.anthropic import AnthropicProvider

                return AnthropicProvider(endpoint, key)
            case "responses":
                from ghostline_lsp.providers.wires.responses import ResponsesProvider

                return ResponsesProvider(endpoint, key)
            case "chat":
                from ghostline_lsp.providers.wires.chat import ChatProvider

                return ChatProvider(endpoint, key)
            case "ollama":
                from ghostline_lsp.providers.wires.ollama import OllamaProvider

                return OllamaProvider(endpoint, key)


def _check_cloud(endpoint: Endpoint) -> None:
    service = endpoint.service
    if not endpoint.url:
        raise GhostlineError(f"{service.name} needs your resource's address in `baseUrl`.")
    if service.region_variables and not endpoint.region:
        raise GhostlineError(f"{service.name} needs a region. Set `region` or {service.region_variables[0]}.")
    if service.package:
        try:
            importlib.import_module(service.package)
        except ImportError:
            raise GhostlineError(
                f"{service.name} needs an extra. {install_advice(endpoint.provider)}"
            ) from None
