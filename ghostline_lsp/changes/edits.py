"""The one edit path: check, ask, merge onto the live text, apply, journal, and tell the model."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ghostline_lsp.changes.checks import Checks
from ghostline_lsp.changes.consent import Agreed, Consent
from ghostline_lsp.changes.history import net_changes
from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.changes.planned import Delete, Edit, NewFolder, Planned, Rename
from ghostline_lsp.changes.report import EditReport, joined, report_edit
from ghostline_lsp.changes.saving import safe_to_save, save_buffers
from ghostline_lsp.changes.transaction import Transaction
from ghostline_lsp.changes.writer import Landed, Writer
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread, together
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.journal import Change, Journal
from ghostline_lsp.text.merge import merge
from ghostline_lsp.text.patch import Patch
from ghostline_lsp.user import Reviewing, User
from ghostline_lsp.workspace.seen import Seen
from ghostline_lsp.workspace.workspace import Workspace


@dataclass(frozen=True)
class CommentRemoval:
    """A file with the `ghostline: …` comment that started a run, and without it."""

    path: Path
    before: str
    after: str


class RunEdits:
    """Shared by a run and its sub-agents. A change that is not made raises `GhostlineError`."""

    def __init__(
        self,
        workspace: Workspace,
        user: User,
        settings: Settings,
        session_id: str,
        run_id: str,
        inline: InlineReview | None = None,
    ) -> None:
        self._workspace = workspace
        self._editor = workspace.editor
        self._settings = settings
        self._inline = inline
        self.journal = Journal(workspace.database, session_id, run_id)
        self._writer = Writer(workspace, self.journal, self._track)
        self.consent = Consent(workspace, user, settings, self._writer, inline)
        self.checks = Checks(workspace, settings.diagnostics_wait)
        self.past_the_limit: dict[Path, None] = {}
        """The files that commands changed when there was no room to make that pending."""
        self.comment: CommentRemoval | None = None
        """It goes with the first edit of its file, in the same undo step."""

    @property
    def changed(self) -> list[Path]:
        return self._writer.changed

    @property
    def changed_at(self) -> dict[Path, float]:
        return self._writer.changed_at

    @property
    def pending(self) -> list[Path]:
        """The changed files that have hunks to keep or reject."""
        return [path for path in self.changed if self._inline and self._inline.pending.hunks(path)]

    async def write(
        self, path: Path, base: str | None, text: str, *, review: Reviewing, seen: Seen | None = None
    ) -> EditReport:
        return await self.change([Edit(path, base, text, review)], seen)

    async def change(self, changes: Sequence[Planned], seen: Seen | None = None) -> EditReport:
        """Make one change of any number of files: checked whole, put to the user together, all or none.

        Only what the user rejects in the review is left out. A file has at most one `Edit`, and that comes
        before its `Rename`.
        """
        transaction = Transaction(self._workspace, self._writer)
        edits = [each for each in changes if isinstance(each, Edit)]
        for edit in edits:
            await self.consent.clear_doubt(edit.path)
        effective = [each for each in changes if await transaction.changes_anything(each)]
        for edit in edits:
            if seen and edit.base is not None:
                seen.notice(edit.path, edit.base)
        agreed = await self.consent.ask(effective)
        await self._take_comment_along(agreed)
        if seen:
            self.checks.will_edit(seen)
        landed = await transaction.make(agreed.changes)
        if seen:
            _remember(seen, agreed.changes, landed)
            for path, each in landed.items():
                await self.checks.edited(seen, path, each.before or "", each.after)

        async def report(change: Planned) -> EditReport:
            path, note = change.path, agreed.notes.get(change.path, "")
            if not isinstance(change, Edit):
                return self._report_without_diff(change)
            if path in landed:
                return await report_edit(self._workspace, path, landed[path], note)
            return EditReport(
                note or f"{self._workspace.label(path)} already has this text. Nothing changed."
            )

        return joined(await together(map(report, changes)))

    async def remove_comment(self) -> None:
        """For a run that changed only other files."""
        if self.comment and self.changed and self.comment.path not in self.changed:
            with contextlib.suppress(GhostlineError):  # The user has rewritten or moved it.
                await self._writer.write(self.comment.path, self.comment.before, self.comment.after)

    async def record(self, *changes: Change) -> None:
        """Journal what a command or a hook did on the disk."""
        await self._writer.record(*changes)
        if inline := self._inline_review:
            for change in changes:
                inline.pending.runs[change.path].setdefault(self.journal.run_id, True)
                if not await inline.pending.written(self.journal.session_id, change):
                    self.past_the_limit[change.path] = None

    async def save(self) -> list[Path]:
        """Save the buffers in which only the agent has unsaved changes. Returns all that remain unsaved."""
        await self._editor.flush()
        if self._settings.save == "agent" and self._editor.can_save:
            await self.save_all(await safe_to_save(self._workspace, self._settings, self._inline))
        return list(await self._workspace.overlays())

    async def save_all(self, paths: list[Path]) -> list[Path]:
        """Save these whoever changed them. Returns those that remain unsaved."""
        await save_buffers(self._workspace, paths, self.record)
        unsaved = await self._workspace.overlays()
        return [path for path in paths if path in unsaved]

    async def diff(self) -> str:
        """The run so far, without what others have changed."""
        changes = await net_changes(self._workspace, self.journal)
        return "".join(
            Patch(self._workspace.label(each.path), each.before, each.after).unified() for each in changes
        )

    @property
    def _inline_review(self) -> InlineReview | None:
        return self._inline if self._inline and self._inline.is_on(self._settings) else None

    async def _track(self, change: Change) -> None:
        if (inline := self._inline_review) and inline.pending.has_room(change.path, len(change.after or b"")):
            inline.pending.runs[change.path].setdefault(self.journal.run_id, True)
            await inline.pending.edited(self.journal.session_id, change)

    async def _take_comment_along(self, agreed: Agreed) -> None:
        if not (comment := self.comment) or comment.path in self.changed:
            return
        for at, edit in enumerate(agreed.changes):
            if isinstance(edit, Edit) and edit.path == comment.path:
                base, text = await self._writer.rebase(edit.path, edit.base, edit.text)
                tidied = await maybe_in_thread(len(text), merge, comment.before, text, comment.after)
                if not tidied.conflicts and tidied.text != text:
                    agreed.changes[at] = replace(edit, base=base, text=tidied.text)
                    rest = agreed.notes.get(edit.path, "")
                    agreed.notes[edit.path] = f" The `ghostline:` comment went with it.{rest}"

    def _report_without_diff(self, change: Rename | Delete | NewFolder) -> EditReport:
        name = self._workspace.label(change.path)
        if isinstance(change, Rename):
            target = change.target
            return EditReport(f"Renamed {name} to {self._workspace.label(target)}.", True, path=target)
        return EditReport(f"{'Deleted' if isinstance(change, Delete) else 'Created'} {name}.", True)


def _remember(seen: Seen, changes: Sequence[Planned], edits: dict[Path, Landed]) -> None:
    """The agent gets no notice of its own changes."""
    for path, landed in edits.items():
        found = landed.outcome.found
        made = found if found is not None and landed.outcome.misapplied else landed.after
        seen.wrote(path, landed.before, made)
        if found is not None:  # The report shows the difference. A notice would call it the user's.
            seen.shown(path, made, found)
    for change in changes:
        if isinstance(change, Rename | Delete):
            seen.moved(change.path, change.target if isinstance(change, Rename) else None)
