"""Whether the main model can be reached, found out without spending a token."""

from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.catalog import list_models
from ghostline_lsp.providers.failures import ServiceError, explain
from ghostline_lsp.providers.models import Models
from ghostline_lsp.providers.routing import chosen, find_endpoint
from ghostline_lsp.settings import Settings


async def reach(models: Models, settings: Settings) -> tuple[ModelInfo, str]:
    """The model, and any doubt about it. Raises if its service is down or refuses the key."""
    reference = chosen(settings)
    info, endpoint = await models.try_out(reference), find_endpoint(settings, reference)
    if endpoint.is_cloud:
        return info, f"{endpoint.service.name} was not called. `ghostline-lsp doctor --prove` does that."
    try:
        names = await list_models(endpoint)
    except ServiceError as error:
        if error.kind in ("unreachable", "certificate", "proxy", "barred", "key") or error.status == 200:
            raise explain(error, endpoint, info.model) from None
        return info, "Its service does not list models, so the name was not checked."
    if not any(name.startswith(info.model) for name in names):
        return info, f"{endpoint.host} does not list it. It has: {', '.join(names[:10]) or 'none'}."
    return info, ""
