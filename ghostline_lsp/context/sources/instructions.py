"""AGENTS.md: the user's own, the repository's, each root's, and a subfolder's once the agent works in it."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ghostline_lsp.context.tokens import shorten
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.locations import config_folder
from ghostline_lsp.messages import Attachment, Message, UserMessage
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.paths import within
from ghostline_lsp.workspace.repository import folders_above, territories

SOURCE = "instructions"
FILE_NAMES = ("AGENTS.md", "CLAUDE.md")
MAX_TOKENS = 10_000


def given(messages: Iterable[Message]) -> dict[str, Attachment]:
    """The instructions that these messages hold: the latest from each file."""
    return {
        part.origin: part
        for message in messages
        if isinstance(message, UserMessage)
        for part in message.attachments
        if part.source == SOURCE
    }


class Instructions:
    """Looks in each folder once a run, and gives what the conversation does not hold already."""

    def __init__(self) -> None:
        self._files: set[Path] = set()
        self._folders: set[Path] = set()

    async def for_files(
        self, scope: Scope, files: Iterable[Path], messages: Sequence[Message], window: int
    ) -> list[Attachment]:
        if not (folders := self._new_folders(scope, files)):
            return []
        unsaved = await scope.workspace.overlays()
        paths = await asyncio.to_thread(_instruction_files, scope, folders, set(unsaved))
        known = given(messages) if paths else {}
        found = []
        for path in paths:
            label, tokens = scope.workspace.label(path), min(MAX_TOKENS, window // 8)
            try:
                text = with_lf((await scope.workspace.read(path)).text)
            except GhostlineError as error:
                scope.emit(Notice(f"The instructions in {label} were left out. {error}", "warning"))
                continue
            attachment = Attachment(SOURCE, shorten(text, tokens), label)
            if attachment != known.get(label) and (text.strip() or label in known):
                found.append(attachment)
                if attachment.text != text:
                    scope.emit(Notice(f"{label} was cut to {tokens:,} tokens. Shorten it.", "warning"))
        return found

    def _new_folders(self, scope: Scope, files: Iterable[Path]) -> list[Path]:
        """The outermost first, so that the nearest instructions come last."""
        folders = []
        if not self._folders:
            roots = scope.workspace.roots
            folders = [config_folder(), *(each for root in roots for each in (*folders_above(root), root))]
        for path in sorted(set(files) - self._files):
            self._files.add(path)
            if path.parent not in self._folders:
                folders += filter(scope.workspace.contains, reversed(path.parents))
        new = [folder for folder in dict.fromkeys(folders) if folder not in self._folders]
        self._folders.update(new)
        return new


def _instruction_files(scope: Scope, folders: list[Path], unsaved: set[Path]) -> list[Path]:
    found = []
    for folder in folders:
        for path in (folder / name for name in FILE_NAMES):
            if path in unsaved or os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
                # A project's file could be a link to anything.
                if folder == config_folder() or _may_show(scope, path.resolve()):
                    found.append(path.resolve())
                break
    return list(dict.fromkeys(found))


def _may_show(scope: Scope, path: Path) -> bool:
    return any(within(path, top) for top in territories(scope.workspace.roots)) and scope.gate.may_read(path)
