"""Context sources beyond the built-in ones."""

from collections.abc import Mapping

from ghostline_lsp.context.base import Source
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.tools.scope import Scope


async def extra_sources(scope: Scope) -> list[Source]:
    """Asked for at the start of every run."""
    return []


def extra_mentions(process: Lifetime) -> Mapping[str, str]:
    """Names to offer after an `@`, each with a few words on what it is."""
    return {}
