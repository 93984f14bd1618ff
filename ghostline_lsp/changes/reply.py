"""Puts the changes of one reply to the user together, although its calls run one by one.

The first call that must ask looks ahead at what the later ones would ask. An answer for all of them is kept
here, and each finds it when its turn comes.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from ghostline_lsp.changes.planned import Planned
from ghostline_lsp.text.patch import Patch
from ghostline_lsp.user import APPLY, REJECT, Answer, Option, Question, User, current_call

ONE_BY_ONE = Option("each", "One by one")
MAX_TITLE_CHARS = 300


@dataclass(frozen=True)
class Step:
    """One thing to ask: a diff, or else a question."""

    subject: str
    """The diff's file, or the question."""
    patch: Patch | None = field(default=None, compare=False)
    always: bool = False
    """A diff that a rule asks for. Accepting ordinary diffs does not cover it."""
    call_id: str | None = field(default_factory=current_call.get)

    def goes_with(self, other: "Step") -> bool:
        return (self.patch is None, self.always) == (other.patch is None, other.always)


@dataclass
class Batch:
    steps: list[Step]
    answer: Answer | None = None
    """For all the steps that are left, once the user has given one."""


LookAhead = Callable[[Sequence[Planned]], Awaitable[list[Step]]]
"""What the calls after the current one would ask, once its changes are made."""


class Reply:
    def __init__(self, look_ahead: LookAhead | None = None) -> None:
        self._look_ahead = look_ahead
        self._batches: list[Batch] = []

    async def batch_of(self, step: Step, own: Sequence[Step] = (), changes: Sequence[Planned] = ()) -> Batch:
        """`own` are the steps that follow `step` in the current call, which makes `changes`."""
        if batch := self._find(step):
            return batch
        later = await self._look_ahead(changes) if self._look_ahead else []
        others = [each for each in (*own, *later) if each.goes_with(step) and not self._find(each)]
        self._batches.append(batch := Batch(list(dict.fromkeys([step, *others]))))
        return batch

    async def confirm(
        self, user: User, question: Question, own: Sequence[Step] = (), changes: Sequence[Planned] = ()
    ) -> Answer:
        """Ask whether to make a change that has no diff to show, unless that is settled."""
        batch = await self.batch_of(Step(question.title), own, changes)
        if batch.answer is None and len(batch.steps) > 1:
            batch.answer = await user.ask(_about_all(batch.steps))
        if batch.answer is None or batch.answer.choice == ONE_BY_ONE:
            return await user.ask(question)
        return batch.answer

    def _find(self, step: Step) -> Batch | None:
        return next((batch for batch in self._batches if step in batch.steps), None)


current_reply: ContextVar[Reply | None] = ContextVar("current_reply", default=None)
"""The reply whose calls this task is running."""


def _about_all(steps: Sequence[Step]) -> Question:
    names = [step.subject.removesuffix("?") for step in steps]
    title, detail = f"Make these {len(names)} changes? {'; '.join(names)}", ""
    if len(title) > MAX_TITLE_CHARS:
        title, detail = f"{title[:MAX_TITLE_CHARS]} …", "\n".join(names)
    return Question(title, (REJECT, APPLY, ONE_BY_ONE), detail)
