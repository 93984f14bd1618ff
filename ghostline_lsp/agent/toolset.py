"""Which tools an agent is offered."""

from ghostline_lsp.context import tools as context_tools
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools import commands, editing, reading, searching
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.scope import Scope


def built_in(settings: Settings) -> list[type[Tool]]:
    return [
        *reading.TOOLS,
        *searching.offered(settings),
        *editing.TOOLS,
        *commands.TOOLS,
        *context_tools.offered(settings),
    ]


async def tools_for(scope: Scope) -> list[type[Tool]]:
    return built_in(scope.settings)
