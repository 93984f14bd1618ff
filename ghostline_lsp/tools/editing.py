"""The tools that change files. Each plans its changes, and the run's one edit path makes them."""

from abc import abstractmethod
from pathlib import Path

from pydantic import Field

from ghostline_lsp.changes.planned import Delete, Draft, Edit, NewFolder, Planned, Rename
from ghostline_lsp.changes.report import EditReport
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.permissions.secrets.redaction import HIDDEN_KEY, redact
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.text.matching import apply_edits
from ghostline_lsp.text.slips import refuse_slips
from ghostline_lsp.tools.base import Arguments, Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace import disk


class FileTool(Tool):
    effect = "edit"

    @abstractmethod
    async def plan(self, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
        """Changes nothing, since it is also called ahead of time, to review a whole reply at once."""

    async def run(self, scope: Scope, permit: Permit) -> Result:
        changes = await self.plan(scope, permit, Draft(scope.workspace))
        return edit_result(scope, await scope.edits.change(changes, scope.seen))


class WriteFile(FileTool):
    """Create a file, or rewrite one that you have read. To change a part, edit it."""

    tool_name = "write_file"
    path: str
    content: str

    def intent(self) -> Intent:
        return Intent(f"Write {self.path}", (self.path,), previews=True)

    async def plan(self, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
        path = permit.paths[self.path]
        live, base = await files.find(path), scope.seen.base(path)
        if live is None:
            return [Edit(path, None, self.content, permit.review)]
        if base is None and live.text.strip():
            raise GhostlineError(f"{self.path} exists. Read it before you rewrite it, or edit it.")
        base = live.text if base is None else base
        return [await checked_edit(permit, path, base, with_ends_of(base, self.content))]


class Replacement(Arguments):
    old: str
    new: str
    all: bool = Field(False, description="Replace every match")


class EditFile(FileTool):
    """Replace text in a file. Each `old` must match exactly one place; copy it without line numbers.
    Edits apply in order, all or none."""

    tool_name = "edit_file"
    path: str
    edits: list[Replacement] = Field(min_length=1)

    def intent(self) -> Intent:
        return Intent(f"Edit {self.path}", (self.path,), previews=True)

    async def plan(self, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
        path = permit.paths[self.path]
        base = (await files.read(path)).text
        pairs = [(edit.old, edit.new) for edit in self.edits]
        everywhere = {at for at, edit in enumerate(self.edits) if edit.all}
        text = await maybe_in_thread(len(base), apply_edits, base, pairs, everywhere)
        return [await checked_edit(permit, path, base, text)]


class CreateDirectory(FileTool):
    """Create a folder. write_file makes the ones that it needs."""

    tool_name = "create_directory"
    path: str

    def intent(self) -> Intent:
        return Intent(f"Create folder {self.path}", (self.path,), previews=True)

    async def plan(self, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
        path = permit.paths[self.path]
        return [] if disk.is_folder(path) else [NewFolder(path, permit.review)]

    async def run(self, scope: Scope, permit: Permit) -> Result:
        if disk.is_folder(permit.paths[self.path]):
            return Result(f"{self.path} exists already.")
        return await super().run(scope, permit)


class DeleteFile(FileTool):
    """Delete a file or an empty folder."""

    tool_name = "delete_file"
    path: str

    def intent(self) -> Intent:
        return Intent(f"Delete {self.path}", (self.path,), previews=True, always_ask=True)

    async def plan(self, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
        return [Delete(_not_a_link(scope, permit, self.path), permit.review)]


class RenameFile(FileTool):
    """Rename or move a file or folder. Never overwrites."""

    tool_name = "rename_file"
    old_path: str
    new_path: str

    def intent(self) -> Intent:
        title = f"Rename {self.old_path} to {self.new_path}"
        return Intent(title, (self.old_path, self.new_path), previews=True)

    async def plan(self, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
        old, new = _not_a_link(scope, permit, self.old_path), _not_a_link(scope, permit, self.new_path)
        return [Rename(old, new, permit.review)]


async def checked_edit(permit: Permit, path: Path, base: str, text: str) -> Edit:
    """Refuses text that a model wrote if it has the slips that destroy code."""
    if base:
        await maybe_in_thread(len(base), refuse_slips, base, text)
        if text.count(HIDDEN_KEY) > base.count(HIDDEN_KEY) and redact(base) != base:
            raise GhostlineError(
                f"Nothing was changed: {HIDDEN_KEY} stands for a key that is hidden from you, and would "
                "replace it. Edit only the other lines."
            )
    return Edit(path, base, text, permit.review)


def edit_result(scope: Scope, report: EditReport) -> Result:
    if report.warning:
        scope.emit(Notice(report.warning, "warning"))
    if not report.diff:
        return Result(report.text, "" if report.landed else "no change", path=report.path)
    return Result(
        report.text,
        f"+{report.added} −{report.removed}",
        path=report.path,
        line_number=report.line + 1,
        added=report.added,
        removed=report.removed,
        diff=report.diff,
    )


def _not_a_link(scope: Scope, permit: Permit, name: str) -> Path:
    """The permit is for a link's target, which is not what a delete or a rename means."""
    if scope.workspace.locate(name).is_symlink():
        target = scope.workspace.label(permit.paths[name])
        raise GhostlineError(
            f"{name} is a link to {target}. Name the real file, or use a command on the link."
        )
    return permit.paths[name]


TOOLS: tuple[type[Tool], ...] = (WriteFile, EditFile, CreateDirectory, DeleteFile, RenameFile)
