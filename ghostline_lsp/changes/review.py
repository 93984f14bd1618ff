"""Going through a finished run, file by file, to keep or revert each hunk."""

from dataclasses import dataclass, field

from ghostline_lsp.changes.history import NetChange, net_changes
from ghostline_lsp.changes.pending.feedback import MAX_DIFF_CHARS
from ghostline_lsp.changes.pending.files import PendingHunk
from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.changes.writer import Writer
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.store.journal import Journal
from ghostline_lsp.text.patch import Patch, clipped
from ghostline_lsp.user import Hunk, User
from ghostline_lsp.workspace.workspace import Workspace


@dataclass
class ReviewReport:
    kept: int = 0
    reverted: int = 0
    restored: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        if not (self.kept or self.reverted or self.problems):
            return "No changes were reviewed."
        return "\n".join([f"Hunks kept: {self.kept}. Reverted: {self.reverted}.", *self.problems])


async def review_run(
    workspace: Workspace, user: User, journal: Journal, inline: InlineReview
) -> ReviewReport:
    """What is reverted is journaled to the run, so a later undo takes back just the rest."""
    await workspace.editor.flush()
    report, writer = ReviewReport(), Writer(workspace, journal)
    changes = await net_changes(workspace, journal)
    for number, change in enumerate(changes, 1):
        name = workspace.label(change.path)
        patch = Patch(name, change.before, change.after)
        if not patch.splices:
            continue
        title = (
            f"Keep the change to {name}? (+{patch.added} −{patch.removed}, file {number} of {len(changes)})"
        )
        review, pending = patch.review(title, change.path, applied=True), await inline.hunks(change.path)
        if (verdict := await user.review(review)) is None:
            break
        kept = verdict.accepted.intersection(range(len(patch.splices)))
        report.kept += len(kept)
        await _keep_pending(inline, pending, [review.hunks[index] for index in kept])
        try:
            if len(kept) < len(patch.splices):
                await _revert(workspace, writer, change, patch.only(kept) if kept else change.before)
                report.reverted += len(patch.splices) - len(kept)
                report.restored.append(name)
                for index in sorted(set(range(len(patch.splices))) - kept):
                    diff = f"{name}\n{clipped(patch.hunk(index), MAX_DIFF_CHARS)}"
                    inline.feedback.rejected(journal.session_id, diff, verdict.reasons.get(index, ""))
        except GhostlineError as error:
            report.problems.append(str(error))
        if verdict.rest:
            break
    return report


async def _keep_pending(inline: InlineReview, pending: list[PendingHunk], kept: list[Hunk]) -> None:
    """What the user has kept here need not be kept again in the file."""
    ids = {
        each.id
        for each in pending
        if any(
            hunk.new_start <= each.start and each.start + each.count <= hunk.new_start + hunk.new_count
            for hunk in kept
        )
    }
    async with inline.decisions.turn:
        if still_pending := [each for each in await inline.hunks() if each.id in ids]:
            await inline.decisions.keep(still_pending)


async def _revert(workspace: Workspace, writer: Writer, change: NetChange, text: str | None) -> None:
    if text is None and (await workspace.read(change.path)).text == change.after:
        await writer.delete(change.path)
    else:
        await writer.write(change.path, change.after, text or "")
