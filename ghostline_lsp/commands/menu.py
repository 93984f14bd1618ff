"""Discovering what can be typed: the menu, and completion."""

from dataclasses import replace
from typing import Any

from ghostline_lsp.commands import registry
from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.context.completion import Completion
from ghostline_lsp.events import Done, to_json
from ghostline_lsp.extensions.discovery import SLASH_KINDS
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.mcp.prompts import prompt_descriptions
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.runtime import Project


async def completions(project: Project, text: str) -> list[Completion]:
    """What could follow `text`, the input up to the cursor."""
    if text.startswith("/") and text.split() == [text]:
        offered = await _slash_descriptions(project)
        return [
            Completion(f"/{name}", f"/{name}", 0, "keyword", description)
            for name, description in offered.items()
            if name.startswith(text[1:])
        ]
    earlier, newline, line = text.rpartition("\n")
    found = await project.completer.complete(line, project.extensions.mcp)
    return [replace(each, start=each.start + len(earlier + newline)) for each in found]


class Complete(Command):
    """Completions of a `/command` or an `@mention` at the end of `text`.

    Returns `[{label, insert, start, kind, detail}]`: `insert` replaces the text from code point `start` on.
    """

    command_name = "complete"
    text: str

    async def run(self, project: Project) -> Any:
        return to_json(await completions(project, self.text))


async def _slash_descriptions(project: Project) -> dict[str, str]:
    built_in = {name: slash.description for name, slash in registry.slashes().items()}
    return built_in | await registry.own_slashes(project) | prompt_descriptions(project.extensions.mcp)


async def _menu(typed: Typed) -> Done | None:
    offered = await _slash_descriptions(typed.project)
    choices = [
        f"/{name}: {description}" for name, description in offered.items() if name not in ("menu", "help")
    ]
    if choice := await typed.pick("Ghostline", choices):
        ask = replace(typed.ask, prompt=choice.partition(": ")[0])
        started = await registry.submit(typed.project, ask, typed.session_id)
        return await registry.outcome(started)
    return None


async def _help(typed: Typed) -> None:
    offered = await _slash_descriptions(typed.project)
    typed.say("\n".join(f"/{name}: {description}" for name, description in offered.items()))
    found = [await discover(kind, typed.project.workspace) for kind in SLASH_KINDS]
    if problems := [problem for each in found for problem in each.problems]:
        typed.say("\n".join(map(visible, problems)), "warning")


COMMANDS = (Complete,)
SLASHES = (Slash("menu", "Choose from every command", _menu), Slash("help", "List the commands", _help))
