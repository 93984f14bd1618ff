"""Sub-agents that users define: a prompt, with the tools and the model to work with."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File, Kind, Place
from ghostline_lsp.extensions.markdown.fields import MAX_FILE_BYTES, MAX_FILES, Fields
from ghostline_lsp.locations import PROJECT_FOLDER
from ghostline_lsp.permissions.tool_list import ToolList
from ghostline_lsp.settings.safety import RULE

UNSUPPORTED = ("hooks", "mcpServers", "memory", "isolation")


@dataclass(frozen=True)
class NamedAgent:
    name: str
    description: str
    prompt: str
    path: Path
    """The real one."""
    tools: ToolList
    model: str
    """Empty for that of any other sub-agent."""
    max_rounds: int | None
    read_only: bool
    skills: tuple[str, ...]
    """Those that it starts with."""
    unsupported: tuple[str, ...]


@functools.lru_cache(maxsize=2_048)
def parse_agent(file: File) -> NamedAgent:
    fields = Fields(file.text)
    if not fields.description():
        raise GhostlineError("Its front matter needs a description, which tells the model when to use it.")
    turns, permissions = fields.text("maxTurns"), fields.text("permissionMode")
    if turns and not (turns.isdecimal() and len(turns) < 7 and int(turns)):
        raise GhostlineError("Its maxTurns must be a whole number, from 1.")
    loosens = ["permissionMode"] if permissions not in ("", "default", "plan") else []
    return NamedAgent(
        name=fields.name(file.path.stem),
        description=fields.description(),
        prompt=fields.body or fields.description(),
        path=Path(os.path.realpath(file.path)),
        tools=_tools(fields),
        model="" if fields.text("model") == "inherit" else fields.text("model"),
        max_rounds=int(turns) if turns else None,
        read_only=permissions == "plan" or fields.flag("readonly"),
        skills=fields.words("skills"),
        unsupported=(*(key for key in UNSUPPORTED if key in fields), *loosens),
    )


def _tools(fields: Fields) -> ToolList:
    """A list that cannot be read leaves the agent out, rather than giving it more than was meant."""
    allowing, denying = ("tools", "allowed-tools"), ("disallowedTools", "disallowed-tools")
    only = next((fields.words(key) for key in allowing if key in fields), ("*",))
    never = tuple(entry for key in denying for entry in fields.words(key))
    if any(map(fields.is_nested, (*allowing, *denying))) or not all(map(RULE.fullmatch, (*only, *never))):
        raise GhostlineError("Write its tools as a list, such as: Read, Grep, Bash(git diff:*).")
    return ToolList(only, never)


def _describe(agent: NamedAgent) -> str:
    notes = [f"tools: {agent.tools}"] if agent.tools != ToolList() else []
    notes += [f"model: {agent.model}"] if agent.model else []
    notes += [f"its {', '.join(agent.unsupported)} will be ignored"] if agent.unsupported else []
    return "; ".join(notes)


AGENTS = Kind(
    "sub-agent",
    (
        *(
            Place("repository", f"{each}/agents", "**/*.md")
            for each in (PROJECT_FOLDER, ".claude", ".cursor")
        ),
        Place("config", "agents", "**/*.md"),
        Place("home", ".claude/agents", "**/*.md"),
    ),
    parse_agent,
    name=lambda agent: agent.name,
    describe=_describe,
    max_files=MAX_FILES,
    max_bytes=MAX_FILE_BYTES,
)
