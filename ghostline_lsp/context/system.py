"""The system prompt, as the user's settings shape it."""

from ghostline_lsp.tools.scope import Scope


async def compose_system(base: str, scope: Scope) -> str:
    settings = scope.settings
    return "\n\n".join(filter(None, [settings.system_prompt or base, settings.append_system_prompt]))
