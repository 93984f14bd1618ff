"""`/context`: what the model is shown, where each part comes from, and what it costs. And `/init`."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.request import lead_tools
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History, Transcript
from ghostline_lsp.context.sources import skills, standing
from ghostline_lsp.context.sources.instructions import Instructions
from ghostline_lsp.context.tokens import attachment_tokens, message_tokens, text_tokens, tool_tokens
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done, Event, Notice, to_json
from ghostline_lsp.extensions.discovery import Catalog
from ghostline_lsp.extensions.markdown.agents import NamedAgent
from ghostline_lsp.extensions.markdown.rules import ScopedRule
from ghostline_lsp.extensions.markdown.skills import Skill
from ghostline_lsp.extensions.user_prompts import UserPrompt
from ghostline_lsp.messages import Attachment, ToolSpec
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.runtime import Project
from ghostline_lsp.tools.patching import with_one_edit_tool
from ghostline_lsp.wording import counted, one_line
from ghostline_lsp.workspace.workspace import Workspace

USUAL_WINDOW = 128_000
"""Decides what is cut while there is no model to ask."""
HEADINGS = {"sent": "In each request", "ready": "Loaded, and free until used", "unused": "Not used"}


@dataclass(frozen=True)
class Part:
    state: str
    """A key of `HEADINGS`."""
    kind: str
    name: str = ""
    source: str = ""
    tokens: int = 0
    note: str = ""

    def __str__(self) -> str:
        what = " ".join(filter(None, [self.kind, self.name, self.source and f"from {self.source}"]))
        cost = f": {counted(self.tokens, 'token')}" if self.tokens else ""
        return visible(f"- {what}{cost}" + (f" ({one_line(self.note, 200)})" if self.note else ""))


class ShowContext(Command):
    """What a request is given, and which of the user's files stand ready. It starts the MCP servers.

    Returns `{parts: [{state, kind, name, source, tokens, note}], tokens, window, problems}`. `state` is
    `sent`, `ready` or `unused`, and `tokens` are estimates. `window` is null if there is no model.
    """

    command_name = "context"
    session_id: str | None = None

    async def run(self, project: Project) -> Any:
        parts, window, problems = await self.survey(project)
        return {"parts": to_json(parts), "tokens": _total(parts), "window": window, "problems": problems}

    async def survey(self, project: Project) -> tuple[list[Part], int | None, list[str]]:
        session_id = self.session_id or project.current_session_id
        branch = (await project.sessions.load(session_id)).branch if session_id else []
        messages = Transcript(node.entry for node in branch).messages
        events: list[Event] = []
        async with project.scope(None) as (scope, empty):  # not in the session, which may be running
            scope = replace(scope, emit=events.append)
            tools, briefing, window = await _offered(scope, empty)
            opening = await Instructions().for_files(scope, (), (), window or USUAL_WINDOW)
            opening += [*await skills.offers(scope, tools, window or USUAL_WINDOW), *briefing]
        held = standing.held(messages)
        given = held | {(part.source, part.origin): part for part in opening}

        parts = [Part("sent", "system prompt", tokens=text_tokens(system_prompt.compose(scope.settings)))]
        parts += _tool_parts(tools)
        for (source, origin), attachment in given.items():
            tokens = attachment_tokens([attachment])
            if source == standing.INSTRUCTIONS:
                parts.append(Part("sent", source, source=origin, tokens=tokens))
            else:
                parts.append(
                    Part("sent", "list of" if source == standing.CHOICES else source, origin, "", tokens)
                )
        if messages:
            rest = sum(map(message_tokens, messages)) - attachment_tokens(held.values())
            parts.append(Part("sent", "conversation", tokens=rest))
        sent = {part.source for part in parts}
        files = _file_parts(await Catalog.read(project.workspace), project.workspace)
        parts += [part for part in files if part.source not in sent]
        return parts, window, [event.text for event in events if isinstance(event, Notice)]


async def _offered(
    scope: AgentScope, history: History
) -> tuple[Sequence[ToolSpec], Sequence[Attachment], int | None]:
    """The tools as the model is shown them, what it is told of MCP servers, and its window."""
    tools = await lead_tools(scope)
    try:
        model = await scope.models.info()
    except GhostlineError:
        return [tool.spec() for tool in tools], (), None
    talk = (await Agent.create(scope, history, tools, deque())).conversation
    return with_one_edit_tool(talk.tools, scope.settings, model), talk.briefing, model.context_tokens


def _tool_parts(tools: Sequence[ToolSpec]) -> Iterator[Part]:
    by_server: dict[str, list[ToolSpec]] = defaultdict(list)
    for tool in tools:
        by_server[tool.name.split("__")[1] if tool.name.startswith("mcp__") else ""].append(tool)
    for server, specs in by_server.items():
        source = server and f"the MCP server {server}"
        yield Part("sent", "tools", "", source, tool_tokens(specs), counted(len(specs), "tool"))


def _file_parts(catalog: Catalog, workspace: Workspace) -> Iterator[Part]:
    limited = {file.path for file in catalog.limited}
    for kind, found in catalog.found.items():
        for item, path in zip(found.items, found.paths, strict=True):
            name, text = _name_and_text(item)
            notes = [kind.describe(item), "not all of it works until /trust" if path in limited else ""]
            tokens = text_tokens(text) if text else 0
            yield Part(
                "ready", kind.noun, name, workspace.label(path), tokens, "; ".join(filter(None, notes))
            )
        for path in found.hidden:
            yield Part("unused", kind.noun, source=workspace.label(path), note="another has its name")
        for file in found.waiting:
            yield Part("unused", kind.noun, source=workspace.label(file.path), note="it awaits your approval")


def _name_and_text(item: object) -> tuple[str, str]:
    """Other kinds of file have no text for the model."""
    match item:
        case (
            Skill(name=name, body=text)
            | UserPrompt(name=name, text=text)
            | NamedAgent(name=name, prompt=text)
        ):
            return name, text
        case ScopedRule(text=text):
            return "", text
    return "", ""


def _total(parts: list[Part]) -> int:
    return sum(part.tokens for part in parts if part.state == "sent")


async def _context(typed: Typed) -> None:
    parts, window, problems = await ShowContext(session_id=typed.session_id).survey(typed.project)
    lines = [f"About {_total(parts):,} tokens" + (f" of the window's {window:,}." if window else ".")]
    for state, heading in HEADINGS.items():
        if listed := [str(part) for part in parts if part.state == state]:
            lines += ["", f"{heading}:", *listed]
    typed.say("\n".join(lines))
    if problems:
        typed.say("\n".join(problems), "warning")


async def _init(typed: Typed) -> Done:
    prompt = f"{system_prompt.INIT}\n\n{typed.argument}".strip()
    ask = Ask(prompt, mode="agent", strategy="direct")
    return await (await typed.project.ask(ask, typed.session_id, queue=True)).wait()


COMMANDS = (ShowContext,)
SLASHES = (
    Slash("context", "Show what is loaded, from where, and what it costs in tokens", _context),
    Slash("init", "Draft an AGENTS.md for this project", _init),
)
