"""The tools that change files. Each goes through the run's one edit path."""

from pathlib import Path

from pydantic import Field

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.permissions.redaction import HIDDEN_KEY, redact
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.text.matching import apply_edits
from ghostline_lsp.text.slips import refuse_slips
from ghostline_lsp.tools.base import Arguments, Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace import disk


class WriteFile(Tool):
    """Create a file, or rewrite one that you have read. For part of a file use edit_file."""

    tool_name = "write_file"
    effect = "edit"
    path: str
    content: str

    def intent(self) -> Intent:
        return Intent(f"Write {self.path}", (self.path,), previews=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        path = permit.paths[self.path]
        live, base = await scope.workspace.find(path), scope.seen.base(path)
        if live is None:
            return await _write(scope, permit, path, None, self.content)
        if base is None and live.text.strip():
            raise GhostlineError(f"{self.path} exists. Read it before you rewrite it, or use edit_file.")
        base = live.text if base is None else base
        return await _write(scope, permit, path, base, with_ends_of(base, self.content))


class Replacement(Arguments):
    old: str
    new: str


class EditFile(Tool):
    """Replace text in a file. Each `old` must match exactly one place; copy it without line numbers.
    Edits apply in order, all or none."""

    tool_name = "edit_file"
    effect = "edit"
    path: str
    edits: list[Replacement] = Field(min_length=1)

    def intent(self) -> Intent:
        return Intent(f"Edit {self.path}", (self.path,), previews=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        path = permit.paths[self.path]
        base = (await scope.workspace.read(path)).text
        text = await maybe_in_thread(
            len(base), apply_edits, base, [(edit.old, edit.new) for edit in self.edits]
        )
        return await _write(scope, permit, path, base, text)


class CreateDirectory(Tool):
    """Create a folder. write_file makes the ones that it needs."""

    tool_name = "create_directory"
    effect = "edit"
    path: str

    def intent(self) -> Intent:
        return Intent(f"Create folder {self.path}", (self.path,), previews=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        path = permit.paths[self.path]
        if disk.is_folder(path):
            return Result(f"{self.path} exists already.")
        await scope.edits.make_folder(path, review=permit.review)
        return Result(f"Created {self.path}.")


class DeleteFile(Tool):
    """Delete a file or an empty folder."""

    tool_name = "delete_file"
    effect = "edit"
    path: str

    def intent(self) -> Intent:
        return Intent(f"Delete {self.path}", (self.path,), previews=True, always_ask=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        path = _not_a_link(scope, permit, self.path)
        await scope.edits.delete(path, review=permit.review)
        scope.seen.moved(path, None)
        return Result(f"Deleted {self.path}.")


class RenameFile(Tool):
    """Rename or move a file or folder. Never overwrites."""

    tool_name = "rename_file"
    effect = "edit"
    old_path: str
    new_path: str

    def intent(self) -> Intent:
        title = f"Rename {self.old_path} to {self.new_path}"
        return Intent(title, (self.old_path, self.new_path), previews=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        old, new = _not_a_link(scope, permit, self.old_path), _not_a_link(scope, permit, self.new_path)
        await scope.edits.rename(old, new, review=permit.review)
        scope.seen.moved(old, new)
        return Result(f"Renamed {self.old_path} to {self.new_path}.", path=new)


async def _write(scope: Scope, permit: Permit, path: Path, base: str | None, text: str) -> Result:
    if base:
        await maybe_in_thread(len(base), refuse_slips, base, text)
        if text.count(HIDDEN_KEY) > base.count(HIDDEN_KEY) and redact(base) != base:
            raise GhostlineError(
                f"Nothing was changed: {HIDDEN_KEY} stands for a key that is hidden from you, and would "
                "replace it. Use edit_file on the other lines."
            )
    report = await scope.edits.write(path, base, text, review=permit.review, seen=scope.seen)
    if report.warning:
        scope.emit(Notice(report.warning, "warning"))
    return Result(
        report.text,
        f"+{report.added} −{report.removed}" if report.landed else "no change",
        path=path,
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
