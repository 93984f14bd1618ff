"""The tools that reach the index and memory. Each is imported and offered only when switched on."""

from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.base import Tool


def offered(settings: Settings) -> tuple[type[Tool], ...]:
    tools: list[type[Tool]] = []
    if settings.uses_index:
        from ghostline_lsp.context.retrieval.tool import SearchByMeaning

        tools.append(SearchByMeaning)
    if settings.memory:
        from ghostline_lsp.context.memory import Remember

        tools.append(Remember)
    return tuple(tools)
