"""What llama.cpp says of its model at /props. It drops tools in silence if its template has none."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from ghostline_lsp.providers.base import Abilities, Endpoint
from ghostline_lsp.providers.failures import ServiceError


async def with_props(
    abilities: Abilities, endpoint: Endpoint, get: Callable[[str], Awaitable[Any]]
) -> Abilities:
    """Any other server has no such page, and leaves the abilities as they are."""
    try:
        props = await get(f"{endpoint.root.removesuffix('/v1')}/props")
    except ServiceError as error:
        if error.status and error.status < 500:
            return abilities
        raise
    if not isinstance(props, dict):
        return abilities
    template = props.get("chat_template_caps") or {}
    window = (props.get("default_generation_settings") or {}).get("n_ctx")
    return replace(
        abilities,
        context_tokens=window or abilities.context_tokens,
        tools=template.get("supports_tools", True) and template.get("supports_tool_calls", True),
        images=(props.get("modalities") or {}).get("vision", True),
    )
