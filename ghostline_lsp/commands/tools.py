"""Listing tools, approving the user's own, trying one, and looking after MCP servers."""

import json
import shlex
from typing import Any

from ghostline_lsp.agent.request import own_tools
from ghostline_lsp.agent.toolset import shared_tools, taken_names, with_added
from ghostline_lsp.commands.base import Command, Slash, Typed, run_result
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done
from ghostline_lsp.extensions.approval import ask_approval
from ghostline_lsp.extensions.discovery import Catalog
from ghostline_lsp.extensions.files import Found
from ghostline_lsp.messages import ToolCall
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.runtime import Project, Run
from ghostline_lsp.store.sessions import new_id
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.wording import one_line

ARGUMENTS_FORM = 'Write the arguments as name=value …, or as one JSON object: {"name": "value"}.'


class ListTools(Command):
    """Every tool that a run could call now. It starts the MCP servers.

    Returns `{tools: [{name, description, effect, parameters}], waiting, problems}`: `waiting` has the paths
    of the files that await approval, and `problems` says what was left out and why.
    """

    command_name = "tool.list"

    async def run(self, project: Project) -> Any:
        found = await _everything(project)
        tools = [
            {
                "name": tool.tool_name,
                "description": tool.spec().description,
                "effect": tool.effect,
                "parameters": tool.spec().parameters,
            }
            for tool in found.items
        ]
        return {
            "tools": tools,
            "waiting": [str(file.path) for file in found.waiting],
            "problems": found.problems,
        }


class ApproveTools(Command):
    """Show the user each new or changed tool file, and `.mcp.json`, and ask whether it may run.

    Returns `{approved, waiting}`, two lists of paths, once they have answered.
    """

    command_name = "tool.approve"

    async def run(self, project: Project) -> dict[str, list[str]]:
        waiting = (await Catalog.read(project.workspace)).waiting
        answers = {file.path: await ask_approval([file], project.database, project.user) for file in waiting}
        return {
            "approved": [str(path) for path, approved in answers.items() if approved],
            "waiting": [str(path) for path, approved in answers.items() if not approved],
        }


class RunTool(Command):
    """Call one tool with no model, as a run of its own: it passes the gate, and can be stopped and undone.

    It takes `sessionId` and `wait`, and returns what `ghostline.ask` does. `text` is the tool's result.
    """

    command_name = "tool.run"
    name: str
    arguments: dict[str, Any] | tuple[()] = ()  # Lua sends {} as []
    session_id: str | None = None
    wait: bool = False

    async def run(self, project: Project) -> Any:
        run = await self.start(project)
        return run_result(run.session_id, run.id, await run.wait() if self.wait else None)

    async def start(self, project: Project) -> Run:
        call = ToolCall(new_id(), self.name, dict(self.arguments))
        prompt = f"/tool {self.name} {json.dumps(call.arguments, ensure_ascii=False)}".removesuffix(" {}")
        return await project.ask(Ask(prompt, call=call), self.session_id, queue=True)


async def _ours(project: Project) -> list[type[Tool]]:
    settings, workspace = project.settings, project.workspace
    return [*await shared_tools(settings, workspace), *await own_tools(settings, workspace)]


async def _everything(project: Project) -> Found[type[Tool]]:
    await project.reload()
    ours = await _ours(project)
    found = await project.extensions.find_tools(project, taken_names(ours))
    found.items[:] = with_added(ours, found.items)
    return found


async def _tools(typed: Typed) -> None:
    if typed.argument == "approve":
        outcome = await ApproveTools().run(typed.project)
        lines = [f"Approved until it changes: {path}" for path in outcome["approved"]]
        lines += [f"Not approved: {path}" for path in outcome["waiting"]]
        typed.say(visible("\n".join(lines), keep="\n") or "Nothing awaits approval.")
    elif typed.argument:
        raise GhostlineError("Use /tools to list them, /tools approve, or /tool NAME to run one.")
    found = await _everything(typed.project)
    if not typed.argument:
        ours = await _ours(typed.project)
        added = [_describe(tool) for tool in found.items if tool not in ours]
        typed.say("\n".join([f"Built in: {', '.join(tool.tool_name for tool in ours)}.", *added]))
    if found.problems:
        typed.say("\n".join(found.problems), "warning")


async def _tool(typed: Typed) -> Done | None:
    tools = {tool.tool_name: tool for tool in (await _everything(typed.project)).items}
    if not (choice := await typed.pick("Run a tool", list(map(_describe, tools.values())))):
        return None
    name, *rest = choice.split(maxsplit=1) if typed.argument else [choice.partition(":")[0]]
    schema = tools[name].spec().parameters if name in tools else {}
    written = "".join(rest)
    if not written and (required := schema.get("required")):
        draft = " ".join(f"{each}=" for each in required)
        if not (written := await typed.request(f"Arguments for {name}, as name=value", draft)):
            return None
    arguments = _read_arguments(written.strip(), schema.get("properties", {}))
    run = await RunTool(name=name, arguments=arguments, session_id=typed.session_id).start(typed.project)
    return await run.wait()


def _describe(tool: type[Tool]) -> str:
    first_sentence = one_line(tool.spec().description, 400).partition(". ")[0]
    return visible(f"{tool.tool_name}: {one_line(first_sentence, 90).rstrip('.')} ({tool.effect})")


def _read_arguments(written: str, properties: dict[str, Any]) -> dict[str, Any]:
    try:
        if written.startswith("{"):
            return dict(json.loads(written))
        pairs = dict(word.split("=", 1) for word in shlex.split(written))
    except (ValueError, RecursionError):
        raise GhostlineError(ARGUMENTS_FORM) from None
    return {name: _read_value(value, properties.get(name)) for name, value in pairs.items()}


def _read_value(written: str, schema: object) -> Any:
    """`7` is a number and `true` a boolean, unless the schema wants text."""
    match schema:
        case {"type": "string"} | {"anyOf": [{"type": "string"}, *_]}:
            return written
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        return written


COMMANDS: tuple[type[Command], ...] = (ListTools, ApproveTools, RunTool)
SLASHES = (
    Slash("tools", "List the tools; `/tools approve` shows new or changed ones of your own", _tools),
    Slash("tool", "Run one tool with no model: /tool NAME name=value", _tool),
)
