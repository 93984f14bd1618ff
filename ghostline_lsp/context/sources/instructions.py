"""AGENTS.md and rules: the user's own, the repository's, and a subfolder's once the agent works in it."""

import asyncio
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ghostline_lsp.context.sources import standing
from ghostline_lsp.context.sources.mentions import mentions_in
from ghostline_lsp.context.tokens import attachment_tokens, shorten
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.files import discover, read_within_limit
from ghostline_lsp.extensions.markdown.rules import RULES, ScopedRule
from ghostline_lsp.locations import config_folder
from ghostline_lsp.messages import Attachment, Message
from ghostline_lsp.permissions.questions import file_names, visible
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.paths import within
from ghostline_lsp.workspace.repository import folders_above, repository_top, territories

FILE_NAMES = (("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"), ("CLAUDE.local.md",))
"""Of each group, the first that a folder has."""
MAX_TOKENS = 10_000
MAX_IMPORT_DEPTH = 4
MAX_IMPORTS = 100
RULES_ADVICE = "Rules of this project. Read one with read_file before you do what it is about."

_SURELY_A_FILE = re.compile(r"(?:\.\.?|~)/.*|.*\.(?:mdc?|txt|rst)")
"""Unlike `@types/node` or `@alice`."""


class Instructions:
    """Looks in each folder once a run, and gives what the conversation does not hold already."""

    def __init__(self) -> None:
        self._files: set[Path] = set()
        self._folders: set[Path] = set()
        self._rules: list[ScopedRule] = []
        self._reading: Reading | None = None

    async def for_files(
        self, scope: Scope, files: Iterable[Path], messages: Sequence[Message], window: int
    ) -> list[Attachment]:
        new_files = sorted(set(files) - self._files)
        self._files.update(new_files)
        if self._reading is None:
            self._reading = Reading(scope, window)
            await self._enter_roots(scope, self._reading)
        if new_files:
            await self._enter_subfolders(scope, self._reading, new_files)
        for rule in self._rules:
            if rule.always or any(rule.covers(path, scope.workspace.roots) for path in new_files):
                await self._reading.add_rule(rule)

        parts, problems = self._reading.take()
        known = standing.held(messages) if parts or problems else {}
        fresh = [part for part in parts if not standing.is_held(part, known)]
        # An empty file matters only where it takes back what it said before.
        fresh = [part for part in fresh if part.text.strip() or (part.source, part.origin) in known]
        if fresh or not known:  # else the user has been told
            for problem in problems:
                scope.emit(Notice(visible(problem), "warning"))
        return fresh

    async def _enter_roots(self, scope: Scope, reading: "Reading") -> None:
        folders = [each for root in scope.workspace.roots for each in (*folders_above(root), root)]
        self._folders.update(folders)
        await reading.add_folders(folders, with_users_own=True)
        self._keep(scope, reading, (await discover(RULES, scope.workspace)).items, "rules")

    async def _enter_subfolders(self, scope: Scope, reading: "Reading", files: list[Path]) -> None:
        above = dict.fromkeys(each for path in files for each in reversed(path.parents))
        folders = [each for each in above if each not in self._folders and scope.workspace.contains(each)]
        if folders:
            self._folders.update(folders)
            await reading.add_folders(folders, with_users_own=False)
            found = await discover(RULES, scope.workspace, folders)
            reading.problems += found.problems
            self._keep(scope, reading, found.items, f"rules for {scope.workspace.label(folders[-1])}")

    def _keep(self, scope: Scope, reading: "Reading", rules: list[ScopedRule], origin: str) -> None:
        rules = [rule for rule in rules if scope.gate.may_read(rule.path)]
        self._rules += rules
        reading.offer(
            [rule for rule in rules if rule.description and not (rule.always or rule.globs)], origin
        )


