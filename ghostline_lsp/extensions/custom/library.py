"""Turning the code in a user's tool file into a tool."""

import functools

from ghostline_lsp.extensions.custom.declaration import Declaration, declared
from ghostline_lsp.extensions.custom.execute import execute
from ghostline_lsp.extensions.foreign import ForeignTool
from ghostline_lsp.permissions.intent import Effect, Permit
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.scope import Scope


@functools.lru_cache(maxsize=400)
def tool_from(code: str) -> type[ForeignTool]:
    """Blocking. None of the code runs until the tool is called."""
    declaration = declared(code)

    class UserTool(ForeignTool):
        tool_name = declaration.name
        effect = _effect(declaration)
        description = declaration.description
        parameters = declaration.schema
        powers = declaration.powers

        async def run(self, scope: Scope, permit: Permit) -> Result:
            return await execute(scope, declaration, self.arguments())

    return UserTool


def _effect(declaration: Declaration) -> Effect:
    if "network" in declaration.permissions:
        return "network"
    return "execute" if "write" in declaration.permissions else "read"
