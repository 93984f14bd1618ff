"""Which tools an agent is offered."""

from ghostline_lsp.context import tools as context_tools
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools import commands, editing, reading, searching
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.extras import extra_tools
from ghostline_lsp.tools.scope import Scope

RESERVED = ("delegate", "set_todos")


class Offered(list[type[Tool]]):
    pass


def built_in(settings: Settings) -> list[type[Tool]]:
    return [
        *reading.TOOLS,
        *searching.offered(settings),
        *editing.TOOLS,
        *commands.TOOLS,
        *context_tools.offered(settings),
    ]


async def tools_for(scope: Scope) -> list[type[Tool]]:
    """The same for every agent of a run: finding the user's own tools can mean waiting for a server."""
    if not (tools := scope.run.keep(Offered)):
        own = built_in(scope.settings)
        tools[:] = [*own, *await extra_tools(scope, {*RESERVED, *(tool.tool_name for tool in own)})]
    return tools
