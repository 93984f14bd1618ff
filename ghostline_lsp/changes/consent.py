"""What the user is asked before a change is made."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.changes.planned import Delete, Edit, NewFolder, Planned, Rename
from ghostline_lsp.changes.reply import Batch, Reply, Step, current_reply
from ghostline_lsp.changes.writer import Writer
from ghostline_lsp.errors import Rejected
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.settings import Settings
from ghostline_lsp.text.patch import Patch, clipped
from ghostline_lsp.user import APPLY, REJECT, Answer, Question, Series, User, Verdict
from ghostline_lsp.workspace.buffer import LastEdit
from ghostline_lsp.workspace.workspace import Workspace


@dataclass
class Agreed:
    """A change as far as the user accepted it."""

    changes: list[Planned] = field(default_factory=list)
    notes: dict[Path, str] = field(default_factory=dict)
    """What to tell the model about the rest, by file."""


class Consent:
    """One for each run."""

    def __init__(
        self,
        workspace: Workspace,
        user: User,
        settings: Settings,
        writer: Writer,
        inline: InlineReview | None,
    ) -> None:
        self._workspace, self._user, self._settings = workspace, user, settings
        self._writer, self._inline = writer, inline
        self._turn = asyncio.Lock()
        self._apply_the_rest = False
        self._vouched_for: set[Path] = set()

    async def ask(self, changes: Sequence[Planned]) -> Agreed:
        """Raises `Rejected` if nothing is accepted, or if any change that has no diff is rejected."""
        if self._inline and any(each.review and self._lands_pending(each) for each in changes):
            await self._inline.is_agreed(self._settings, self._user)
        if not any(map(self._must_ask, changes)):
            return Agreed(list(changes))
        reply, agreed = current_reply.get() or Reply(), Agreed()
        rejected: list[Rejected] = []
        async with self._turn:  # A sub-agent's turn may come after the rest has been accepted.
            steps = [await self.step(change) for change in changes]
            for at, (change, step) in enumerate(zip(changes, steps, strict=True)):
                own = list(filter(None, steps[at + 1 :]))
                if step is None or not self._must_ask(change):
                    agreed.changes.append(change)
                elif isinstance(change, Edit) and step.patch:
                    try:
                        await self._review(change, step, await reply.batch_of(step, own, changes), agreed)
                    except Rejected as error:
                        rejected.append(error)
                        agreed.notes[change.path] = str(error)
                else:
                    question = Question(step.subject, (REJECT, APPLY))
                    if not (answer := await reply.confirm(self._user, question, own, changes)).approved:
                        told = f"The user rejected this. {answer.text or 'Do not repeat it.'}"
                        raise Rejected.by_user(told, answer.text)
                    agreed.changes.append(change)
        if not agreed.changes:
            raise Rejected("\n".join(map(str, rejected)), rejected[0].shown)
        return agreed

    async def step(self, change: Planned) -> Step | None:
        """What the user would be asked about it, if anything."""
        if not self._must_ask(change):
            return None
        name = self._workspace.label(change.path)
        match change:
            case Rename():
                return Step(f"Rename {name} to {self._workspace.label(change.target)}?")
            case Delete():
                return Step(f"Delete {name}?")
            case NewFolder():
                return Step(f"Create the folder {name}?")
        patch = await maybe_in_thread(len(change.text), Patch, name, change.base, change.text)
        if patch.splices:
            return Step(name, patch, always=change.review == "always")
        return Step(f"Create the empty file {name}?") if change.base is None else None

    async def clear_doubt(self, path: Path) -> None:
        """An edit made for text that the buffer does not hold would hit the wrong lines."""
        if not (buffer := self._workspace.editor.buffer(path)) or buffer.last_edit is not LastEdit.DOUBTFUL:
            return
        if path not in self._vouched_for:
            name = self._workspace.label(path)
            title = f"The editor has not confirmed the last edit of {name}. If it is there, apply the next?"
            if not (await self._user.ask(Question(title, (REJECT, APPLY)))).approved:
                buffer.disbelieve()
                raise Rejected(
                    f"Not applied: your last edit of {name} may have been declined. Read it again."
                )
            self._vouched_for.add(path)
        buffer.believe()

    def _must_ask(self, change: Planned) -> bool:
        if not change.review or self._lands_pending(change):
            return False
        return change.review == "always" or isinstance(change, Delete) or not self._apply_the_rest

    def _lands_pending(self, change: Planned) -> bool:
        """Whether the user reviews this change in the file, after it has landed."""
        if not (self._inline and self._may_be_pending(change)):
            return False
        return self._inline.pending.has_room(change.path, len(change.text) if isinstance(change, Edit) else 0)

    def _may_be_pending(self, change: Planned) -> bool:
        if change.review == "always" or isinstance(change, Rename | Delete):
            return False
        return bool(self._inline and self._inline.is_on(self._settings))

    async def _review(self, edit: Edit, step: Step, batch: Batch, agreed: Agreed) -> None:
        before, after = await self._writer.rebase(edit.path, edit.base, edit.text)
        patch = await maybe_in_thread(len(after), Patch, step.subject, before, after)
        hunks = range(len(patch.splices))
        if not hunks or (batch.answer and batch.answer.approved):
            verdict = Verdict(frozenset(hunks))
        elif batch.answer:
            verdict = Verdict(reasons={0: batch.answer.text} if batch.answer.text else {})
        else:
            title = f"{'Create' if before is None else 'Edit'} {step.subject} {_counts([patch])}"
            if series := _series(batch, step, patch):
                title = f"{title}, {series.number} of {series.total}"
            if self._may_be_pending(edit) and not self._lands_pending(edit):
                title = f"{title} (past the limit for pending hunks)"
            review = replace(patch.review(title, edit.path), series=series)
            verdict = await self._user.review(review) or Verdict()
        reasons = " ".join(dict.fromkeys(verdict.reasons.values()))
        self._apply_the_rest |= verdict.rest
        if verdict.others is not None:
            batch.answer = Answer(APPLY) if verdict.others else Answer(REJECT, reasons)
        rejected = [index for index in hunks if index not in verdict.accepted]
        if rejected and len(rejected) == len(hunks):
            told = f"The user rejected the change to {step.subject}. {reasons or 'Do not repeat it.'}"
            raise Rejected.by_user(told, reasons)
        agreed.changes.append(replace(edit, base=before, text=patch.only(verdict.accepted)))
        agreed.notes[edit.path] = "".join(
            f"\nThe user rejected this hunk, so it was not applied. {verdict.reasons.get(index, '')}\n"
            + clipped(patch.hunk(index), 1_000)
            for index in rejected
        )


def _series(batch: Batch, step: Step, patch: Patch) -> Series | None:
    if len(batch.steps) == 1:
        return None
    at = batch.steps.index(step)
    left = batch.steps[at:]
    patches = [patch, *(each.patch for each in left[1:] if each.patch)]
    names = list(dict.fromkeys(each.subject for each in left))
    files = names[0] if len(names) == 1 else f"{len(names)} files"
    title = f"Make {len(left)} edits in {files} {_counts(patches)}"
    return Series(at + 1, len(batch.steps), title, "" if at else "".join(each.unified() for each in patches))


def _counts(patches: Sequence[Patch]) -> str:
    return f"(+{sum(each.added for each in patches)} −{sum(each.removed for each in patches)})"
