"""Giving a skill or a command to the model, whether the user typed its name or the model asked for it."""

import asyncio
import difflib
import os
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.context.sources import standing
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.markdown import template
from ghostline_lsp.extensions.markdown.agents import AGENTS, NamedAgent
from ghostline_lsp.extensions.markdown.skills import SKILLS, Skill
from ghostline_lsp.messages import Attachment, Request, ToolCall, ToolSpec
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.permissions.secrets.files import is_secret_name
from ghostline_lsp.permissions.tool_names import granted_rules
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.commands import RunCommand
from ghostline_lsp.tools.paging import page_chars
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.toolbox import Toolbox
from ghostline_lsp.wording import one_line

SKILLS_ADVICE = (
    "When a task fits one of these skills, call use_skill before you start, and follow what it says."
)
AGENTS_ADVICE = "When a task fits one of these sub-agents, name it as delegate's agent."
MAX_LISTED_FILES = 30


class UseSkill(Tool):
    """Load the instructions of one of the available skills."""

    tool_name = standing.USE_SKILL
    effect = "read"  # the commands that it may run pass the gate themselves

    name: str

    def intent(self) -> Intent:
        return Intent(visible(f"Use the skill {one_line(self.name, 80)}"))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        offered = {skill.name: skill for skill in await skills_for_model(scope)}
        if not (skill := offered.get(self.name.strip().removeprefix("/"))):
            closest = difflib.get_close_matches(self.name, offered, n=5, cutoff=0)
            raise GhostlineError(f"You have no skill of that name. The closest are: {', '.join(closest)}.")
        return Result((await load(scope, skill)).text, path=skill.path)


@dataclass(frozen=True)
class Filled:
    text: str
    written: str
    """The same without what commands printed, in which an `@` is no mention."""


async def skills_for_model(scope: Scope) -> list[Skill]:
    skills = (await discover(SKILLS, scope.workspace)).items
    return [each for each in skills if each.for_model and scope.gate.may_read(each.path)]


async def agents_for_model(scope: Scope) -> list[NamedAgent]:
    return [
        each for each in (await discover(AGENTS, scope.workspace)).items if scope.gate.may_read(each.path)
    ]


async def offers(scope: ContextScope, tools: Sequence[ToolSpec], window: int) -> list[Attachment]:
    """The skills and the sub-agents that an agent with these tools can choose from."""
    found = []
    if any(tool == UseSkill.spec() for tool in tools):
        skills = {skill.name: skill.description for skill in await skills_for_model(scope)}
        found += standing.choices("skills", SKILLS_ADVICE, skills, window)
    if any(tool.name == "delegate" and "agent" in tool.parameters["properties"] for tool in tools):
        agents = {agent.name: agent.description for agent in await agents_for_model(scope)}
        found += standing.choices("sub-agents", AGENTS_ADVICE, agents, window)
    return found


async def new_offers(scope: ContextScope, request: Request, window: int) -> list[Attachment]:
    """Those that the conversation lacks. It also opens the folders of the skills in a resumed session."""
    offered, known = await offers(scope, request.tools, window), standing.held(request.messages)
    if used := {origin for source, origin in known if source == standing.SKILL}:
        for skill in (await discover(SKILLS, scope.workspace)).items:
            if skill.name in used:
                _open_folder(scope, skill)
    return [part for part in offered if not standing.is_held(part, known)]


async def load(scope: Scope, skill: Skill, typed: str = "") -> Attachment:
    """The skill's text, with where its files are. What is too long for one result is left to `read_file`."""
    folder = skill.folder or skill.path.parent
    _open_folder(scope, skill)
    lines = [f"{standing.SKILL_OPENING}{skill.name}"]
    if files := await asyncio.to_thread(_files_beside, folder):
        lines.append(f"Its paths start at {scope.workspace.label(folder)}, which holds: {', '.join(files)}")
    text = "\n".join([*lines, "", (await fill(scope, skill, typed)).text])
    if len(text) > (size := await page_chars(scope)):
        rest = text[size:].count("\n") + 1
        source = (await scope.workspace.read(skill.path)).text
        line = max(len(source.rstrip().splitlines()) - rest - 2, 1)
        label = scope.workspace.label(skill.path)
        text = f"{text[:size]}\n[Cut here. Read the rest in {label}, from line {line}.]"
    return Attachment(standing.SKILL, text, skill.name)


def _open_folder(scope: Scope, skill: Skill) -> None:
    """Lets tools and commands read the skill's files, wherever they are."""
    if skill.folder and not scope.workspace.contains(skill.folder):
        scope.workspace.skill_folders.add(skill.folder)


async def fill(scope: Scope, skill: Skill, typed: str) -> Filled:
    """Uses the skill's powers, as far as it is trusted: allows its tools, and runs its commands."""
    if not scope.gate.may_read(skill.path):
        raise GhostlineError(f"A rule of yours keeps {scope.workspace.label(skill.path)} from being read.")
    if skill.trusted:
        scope.gate.allow_for_run(rule for text in skill.allowed_tools for rule in granted_rules(text))
    else:
        held = "allows no tools" if skill.may_run_commands else "runs no commands and allows no tools"
        scope.emit(Notice(visible(f"/{skill.name} {held} until you trust it with /trust."), "warning"))
    variables = {
        "CLAUDE_SKILL_DIR": str(skill.folder or skill.path.parent),
        "CLAUDE_PROJECT_DIR": str(scope.workspace.root),
    }
    parts = template.fill(skill.body, typed, skill.argument_names, variables)
    texts = [part if isinstance(part, str) else await _output(scope, skill, part.line) for part in parts]
    return Filled("".join(texts), " ".join(part for part in parts if isinstance(part, str)))


async def _output(scope: Scope, skill: Skill, line: str) -> str:
    if not skill.may_run_commands:
        return f"[`{line}` was not run]"
    call = ToolCall(uuid.uuid4().hex, RunCommand.tool_name, {"command": line})
    return (await Toolbox(scope, [RunCommand]).run_one(call)).text


def _files_beside(folder: Path) -> list[str]:
    names: list[str] = []
    for inside, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] not in "._" and name != "node_modules")
        shown = sorted(name for name in files if name != "SKILL.md" and not is_secret_name(name))
        names += [Path(inside, name).relative_to(folder).as_posix() for name in shown]
        if len(names) > MAX_LISTED_FILES:
            return [*names[:MAX_LISTED_FILES], "and more"]
    return names