class Reading:
    """Turns files into attachments, each file once, with all that it imports."""

    def __init__(self, scope: Scope, window: int) -> None:
        self._scope = scope
        self._window = window
        self._file_tokens = min(MAX_TOKENS, window // 8)
        self._room = window // 4
        """For rules and imports together, of which there can be any number."""
        self._read: set[Path] = set()
        self._imports = 0
        self._parts: list[Attachment] = []
        self._left_out: list[Path] = []
        self.problems: list[str] = []

    def take(self) -> tuple[list[Attachment], list[str]]:
        """The attachments and the problems since the last call."""
        if self._left_out:
            names = file_names(self._left_out, self._scope.workspace)
            limits = f"Rules and imports may fill a quarter of the window, and imports number {MAX_IMPORTS}"
            self.problems.append(f"{limits}, so these were left out: {names}. /context shows the costs.")
        taken = self._parts, self.problems
        self._parts, self.problems, self._left_out = [], [], []
        return taken

    async def add_folders(self, folders: list[Path], *, with_users_own: bool) -> None:
        """The outermost come first, so that the nearest instructions come last."""
        own = [
            config_folder() / "AGENTS.md",
            config_folder() / "CLAUDE.md",
            Path.home() / ".claude/CLAUDE.md",
        ]
        groups = [own] if with_users_own else []
        groups += [[folder / name for name in names] for folder in folders for names in FILE_NAMES]
        unsaved = set(await self._scope.workspace.overlays())
        for path, real in await asyncio.to_thread(_first_of_each, groups, unsaved):
            await self._add_file(real, is_users_own=with_users_own and path in own, depth=0)

    async def add_rule(self, rule: ScopedRule) -> None:
        if rule.path not in self._read:
            self._read.add(rule.path)
            text = rule.text if rule.always else f"For {', '.join(rule.globs)}:\n{rule.text}"
            if rule.text and self._attach(rule.path, text, needs_room=True):
                await self._add_imports(rule.path, rule.text, is_users_own=not rule.folder, depth=1)

    def offer(self, rules: list[ScopedRule], origin: str) -> None:
        """Lists the rules for the model to choose from."""
        described = {self._scope.workspace.label(rule.path): rule.description for rule in rules}
        self._parts += standing.choices(origin, RULES_ADVICE, described, self._window)

    async def _add_file(self, path: Path, *, is_users_own: bool, depth: int) -> None:
        if path in self._read:
            return
        self._read.add(path)
        workspace = self._scope.workspace
        try:
            in_reach = is_users_own or any(within(path, top) for top in territories(workspace.roots))
            if not in_reach or not (self._scope.gate.may_read(path) or (is_users_own and not depth)):
                raise GhostlineError("It is outside the repository, holds secrets, or is denied by a rule.")
            text = await read_within_limit(path, workspace) if depth else (await workspace.read(path)).text
        except GhostlineError as error:
            self.problems.append(f"The instructions in {workspace.label(path)} were left out. {error}")
            return
        text = with_lf(text or "")
        if self._attach(path, text, needs_room=bool(depth)):
            shown = self._parts[-1].text
            await self._add_imports(path, shown, is_users_own=is_users_own, depth=depth + 1)

    async def _add_imports(self, source: Path, text: str, *, is_users_own: bool, depth: int) -> None:
        """A path starts at the file's folder, or as in Cursor's rules at the project's top."""
        workspace = self._scope.workspace
        starts = (source.parent, workspace.root, repository_top(workspace.root))
        for name in mentions_in(text, limit=None):
            if "\0" in (name := name.partition("#")[0]):
                continue
            written = os.path.expanduser(name)  # noqa: ASYNC240, PTH111 (Path's can raise)
            places = [workspace.resolve(str(folder / written)) for folder in starts]
            path = next((each for each in places if _is_file(each) or workspace.editor.buffer(each)), None)
            about = f"@{name} in {workspace.label(source)} was not imported"
            if path is None:
                self.problems += (
                    [f"{about}: there is no such file."] if _SURELY_A_FILE.fullmatch(name) else []
                )
            elif path in self._read:
                continue
            elif depth > MAX_IMPORT_DEPTH:
                self.problems.append(f"{about}: imports go {MAX_IMPORT_DEPTH} files deep.")
            elif self._imports >= MAX_IMPORTS:
                self._left_out.append(path)
            else:
                self._imports += 1
                await self._add_file(path, is_users_own=is_users_own, depth=depth)

    def _attach(self, path: Path, text: str, *, needs_room: bool) -> bool:
        label = self._scope.workspace.label(path)
        part = Attachment(standing.INSTRUCTIONS, shorten(text, self._file_tokens), label)
        if needs_room:
            if attachment_tokens([part]) > self._room:
                self._left_out.append(path)
                return False
            self._room -= attachment_tokens([part])
        if part.text != text:
            self.problems.append(f"{label} was cut to {self._file_tokens:,} tokens. Shorten it.")
        self._parts.append(part)
        return True


def _first_of_each(groups: list[list[Path]], unsaved: set[Path]) -> list[tuple[Path, Path]]:
    """As found, and with links followed."""
    firsts = (next((path for path in group if path in unsaved or _is_file(path)), None) for group in groups)
    return [(path, path.resolve()) for path in firsts if path]


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file can raise)
