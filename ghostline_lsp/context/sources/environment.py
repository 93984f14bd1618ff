"""What a model would otherwise spend its first calls on: where it is, and what the project looks like."""

import asyncio
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.locations import no_folder
from ghostline_lsp.messages import Attachment, Message, UserMessage
from ghostline_lsp.process.environment import virtual_environment
from ghostline_lsp.process.project_checks import find_check
from ghostline_lsp.search.files import walk
from ghostline_lsp.search.git import Git
from ghostline_lsp.search.ignore import Ignored
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.repository import territories

SOURCE = "environment"
GIT_SECONDS = 1.0
LAYOUT_BYTES = 240
STATUS_BYTES = 120
MAX_ENTRIES = 1_000


class Environment(Source):
    """It goes in a message, since a system prompt that changed would cost the prompt cache."""

    def __init__(self, said: Sequence[Message]) -> None:
        self._said = said

    async def gather(self, query: Query) -> Sequence[Attachment]:
        """Once a day in a conversation, and again when a compaction has dropped it."""
        scope = query.scope
        system = {"Darwin": "macOS"}.get(platform.system(), platform.system())
        heading = f"{system}, {datetime.now().astimezone():%Y-%m-%d}. Workspace: {scope.workspace.root}\n"
        if scope.mode == "edit" or scope.workspace.root == no_folder() or self._has_said(heading):
            return ()
        facts, git = await asyncio.gather(asyncio.to_thread(_facts, scope), _git_status(scope))
        return [Attachment(SOURCE, heading + "\n".join([*facts, *git]))]

    def _has_said(self, heading: str) -> bool:
        parts = (part for said in self._said if isinstance(said, UserMessage) for part in said.attachments)
        return any(part.source == SOURCE and part.text.startswith(heading) for part in parts)


def _facts(scope: Scope) -> list[str]:
    workspace, root = scope.workspace, scope.workspace.root
    entries = list(islice(walk(root, Ignored.above(root), recursive=False), MAX_ENTRIES))
    entries.sort(key=lambda entry: (entry.name.startswith("."), not entry.is_dir()))
    names = [
        entry.name + ("/" if entry.is_dir() else "")
        for entry in entries
        if scope.gate.may_read(Path(entry.path))
    ]
    facts = [f"It holds: {_within(names, LAYOUT_BYTES) or 'nothing'}"]
    if others := [workspace.label(other) for other in workspace.roots[1:]]:
        facts.append(f"Other workspace folders: {_within(others, STATUS_BYTES)}")
    if venv := virtual_environment(root, _top(scope)):
        facts.append(f"The virtual environment {workspace.label(venv)} is on the PATH.")
    if check := scope.settings.check_command or find_check(root):
        facts.append(f"Check: {check}")
    return facts


async def _git_status(scope: Scope) -> list[str]:
    """Nothing outside a repository, or where git is slow."""
    top = await asyncio.to_thread(_top, scope)
    if not await asyncio.to_thread(os.path.exists, top / ".git"):
        return []
    with suppress(GhostlineError, TimeoutError):
        async with asyncio.timeout(GIT_SECONDS):
            git = await Git.open(scope.workspace.root)
            options = ("--porcelain", "-z", "--branch", "--no-renames", "--ignore-submodules", "--", ".")
            status = await git.run("status", *options)
        if status.succeeded:
            branch, *entries = os.fsdecode(status.output).removesuffix("\0").split("\0")
            changed = [
                f"{entry[:2].strip()} {scope.workspace.label(path)}"
                for entry in entries[:MAX_ENTRIES]
                if scope.gate.may_read(path := top / entry[3:])
            ]
            name = branch.removeprefix("## ").partition("...")[0][:60]
            return [f"Git branch: {name}. Uncommitted: {_within(changed, STATUS_BYTES) or 'nothing'}"]
    return []


def _top(scope: Scope) -> Path:
    root = scope.workspace.root
    return next((top for top in territories(scope.workspace.roots) if root.is_relative_to(top)), root)


def _within(names: Sequence[str], size: int) -> str:
    """As many as fit in so many bytes, and how many more there are."""
    for count, name in enumerate(names):
        if (size := size - len(name.encode(errors="replace")) - 2) < 0:
            return ", ".join([*names[:count], f"{len(names) - count} more"])
    return ", ".join(names)
