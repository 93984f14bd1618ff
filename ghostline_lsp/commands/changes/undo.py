"""Undo, redo and review a run."""

from typing import Any, ClassVar

from ghostline_lsp.changes.edits import RunEdits
from ghostline_lsp.changes.review import ReviewReport, review_run
from ghostline_lsp.changes.undo import reverse
from ghostline_lsp.changes.undo_report import UndoReport
from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Envelope, Notice
from ghostline_lsp.runtime import Project
from ghostline_lsp.store.journal import Journal, State, latest_journal
from ghostline_lsp.store.writer import is_written_elsewhere


class OnRun(Command):
    session_id: str | None = None
    run_id: str | None = None

    async def journal(self, project: Project, state: State, but: str = "") -> Journal | None:
        await project.recovery.run(project.settings)
        if self.run_id:
            return await latest_journal(project.database, state, run_ids=[self.run_id], but=but)
        database, workspace = project.database, project.workspace
        own = await latest_journal(
            database, state, session_id=self.session_id, run_ids=workspace.runs, but=but
        )
        if own or self.session_id:
            return own
        return await latest_journal(database, state, root=workspace.root, but=but)

    async def conclude(
        self, project: Project, journal: Journal | None, report: UndoReport | ReviewReport
    ) -> None:
        text = report.text
        if journal:
            workspace, settings = project.workspace, project.settings
            edits = RunEdits(
                workspace, project.user, settings, journal.session_id, journal.run_id, project.inline
            )
            names = map(workspace.label, await edits.save())
            if unsaved := [name for name in names if name in report.restored]:
                text += f"\nNot saved: {', '.join(unsaved)}."
        notice = Notice(text, "warning" if report.problems else "info")
        await project.transcripts.refresh()
        project.publish(Envelope(notice, self.session_id))


class Undo(OnRun):
    """Take back one run's changes to files, keeping whatever the user has typed since.

    Without `runId` it is the latest run with changes left, of the session, or else of this server, or else
    of the project. A run that is still going is stopped first. Returns `{runId, restored, removed, problems,
    text}`: the files that changed, those of them that it deleted, and what could not be taken back.
    """

    command_name = "undo"
    reverses: ClassVar[State] = "made"

    async def run(self, project: Project) -> Any:
        journal = await self.journal(project, self.reverses)
        for run in [run for run in project.runs if journal and run.id == journal.run_id]:
            await run.cancel()
        unnamed = None if self.run_id or self.session_id else journal
        if (
            unnamed
            and unnamed.session_id
            and await is_written_elsewhere(project.database, unnamed.session_id)
        ):
            raise GhostlineError("The last run's session is running in another window. Stop it there first.")
        report = (
            await reverse(project.workspace, journal, project.inline.pending)
            if journal
            else UndoReport(redo=self.reverses == "undo")
        )
        # What could not be taken back is kept for another try, and stands in the way of earlier runs.
        stuck = journal and journal == await self.journal(project, self.reverses)
        if stuck and (following := await self.journal(project, self.reverses, but=report.run_id or "")):
            report.problems.append(f"To leave that and go on: /{self.command_name} {following.run_id}")
        await self.conclude(project, journal, report)
        return {
            "runId": report.run_id,
            "restored": report.restored,
            "removed": report.removed,
            "problems": report.problems,
            "text": report.text,
        }


class Redo(Undo):
    """Take back an undo, by default the latest. Returns what `ghostline.undo` does."""

    command_name = "redo"
    reverses = "undo"


class ReviewRun(OnRun):
    """Go through what a run changed, file by file, keeping or reverting each hunk.

    The run is chosen as for `ghostline.undo`. Returns `{started}` at once, or with `wait`, at the end,
    `{kept, reverted, problems, text}`.
    """

    command_name = "review"
    wait: bool = False

    async def run(self, project: Project) -> Any:
        journal = await self.journal(project, "made")
        if self.wait:
            return await self._review(project, journal)
        project.lifetime.spawn(self._review(project, journal))
        return {"started": journal is not None}

    async def _review(self, project: Project, journal: Journal | None) -> dict[str, Any]:
        report = (
            await review_run(project.workspace, project.user, journal, project.inline)
            if journal
            else ReviewReport()
        )
        await self.conclude(project, journal, report)
        return {
            "kept": report.kept,
            "reverted": report.reverted,
            "problems": report.problems,
            "text": report.text,
        }


def _slash(name: str, description: str, kind: type[OnRun], **options: Any) -> Slash:
    async def run(typed: Typed) -> None:
        await kind(session_id=typed.session_id, run_id=typed.argument or None, **options).run(typed.project)

    return Slash(name, description, run)


COMMANDS: tuple[type[Command], ...] = (Undo, Redo, ReviewRun)
SLASHES = (
    _slash("undo", "Take back the last run's changes, keeping your own", Undo),
    _slash("redo", "Bring back what /undo took", Redo),
    _slash("review", "Keep or revert each hunk of the last run", ReviewRun, wait=True),
)
