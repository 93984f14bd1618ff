"""Servers' prompts as slash commands: `/mcp__SERVER__PROMPT arguments`."""

import re

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.mcp.pool import Pool
from ghostline_lsp.extensions.mcp.server import Server
from ghostline_lsp.extensions.mcp.terms import Prompt
from ghostline_lsp.extensions.mcp.tools import PREFIX, full_name
from ghostline_lsp.messages import Attachment
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import Question

MAX_PROMPT_CHARS = 100_000
_WORD = re.compile(r"""(?:([\w.-]+)=)?(?:"([^"]*)"|'([^']*)'|(\S+))""")


def prompt_descriptions(pool: Pool) -> dict[str, str]:
    """By the names of their commands, for the servers that have started."""
    return {name: visible(prompt.description) for name, (_, prompt) in _offered(pool).items()}


def is_prompt_command(typed: str) -> bool:
    return typed.startswith(f"/{PREFIX}")


async def fetch_prompt(scope: Scope, pool: Pool, typed: str) -> list[Attachment]:
    """The server's words come as attachments, so that an `@mention` in them reads no file of the user's."""
    command, *rest = typed.split(maxsplit=1)
    if (name := command[1:]) not in (offered := _offered(pool)):
        raise GhostlineError(f"No running MCP server has the prompt {command}. /mcp lists them.")
    server, prompt = offered[name]
    arguments = _read_arguments("".join(rest), prompt)
    for missing in (each for each in prompt.required if each not in arguments):
        title = visible(f"{missing} for {command}. {prompt.arguments[missing]}".strip())
        if not (answer := (await scope.user.ask(Question(title, (), kind="text"))).text):
            raise GhostlineError(f"{command} needs {missing}. Write it as {command} {missing}=…")
        arguments[missing] = answer.strip()
    result = await server.request(scope, lambda connection: connection.prompt(prompt.name, arguments))
    if len(result.text) > MAX_PROMPT_CHARS:
        raise GhostlineError(f"The prompt {command} is over the limit of {MAX_PROMPT_CHARS:,} characters.")
    text = f"The user's command stands for this request:\n{redact(result.text)}"
    return [
        Attachment("prompt", text, name),
        *(Attachment("image", "", name, each) for each in result.images),
    ]


def _offered(pool: Pool) -> dict[str, tuple[Server, Prompt]]:
    servers = pool.servers.values()
    return {
        full_name(server.name, each.name): (server, each) for server in servers for each in server.prompts
    }


def _read_arguments(written: str, prompt: Prompt) -> dict[str, str]:
    """As `name=value`, or in their order. The last takes all the words that are left."""
    given, words = {}, []
    for word in _WORD.finditer(written):
        value = word[2] or word[3] or word[4] or ""
        if word[1] in prompt.arguments:
            given[word[1]] = value
        else:
            words.append(word[0] if word[1] else value)
    if names := [name for name in prompt.arguments if name not in given]:
        last = len(names) - 1
        values = [*words[:last], " ".join(words[last:])]
        given |= {name: value for name, value in zip(names, values, strict=False) if value}
    return given
