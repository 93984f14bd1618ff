"""Review in the file: when it applies, and what the user can do to the hunks."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ghostline_lsp.changes.pending.decisions import Decisions, Outcome
from ghostline_lsp.changes.pending.feedback import Feedback, check_length
from ghostline_lsp.changes.pending.files import PendingHunk
from ghostline_lsp.changes.pending.tracker import PendingChanges
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.grants import Grant, add_grant, load_grants
from ghostline_lsp.text.lines import split_lines
from ghostline_lsp.user import Question, User
from ghostline_lsp.workspace.workspace import Workspace

Display = Literal["none", "hints", "plugin"]
"""How the front end can show hunks."""

WITH_AUTOSAVE = Grant("review in the file, with auto-save")
AUTOSAVE_QUESTION = (
    "Auto-save is on, so the agent's edits would be saved before you review them. "
    "Allow that in this project? If you reject this, each edit waits for your approval."
)
QUOTED_CHARS = 300


@dataclass(frozen=True)
class Choice:
    """Which hunks a command means. With nothing set, all."""

    path: Path | None = None
    ids: Collection[str] | None = None
    line: int | None = None


class InlineReview:
    def __init__(self, workspace: Workspace, is_running: Callable[[str], bool]) -> None:
        self.pending = PendingChanges(workspace)
        self.feedback = Feedback(is_running)
        self.decisions = Decisions(workspace, self.pending, self.feedback)
        self.display: Display = "none"
        self.autosave = False
        self._workspace = workspace
        self._declined = False
        self._asking = asyncio.Lock()

    def is_on(self, settings: Settings) -> bool:
        if self.display == "none" or settings.approval == "all":
            return False
        if self._declined and self.autosave and settings.approval == "write":
            return False
        return settings.review == "inline" if settings.review else self.display == "plugin"

    async def is_agreed(self, settings: Settings, user: User) -> bool:
        """Whether an edit may land unreviewed. With auto-save that is the user's to say, once a project."""
        async with self._asking:
            database, root = self._workspace.database, self._workspace.root
            if (
                self.is_on(settings)
                and self.autosave
                and WITH_AUTOSAVE not in await load_grants(database, root)
            ):
                if (await user.ask(Question(AUTOSAVE_QUESTION))).approved:
                    await add_grant(database, root, WITH_AUTOSAVE)
                else:
                    self._declined = True
            return self.is_on(settings)

    def holds_back(self, settings: Settings, path: Path) -> bool:
        """Under `write`, what is not kept stays unsaved."""
        return settings.approval != "auto" and bool(self.pending.hunks(path))

    async def hunks(self, path: Path | None = None) -> list[PendingHunk]:
        """As they are now, with the typing that the editor was holding back."""
        await self._workspace.editor.flush()
        await self.pending.poll()
        return self.pending.hunks(path)

    async def following(self, path: Path | None, line: int, *, backward: bool) -> PendingHunk | None:
        """The next hunk from a cursor, across files and round the end."""
        hunks = [hunk for hunk in await self.hunks() if hunk.kind == "text"]
        if path is None or not hunks:
            return hunks[-1 if backward else 0] if hunks else None
        last_line = await self._last_line(path)
        places = [(hunk.path, min(hunk.start, last_line) if hunk.path == path else 0) for hunk in hunks]
        if backward:
            return hunks[sum(place < (path, line) for place in places) - 1]
        return hunks[sum(place <= (path, line) for place in places) % len(hunks)]

    async def keep(self, settings: Settings, choice: Choice) -> Outcome:
        async with self.decisions.turn:
            hunks = await self._chosen(choice)
            return await self._save(settings, await self.decisions.keep(hunks)) if hunks else _nothing()

    async def reject(self, settings: Settings, choice: Choice, reason: str = "") -> Outcome:
        async with self.decisions.turn:
            hunks = await self._chosen(choice)
            return (
                await self._save(settings, await self.decisions.reject(hunks, reason))
                if hunks
                else _nothing()
            )

    async def take_back(self, settings: Settings) -> Outcome:
        async with self.decisions.turn:
            await self._workspace.editor.flush()
            return await self._save(settings, await self.decisions.take_back())

    async def comment(self, session_id: str | None, path: Path, line: int, text: str) -> Outcome:
        """The caller has checked that the model may read the file."""
        check_length(text)
        if not text.strip():
            raise GhostlineError("The comment is empty. Say what the agent should know of this line.")
        await self._workspace.editor.flush()
        quoted = "".join(split_lines((await self._workspace.read(path)).text)[line : line + 1]).strip()
        place = f"{self._workspace.label(path)}:{line + 1}"
        self.feedback.add(
            session_id, f"The user comments on {place}\n> {quoted[:QUOTED_CHARS]}\n{text.strip()}"
        )
        return Outcome(f"The agent gets your comment on {place} at its next step, or with your next prompt.")

    async def _chosen(self, choice: Choice) -> list[PendingHunk]:
        hunks = await self.hunks(choice.path)
        if choice.ids is not None:
            if not {hunk.id for hunk in hunks}.issuperset(choice.ids):
                raise GhostlineError("That hunk has changed, or is no longer pending. Look at it again.")
            return [hunk for hunk in hunks if hunk.id in choice.ids]
        if choice.line is None:
            return hunks
        if choice.path is None:
            raise GhostlineError("A line needs its file. Give `uri` too.")
        if hunk := hunk_at(hunks, choice.line):
            return [hunk]
        raise GhostlineError("There is no pending hunk at the cursor. Go to the next one first.")

    async def _last_line(self, path: Path) -> int:
        return max(len(split_lines(await self.pending.live(path) or "")) - 1, 0)

    async def _save(self, settings: Settings, outcome: Outcome) -> Outcome:
        """Save each buffer that the decision left with no typing and nothing to hold back."""
        editor = self._workspace.editor
        buffers = filter(None, map(editor.buffer, outcome.paths))
        settled = [
            each.path
            for each in buffers
            if each.unsaved and each.is_safe_to_save and not self.holds_back(settings, each.path)
        ]
        if settings.save == "agent":
            await editor.save(settled)
        return outcome


def hunk_at(hunks: list[PendingHunk], line: int) -> PendingHunk | None:
    """Of one file's hunks. A deletion has no line of its own, so the lines on both sides of it count."""
    inside = (hunk for hunk in hunks if hunk.start <= line < hunk.start + max(hunk.count, 1))
    above_a_deletion = (hunk for hunk in hunks if not hunk.count and hunk.start == line + 1)
    return next(inside, None) or next(above_a_deletion, None)


def _nothing() -> Outcome:
    return Outcome("No hunk is pending.")
