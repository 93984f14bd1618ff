"""Finding commands by name, and telling a slash command from a request."""

import asyncio
import difflib
import functools
import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ghostline_lsp import commands as package
from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done, camel_case
from ghostline_lsp.runtime import Project, Run

Model = TypeVar("Model", bound=BaseModel)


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


async def submit(
    project: Project, ask: Ask, session_id: str | None, *, queue: bool = False
) -> Run | asyncio.Task[Done]:
    """Act on what the user typed, without waiting for the outcome."""
    word, *rest = ask.prompt.split(maxsplit=1) or [""]
    if word.startswith("/") and (slash := slashes().get(word[1:])):
        typed = Typed(project, "".join(rest).strip(), session_id or project.current_session_id, ask)
        return project.lifetime.spawn(_run_slash(slash, typed))
    return await project.ask(ask, session_id, queue=queue)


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
