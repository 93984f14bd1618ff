"""Keeping and rejecting hunks, and taking such a decision back."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from ghostline_lsp.changes.pending.feedback import MAX_DIFF_CHARS, Feedback, Remark, check_length
from ghostline_lsp.changes.pending.files import PendingBytes, PendingHunk, PendingMove, PendingText
from ghostline_lsp.changes.pending.tracker import PendingChanges, holds
from ghostline_lsp.changes.writer import Conflicted, Writer
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.journal import Change
from ghostline_lsp.text.diff import spliced
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.text.merge import Merged
from ghostline_lsp.text.patch import Patch, clipped
from ghostline_lsp.wording import counted
from ghostline_lsp.workspace.paths import moved
from ghostline_lsp.workspace.workspace import Workspace

ATTEMPTS = 5
REMEMBERED_DECISIONS = 100

Inverse = Callable[[], Awaitable[None]]


@dataclass
class Outcome:
    text: str = ""
    paths: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass(eq=False)
class _Decision:
    inverses: dict[Path, Inverse] = field(default_factory=dict)
    remark: Remark | None = None
    rejected: set[str] = field(default_factory=set)
    """The ids of the hunks that it put to sleep."""


class Decisions:
    def __init__(self, workspace: Workspace, pending: PendingChanges, feedback: Feedback) -> None:
        self._workspace, self._pending, self._feedback = workspace, pending, feedback
        self._writer = Writer(workspace, None)
        self._made: deque[_Decision] = deque(maxlen=REMEMBERED_DECISIONS)
        self.turn = asyncio.Lock()
        """Held from choosing hunks until the decision has landed, so that two cannot choose the same."""
        pending.listeners.append(self._withdraw_undone)

    @property
    def any_made(self) -> bool:
        return bool(self._made)

    async def keep(self, hunks: Sequence[PendingHunk]) -> Outcome:
        decision = _Decision()
        async with self._pending.lock:
            for path, ids in _by_file(hunks).items():
                runs = self._pending.mark_kept(path)
                match file := self._pending.files.get(path):
                    case PendingText():
                        kept = replace(file, hunks=[deepcopy(each) for each in file.hunks if each.id in ids])
                        rest = [each for each in file.hunks if each.id not in ids]
                        decision.inverses[path] = partial(self._unkeep, path, kept, runs)
                        await self._pending.replace(path, replace(file, hunks=rest, created=False))
                    case PendingBytes() | PendingMove():
                        decision.inverses[path] = partial(self._track_again, path, file)
                        await self._pending.replace(path, None)
        self._made.append(decision)
        return Outcome(f"Kept {counted(len(hunks), 'hunk')}.", list(decision.inverses))

    async def reject(self, hunks: Sequence[PendingHunk], reason: str = "") -> Outcome:
        check_length(reason)
        decision, outcome, diffs, session_id = _Decision(), Outcome(), "", None
        rejected: set[str] = set()
        # Moves go last, and the latest first, so that each file is still where it was listed.
        moved_at = {path: move.changed_at for path, move in self._pending.moves.items()}
        chosen = _by_file(hunks)
        for listed in sorted(chosen, key=lambda path: (path in moved_at, -moved_at.get(path, 0))):
            ids = chosen[listed]
            path = next((old for old, move in self._pending.moves.items() if move.id in ids), listed)
            name = self._workspace.label(path)
            try:
                match file := self._pending.files.get(path):
                    case PendingText():
                        live, text, result = await self._revert(path, ids)
                        decision.inverses[path] = partial(self._redo, file.session_id, path, text, live)
                        diffs += clipped(Patch(name, text, live).unified(context=1), MAX_DIFF_CHARS)
                        outcome.problems += [
                            f"{name}:{each.line + 1} stays, since you rewrote part of it."
                            for each in result.conflicts
                        ]
                    case PendingBytes():
                        await self._swap(path, file.after, file.before, file.mode)
                        decision.inverses[path] = partial(
                            self._swap, path, file.before, file.after, file.mode
                        )
                        diffs += f"What a command did to {name}.\n"
                    case PendingMove():
                        await self._move(file.session_id, file.target, path)
                        decision.inverses[path] = partial(self._move, file.session_id, path, file.target)
                        outcome.paths = [moved(each, file.target, path) for each in outcome.paths]
                        diffs += f"Moving {name} to {self._workspace.label(file.target)}.\n"
                    case None:
                        continue
            except GhostlineError as error:
                outcome.problems.append(f"{name} was left as it is. {error}")
            else:
                rejected, session_id = rejected | ids, file.session_id
                outcome.paths.append(path)
        if decision.inverses:
            decision.remark = self._feedback.rejected(session_id, diffs, reason)
            self._made.append(decision)
        await self._pending.refresh(decision.inverses)
        decision.rejected = rejected - {hunk.id for hunk in self._pending.hunks()}
        text = f"Rejected {counted(len(rejected), 'hunk')}."
        return replace(outcome, text=text)

    async def take_back(self) -> Outcome:
        if not self._made:
            raise GhostlineError("There is no decision to take back.")
        decision, outcome = self._made.pop(), Outcome("Took the last decision back.")
        for path, inverse in reversed(decision.inverses.items()):
            await self._try(path, inverse, outcome)
        if decision.remark and not self._feedback.withdraw(decision.remark):
            names = ", ".join(map(self._workspace.label, outcome.paths))
            self._feedback.add(decision.remark.session_id, f"The user took back their rejection in {names}.")
        await self._pending.refresh(decision.inverses)
        return outcome

    async def recover(self) -> Outcome:
        """Make again the hunks that were lost with an unsaved buffer. They are pending once more."""
        outcome = Outcome()
        for path, file in self._pending.lost.items():
            base = "".join(spliced(file.edited, (each.change for each in file.hunks if each.state == "lost")))
            is_gone = file.created and not await self._workspace.exists(path)
            redo = partial(self._redo, file.session_id, path, None if is_gone else base, "".join(file.edited))
            await self._try(path, redo, outcome)
        names = ", ".join(map(self._workspace.label, outcome.paths))
        return replace(
            outcome, text=f"Brought back the changes to {names}." if names else "Nothing was brought back."
        )

    async def discard_lost(self) -> None:
        async with self._pending.lock:
            for path, file in self._pending.lost.items():
                rest = [hunk for hunk in file.hunks if hunk.state != "lost"]
                await self._pending.replace(path, replace(file, hunks=rest))

    def _withdraw_undone(self, path: Path) -> None:
        """The editor's own undo of a reject wakes its hunks. The model must not hear that they are gone."""
        rejections = [each for each in self._made if each.rejected and path in each.inverses]
        awake = {hunk.id for hunk in self._pending.hunks()} if rejections else set()
        for decision in rejections:
            if decision.remark and decision.rejected <= awake:
                self._made.remove(decision)
                self._feedback.withdraw(decision.remark)

    async def _try(self, path: Path, work: Inverse, outcome: Outcome) -> None:
        try:
            await work()
        except Conflicted:
            outcome.problems.append(
                f"{self._workspace.label(path)} has changed too much, and was left as it is."
            )
        except GhostlineError as error:
            outcome.problems.append(f"{self._workspace.label(path)} was left as it is. {error}")
        else:
            outcome.paths.append(path)

    async def _revert(self, path: Path, ids: set[str]) -> tuple[str, str | None, Merged]:
        """The text before and after. The hunks then sleep, so that the editor's own undo wakes them."""
        for _ in range(ATTEMPTS):
            if not isinstance(file := self._pending.files.get(path), PendingText):
                break
            live, was_typed = (await self._workspace.read(path)).text, self._workspace.was_typed(path)
            hunks = [hunk for hunk in file.hunks if hunk.id in ids]
            result = await maybe_in_thread(len(live), file.without, hunks, live, was_typed)
            with suppress(Conflicted):  # The user typed in the hunk meanwhile.
                landed = await self._writer.write(path, live, result.text)
                if file.created and await self._remove_if_empty(path):
                    return landed.before or "", None, result
                return landed.before or "", landed.after, result
        raise GhostlineError("It kept changing. Try again.")

    async def _remove_if_empty(self, path: Path) -> bool:
        """Emptied first by an edit, which cannot overwrite typing as a deletion could."""
        await self._workspace.editor.flush()
        buffer = self._workspace.editor.buffer(path)
        if (buffer and buffer.untitled) or not same_text(await self._pending.live(path) or "", ""):
            return False
        if await self._workspace.exists(path):
            await self._writer.delete(path)
        else:
            await self._workspace.editor.delete(path)  # only its empty buffer is left
        return True

    async def _redo(self, session_id: str, path: Path, base: str | None, text: str) -> None:
        await Writer(self._workspace, None, partial(self._pending.edited, session_id)).write(path, base, text)

    async def _swap(self, path: Path, now: bytes | None, wanted: bytes | None, mode: int | None) -> None:
        buffer = self._workspace.editor.buffer(path)
        if (buffer and buffer.has_typing) or not await asyncio.to_thread(holds, path, now):
            raise GhostlineError("It has been changed since.")
        if wanted is None:
            await self._writer.delete(path)
        else:
            await self._writer.restore(Change("bytes", path, now, wanted, mode=mode))

    async def _move(self, session_id: str, old: Path, new: Path) -> None:
        await Writer(self._workspace, None, partial(self._pending.written, session_id)).move_back(old, new)

    async def _unkeep(self, path: Path, kept: PendingText, runs: dict[str, bool]) -> None:
        async with self._pending.lock:
            self._pending.runs[path] |= runs
            live, was_typed = (await self._workspace.read(path)).text, self._workspace.was_typed(path)
            file = self._pending.files.get(path)
            later = file if isinstance(file, PendingText) else None
            base = kept.base((later.base(live, was_typed) or "") if later else live, was_typed)
            await self._pending.replace(path, PendingText.between(kept.session_id, base, live, later or kept))

    async def _track_again(self, path: Path, file: PendingBytes | PendingMove) -> None:
        async with self._pending.lock:
            await self._pending.replace(path, self._pending.files.get(path, file))


def _by_file(hunks: Sequence[PendingHunk]) -> dict[Path, set[str]]:
    return {path: {hunk.id for hunk in group} for path, group in groupby(hunks, lambda hunk: hunk.path)}
