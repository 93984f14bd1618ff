"""The one edit path: review, merge onto the live text, apply, confirm, journal, and tell the model."""

import asyncio
import contextlib
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.changes.doubts import describe_doubt
from ghostline_lsp.changes.history import net_changes
from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.changes.problems import added_diagnostics, added_syntax_error
from ghostline_lsp.changes.writer import Landed, Writer
from ghostline_lsp.errors import GhostlineError, Rejected
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.journal import Change, Journal
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.text.merge import merge
from ghostline_lsp.text.patch import Patch, clipped
from ghostline_lsp.user import APPLY, REJECT, Question, Reviewing, User, Verdict
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.buffer import LastEdit
from ghostline_lsp.workspace.editor import Diagnostic
from ghostline_lsp.workspace.seen import Seen
from ghostline_lsp.workspace.workspace import Workspace

MAX_DIFF_CHARS = 100_000


@dataclass(frozen=True)
class EditReport:
    text: str
    """For the model."""
    landed: bool = False
    added: int = 0
    removed: int = 0
    diff: str = ""
    line: int = 0
    """The first that changed, from 0."""
    warning: str = ""
    """For the user."""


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
        self._user = user
        self._settings = settings
        self._journal = Journal(workspace.database, session_id, run_id)
        self._inline = inline
        self._writer = Writer(workspace, self._journal, self._track)
        self._reviewing = asyncio.Lock()
        self._apply_the_rest = False
        self._vouched_for: set[Path] = set()
        self.comment: CommentRemoval | None = None
        """It goes with the first edit of its file, in the same undo step."""

    @property
    def changed(self) -> list[Path]:
        return self._writer.changed

    @property
    def journal(self) -> Journal:
        return self._journal

    async def write(
        self, path: Path, base: str | None, text: str, *, review: Reviewing, seen: Seen | None = None
    ) -> EditReport:
        """Make the change from `base` to `text`, whatever has been typed since. A `base` of None creates."""
        name = self._workspace.label(path)
        await self._clear_doubt(path, name)
        before, after = await self._writer.rebase(path, base, text)
        if before == after:
            return EditReport(f"{name} already has this text. Nothing changed.")
        rejections = ""
        if seen and base is not None:
            seen.notice(path, base)
        if review and not await self._lands_pending(path, len(after), review):
            base, text, rejections = await self._review(path, base, text, review)
        if self.comment and self.comment.path == path and path not in self.changed:
            base, text = await self._writer.rebase(path, base, text)
            tidied = await maybe_in_thread(len(text), merge, self.comment.before, text, self.comment.after)
            if not tidied.conflicts and tidied.text != text:
                text, rejections = tidied.text, f" The `ghostline:` comment went with it.{rejections}"
        known = self._editor.diagnostics(path)
        landed = await self._writer.write(path, base, text)
        if seen:
            found = landed.outcome.found
            made = found if found is not None and landed.outcome.misapplied else landed.after
            seen.wrote(path, landed.before, made)
            if found is not None:  # The report shows the difference. A notice would call it the user's.
                seen.shown(path, made, found)
        return await self._report(path, landed, rejections, known)

    async def remove_comment(self) -> None:
        """For a run that changed only other files."""
        if self.comment and self.changed and self.comment.path not in self.changed:
            with contextlib.suppress(GhostlineError):  # The user has rewritten or moved it.
                await self._writer.write(self.comment.path, self.comment.before, self.comment.after)

    async def make_folder(self, path: Path, *, review: Reviewing) -> None:
        if not await self._lands_pending(path, 0, review):
            await self._confirm(f"Create the folder {self._workspace.label(path)}?", review)
        await self._writer.make_folder(path)

    async def rename(self, old: Path, new: Path, *, review: Reviewing) -> None:
        name, new_name = self._workspace.label(old), self._workspace.label(new)
        if await self._workspace.exists(new):
            raise GhostlineError(f"{new_name} exists already, and is never overwritten.")
        if new.is_relative_to(old):
            raise GhostlineError(f"{name} cannot be moved into itself.")
        await self._check_movable(old)
        await self._confirm(f"Rename {name} to {new_name}?", review)
        await self._check_movable(old)
        if disk.present(old):
            await self._writer.rename(old, new)
        else:
            await self._writer.write(new, None, (await self._workspace.read(old)).text)
            await self._writer.delete(old)

    async def delete(self, path: Path, *, review: Reviewing) -> None:
        name = self._workspace.label(path)
        await self._check_movable(path)
        if disk.has_entries(path):
            raise GhostlineError(f"{name} is a folder that is not empty. Delete its files first.")
        if review:
            await self._approve(Question(f"Delete {name}?", (REJECT, APPLY)))
            await self._check_movable(path)
        await self._writer.delete(path)

    async def record(self, *changes: Change) -> None:
        """Journal what a command or a hook did on the disk."""
        await self._writer.record(*changes)
        if inline := self._inline_review:
            for change in changes:
                await inline.pending.written(self._journal.session_id, change)

    async def save(self) -> list[Path]:
        """Save the buffers in which only the agent has unsaved changes. Returns all that remain unsaved."""
        await self._editor.flush()
        if self._settings.save == "agent" and self._editor.can_save:
            if self._inline:
                await self._inline.pending.poll()
            buffers = filter(None, map(self._editor.buffer, await self._workspace.overlays()))
            await self.save_all(
                [each.path for each in buffers if each.is_safe_to_save and not self._awaits_review(each.path)]
            )
        return list(await self._workspace.overlays())

    async def save_all(self, paths: list[Path]) -> list[Path]:
        """Save these whoever changed them. Returns those that remain unsaved."""
        buffers = [each for each in map(self._editor.buffer, paths) if each and not each.lossy]
        texts = [(buffer, buffer.text, buffer.disk) for buffer in buffers]
        await self._editor.save([buffer.path for buffer in buffers])
        for buffer, text, was in texts:
            if text is not None and buffer.disk not in (None, was) and not same_text(buffer.disk, text):
                await self.record(Change.of_text(buffer.path, text, buffer.disk))  # A save hook's work.
        unsaved = await self._workspace.overlays()
        return [path for path in paths if path in unsaved]

    async def diff(self) -> str:
        """The run so far, without what others have changed."""
        changes = await net_changes(self._workspace, self._journal)
        return "".join(
            Patch(self._workspace.label(each.path), each.before, each.after).unified() for each in changes
        )

    @property
    def _inline_review(self) -> InlineReview | None:
        return self._inline if self._inline and self._inline.is_on(self._settings) else None

    async def _lands_pending(self, path: Path, size: int, review: Reviewing) -> bool:
        """Whether the user reviews this change in the file, after it has landed."""
        if (
            review == "always"
            or not (inline := self._inline_review)
            or not inline.pending.has_room(path, size)
        ):
            return False
        return await inline.is_agreed(self._settings, self._user)

    async def _track(self, change: Change) -> None:
        if (inline := self._inline_review) and inline.pending.has_room(change.path, len(change.after or b"")):
            await inline.pending.edited(self._journal.session_id, change)

    def _awaits_review(self, path: Path) -> bool:
        """Under `write`, what the user has not kept stays off the disk."""
        return bool(self._settings.approval != "auto" and self._inline and self._inline.pending.hunks(path))

    async def _review(
        self, path: Path, base: str | None, text: str, review: Reviewing
    ) -> tuple[str | None, str, str]:
        """The change as far as it was accepted, and what to tell the model about the rest."""
        name = self._workspace.label(path)
        async with self._reviewing:  # A sub-agent's turn may come after the rest has been accepted.
            if not self._must_ask(review):
                return base, text, ""
            before, after = await self._writer.rebase(path, base, text)
            patch = await maybe_in_thread(len(after), Patch, name, before, after)
            title = f"{'Create' if before is None else 'Edit'} {name} (+{patch.added} −{patch.removed})"
            if not patch.splices:
                await self._confirm(f"Create the empty file {name}?", before is None and review)
                return before, after, ""
            verdict = await self._user.review(patch.review(title, path)) or Verdict()
            self._apply_the_rest |= verdict.rest
        rejected = [index for index in range(len(patch.splices)) if index not in verdict.accepted]
        if len(rejected) == len(patch.splices):
            reasons = " ".join(dict.fromkeys(verdict.reasons.values()))
            told = f"The user rejected the change to {name}. {reasons or 'Do not repeat it.'}"
            raise Rejected.by_user(told, reasons)
        notes = (
            f"\nThe user rejected this hunk, so it was not applied. {verdict.reasons.get(index, '')}\n"
            + clipped(patch.hunk(index), 1_000)
            for index in rejected
        )
        return before, patch.only(verdict.accepted), "".join(notes)

    async def _report(
        self, path: Path, landed: Landed, rejections: str, known: list[Diagnostic]
    ) -> EditReport:
        name = self._workspace.label(path)
        patch = await maybe_in_thread(len(landed.after), Patch, name, landed.before, landed.after)
        text = f"{'Created' if landed.before is None else 'Edited'} {name} (+{patch.added} −{patch.removed})."
        doubt, warning = await maybe_in_thread(len(landed.after), describe_doubt, name, landed)
        text = doubt or text
        await self._editor.recheck(path, self._settings.diagnostics_wait)
        text += rejections + await added_syntax_error(path, landed.before, landed.after)
        text += added_diagnostics(known, self._editor.diagnostics(path))
        line = patch.splices[0].start if patch.splices else 0
        diff = clipped(patch.unified(), MAX_DIFF_CHARS)
        return EditReport(text, True, patch.added, patch.removed, diff, line, warning)

    async def _clear_doubt(self, path: Path, name: str) -> None:
        """An edit made for text that the buffer does not hold would hit the wrong lines."""
        if not (buffer := self._editor.buffer(path)) or buffer.last_edit is not LastEdit.DOUBTFUL:
            return
        if path not in self._vouched_for:
            title = f"The editor has not confirmed the last edit of {name}. If it is there, apply the next?"
            if not (await self._user.ask(Question(title, (REJECT, APPLY)))).approved:
                buffer.disbelieve()
                raise Rejected(
                    f"Not applied: your last edit of {name} may have been declined. Read it again."
                )
            self._vouched_for.add(path)
        buffer.believe()

    async def _check_movable(self, path: Path) -> None:
        name = self._workspace.label(path)
        await self._editor.flush()
        if not await self._workspace.exists(path):
            raise GhostlineError(f"{name} does not exist.")
        if any(root.is_relative_to(path) for root in self._workspace.roots):
            raise GhostlineError(f"{name} holds the workspace itself, so it stays.")
        for buffer in filter(None, map(self._editor.buffer, self._editor.open_paths())):
            if buffer.path.is_relative_to(path) and buffer.has_typing:
                raise GhostlineError(
                    f"{self._workspace.label(buffer.path)} has the user's unsaved text, so it stays where it "
                    "is. Ask the user to save it first."
                )
        if not self._editor.can_move(path):
            raise GhostlineError(
                f"{name} is open, and this editor cannot rename or delete for us. Ask the user to save and "
                "close it first."
            )

    def _must_ask(self, review: Reviewing) -> bool:
        return review == "always" or (review and not self._apply_the_rest)

    async def _confirm(self, title: str, review: Reviewing) -> None:
        if self._must_ask(review):
            await self._approve(Question(title, (REJECT, APPLY)))

    async def _approve(self, question: Question) -> None:
        if not (answer := await self._user.ask(question)).approved:
            raise Rejected.by_user(
                f"The user rejected this. {answer.text or 'Do not repeat it.'}", answer.text
            )
