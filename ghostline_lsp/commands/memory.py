"""The user's view of what the agent remembers."""

import re
from dataclasses import asdict, replace
from typing import Annotated, Any

from pydantic import Field

from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.runtime import Project
from ghostline_lsp.store.memory import Kind, Memories, Memory

MemoryId = Annotated[int, Field(ge=1, lt=2**63)]
USAGE = (
    "Use /memory, /memory on, /memory off, /memory add TEXT, /memory edit [N] [TEXT] or /memory forget [N]."
)


class ListMemories(Command):
    """This project's memories: `[{id, text, kind, tags, importance}]`."""

    command_name = "memory.list"

    async def run(self, project: Project) -> list[dict[str, Any]]:
        return [_to_json(memory) for memory in await _memories(project).all()]


class EditMemory(Command):
    """Change the given parts of a memory, or add one if there is no `id`. Returns the memory."""

    command_name = "memory.edit"
    id: MemoryId | None = None
    text: str | None = None
    kind: Kind | None = None
    tags: tuple[str, ...] | None = None
    importance: int | None = Field(None, ge=1, le=5)

    async def run(self, project: Project) -> dict[str, Any]:
        memories = _memories(project)
        before = await memories.get(self.id) if self.id else Memory("")
        return _to_json(await memories.save(replace(before, **self.model_dump(exclude_none=True))))


class ForgetMemory(Command):
    """Delete a memory. Returns null."""

    command_name = "memory.forget"
    id: MemoryId

    async def run(self, project: Project) -> None:
        await _memories(project).forget(self.id)


async def _memory(typed: Typed) -> None:
    action, *rest = typed.argument.split(maxsplit=1) or ["list"]
    argument, memories = "".join(rest), _memories(typed.project)
    match action:
        case "list":
            lines = [memory.line for memory in await memories.all()] or ["Nothing is remembered here."]
            off = [] if typed.project.settings.memory else ["Memory is off: /memory on, or set `memory`."]
            typed.say("\n".join([*lines, *off]))
        case "on" | "off":
            await typed.project.override({"memory": action == "on"})
            typed.say(f"Memory is {action} until Ghostline restarts. The setting `memory` lasts.")
        case "add":
            typed.say(f"Kept {(await memories.save(Memory(argument))).line}")
        case "edit":
            await _edit(typed, *argument.split(maxsplit=1))
        case "forget":
            if memory := await _choose(typed, "Forget which memory?", argument):
                await memories.forget(memory.id)
                typed.say(f"Forgot {memory.line}")
        case _:
            raise GhostlineError(USAGE)


async def _edit(typed: Typed, number: str = "", text: str | None = None) -> None:
    memory = await _choose(typed, "Edit which memory?", number)
    if memory and (text := text or await typed.request(f"Memory #{memory.id}", memory.text)):
        typed.say(f"Kept {(await _memories(typed.project).save(replace(memory, text=text))).line}")


async def _choose(typed: Typed, title: str, number: str) -> Memory | None:
    memories = _memories(typed.project)
    if number:
        if not re.fullmatch(r"#?[0-9]{1,15}", number):
            raise GhostlineError(USAGE)
        return await memories.get(int(number.removeprefix("#")))
    if not (choices := [(memory.line, memory) for memory in await memories.all()]):
        raise GhostlineError("Nothing is remembered here.")
    return await typed.choose(title, choices)


def _memories(project: Project) -> Memories:
    return Memories(project.database, project.workspace.root)


def _to_json(memory: Memory) -> dict[str, Any]:
    return asdict(memory) | {"tags": list(memory.tags)}


COMMANDS = (ListMemories, EditMemory, ForgetMemory)
SLASHES = (Slash("memory", "List, add, edit or forget the agent's notes", _memory),)
