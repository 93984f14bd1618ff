"""Finding commands by name, and telling a slash command from a request."""

import asyncio
import difflib
import functools
import importlib
import pkgutil
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ghostline_lsp import commands as package
from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done, camel_case
from ghostline_lsp.extensions.discovery import OWN_PREFIX, users_slashes
from ghostline_lsp.extensions.mcp.prompts import is_prompt_command
from ghostline_lsp.messages import ToolCall
from ghostline_lsp.permissions.intent import UsersLine
from ghostline_lsp.runtime import Project, Run
from ghostline_lsp.store.sessions import new_id

Model = TypeVar("Model", bound=BaseModel)

RESERVED = frozenset(
    """
    allowed approval back branches compact continue delete export fork help history import index map mcp
    memory menu mode model new queue redo rename review sessions stop strategy tool tools trust undo
    """.split()  # noqa: SIM905
)
"""The first release's slash commands. A user's own prompt beats any that came later."""
LONE_COMMAND = re.compile(r"/(?!mcp__)[\w:-]+")
"""An MCP server's prompts are known only once it has started."""
SHELL_LINE = re.compile(r"!(?![!=\[])\s*(\S.*)", re.DOTALL)
"""Not `!!`, `!=` or a Markdown image."""


@functools.cache
def commands() -> dict[str, type[Command]]:
    """By their full names, such as `ghostline.cancel`."""
    return {
        f"ghostline.{each.command_name.removeprefix('ghostline.')}": each for each in _exported("COMMANDS")
    }


@functools.cache
def slashes() -> dict[str, Slash]:
    return {each.name: each for each in sorted(_exported("SLASHES"), key=lambda slash: slash.name)}


def parse(known: Mapping[str, type[Model]], name: str, argument: object) -> Model:
    if (command := known.get(name)) is None:
        closest = difflib.get_close_matches(name, known, n=1)
        raise GhostlineError(
            f"There is no command {name!r}." + (f" Did you mean {closest[0]}?" if closest else "")
        )
    try:
        return command.model_validate(argument)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}. " if first["loc"] else ""
        fields = (
            camel_case(key) + "?" * (not each.is_required()) for key, each in command.model_fields.items()
        )
        raise GhostlineError(
            f"Wrong arguments. {problem}{name} takes one object: {{{', '.join(fields)}}}."
        ) from None


async def own_slashes(project: Project) -> dict[str, str]:
    """The descriptions of the user's own commands, by name. The run that gets one expands it."""
    own = await users_slashes(project.workspace)
    return {OWN_PREFIX + name if name in RESERVED else name: own[name].menu_line for name in own}


async def submit(
    project: Project, ask: Ask, session_id: str | None, *, queue: bool = False, from_input: bool = False
) -> Run | asyncio.Task[Done]:
    """Act on a prompt, without waiting for the outcome. `from_input`: it was typed in a chat's input."""
    word, *rest = ask.prompt.split(maxsplit=1) or [""]
    if from_input and (line := SHELL_LINE.fullmatch(ask.prompt.strip())):
        return await run_for_user(project, ask.prompt.strip(), session_id, {"command": line[1]})
    if word.startswith("/"):
        name = word[1:]
        own = {} if name in RESERVED else await own_slashes(project)
        if name not in own and (slash := slashes().get(name)):
            typed = Typed(project, "".join(rest).strip(), session_id or project.current_session_id, ask)
            return project.lifetime.spawn(_run_slash(slash, typed))
        if name not in own and not rest and LONE_COMMAND.fullmatch(word) and not is_prompt_command(word):
            closest = difflib.get_close_matches(name.lower(), [*slashes(), *own], n=1)
            remedy = f"Did you mean /{closest[0]}?" if closest else "/help lists them."
            raise GhostlineError(f"There is no command {word}. {remedy}")
    return await project.ask(ask, session_id, queue=queue)


async def run_for_user(
    project: Project,
    prompt: str,
    session_id: str | None,
    arguments: dict[str, Any],
    *,
    save: bool | None = None,
) -> Run:
    """Run a shell line that the user has given, unasked and in any mode. The model is shown the result."""
    call = ToolCall(new_id(), "run_command", arguments)
    return await project.ask(
        Ask(prompt, mode="agent", call=call, approved=UsersLine(arguments["command"], save)),
        session_id,
        queue=True,
    )


async def outcome(started: Run | asyncio.Task[Done]) -> Done:
    return await (started.wait() if isinstance(started, Run) else started)


async def _run_slash(slash: Slash, typed: Typed) -> Done:
    try:
        return await slash.run(typed) or Done("done")
    except GhostlineError as error:
        typed.say(str(error), "error")
        return Done("failed", error=str(error))


def _exported(name: str) -> list[Any]:
    found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    modules = (importlib.import_module(each.name) for each in found)
    return [item for module in modules for item in getattr(module, name, ())]
