"""What `/NAME words` stands for: a user's prompt, command or skill, or an MCP server's prompt."""

from dataclasses import replace

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.context.sources import skills
from ghostline_lsp.extensions.discovery import OWN_PREFIX, users_slashes
from ghostline_lsp.extensions.mcp.prompts import fetch_prompt, is_prompt_command
from ghostline_lsp.extensions.user_prompts import UserPrompt, expand


async def expanded(scope: ContextScope, ask: Ask, *, by_user: bool) -> tuple[Ask, str]:
    """The request, and the text whose mentions count. A model reaches skills only through `use_skill`."""
    if not ask.prompt.startswith("/"):
        return ask, ask.prompt
    if by_user and is_prompt_command(ask.prompt):
        fetched = await fetch_prompt(scope, scope.extensions.mcp, ask.prompt)
        return replace(ask, attachments=(*ask.attachments, *fetched)), ask.prompt
    word, *rest = ask.prompt.split(maxsplit=1)
    slashes = await users_slashes(scope.workspace)
    own = slashes.get(word[1:]) or slashes.get(word[1:].removeprefix(OWN_PREFIX))
    typed = "".join(rest).strip()
    if isinstance(own, UserPrompt):
        prompt = expand(f"/{own.name} {typed}".strip(), [own])
        return replace(ask, prompt=prompt), prompt
    if own is None or not by_user:
        return ask, ask.prompt
    if own.folder:
        return replace(ask, attachments=(*ask.attachments, await skills.load(scope, own, typed))), ask.prompt
    filled = await skills.fill(scope, own, typed)
    return replace(ask, prompt=filled.text.strip() or ask.prompt), filled.written
