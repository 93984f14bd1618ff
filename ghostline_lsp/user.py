"""The person at the keyboard, as the runtime reaches them through any front end."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

T = TypeVar("T")

OptionKind = Literal[
    "allow",
    "reject",
    "session",
    "always",
    "commands",
    "save",
    "edit",
    "keep",
    "rest",
    "all",
    "none",
    "each",
    "pick",
]
KEYS: dict[OptionKind, str] = {
    "allow": "a",
    "reject": "r",
    "session": "S",
    "always": "P",
    "commands": "C",
    "save": "W",
    "edit": "E",
    "keep": "K",
    "rest": "T",
    "all": "Y",
    "none": "X",
    "each": "O",
    "pick": "",
}

TOO_SOON = "A question has only just come up. Read it, and send your answer again."

Reviewing = bool | Literal["always"]
"""Whether a change is put to the user. `always` holds even after they have accepted the rest of the run."""

current_call: ContextVar[str | None] = ContextVar("current_call", default=None)
"""The tool call that this task is running, so that a question from deep inside it can name it."""


@dataclass(frozen=True)
class Option:
    kind: OptionKind
    label: str
    index: int = 0
    """Its place in a `pick`. An approval has at most one option of each kind."""

    @property
    def id(self) -> str:
        return str(self.index) if self.kind == "pick" else self.kind

    @property
    def key(self) -> str:
        return KEYS[self.kind]


REJECT = Option("reject", "Reject")
APPLY = Option("allow", "Apply")
ALLOW = Option("allow", "Allow")


@dataclass(frozen=True)
class Owner:
    """Who asks. With no run, it is a command that the user has just given."""

    session_id: str | None = None
    run_id: str | None = None
    call_id: str | None = None


@dataclass(frozen=True)
class Question:
    title: str
    """One line that is enough to decide on: some editors show nothing else."""
    options: tuple[Option, ...] = (REJECT, ALLOW)
    """An approval's first two reject and allow, since the first release's plugins count on that."""
    detail: str = ""
    """Plain text to show in full, such as a script that will run."""
    kind: Literal["approval", "pick", "text"] = "approval"
    """An approval's rejection can carry a reason. `text` has the user edit `detail`."""
    owner: Owner = Owner()
    from_model: bool = False
    """The user does not expect it, so it must not take their keys. What they type in the chat answers it."""
    secret: bool = False
    """The answer to this `text` question is a key: it is hidden as it is typed, and kept in no history."""

    @classmethod
    def pick(cls, title: str, labels: Iterable[str]) -> "Question":
        """The answer's option has the `index` of its label."""
        return cls(title, tuple(Option("pick", label, at) for at, label in enumerate(labels)), kind="pick")

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(option.label for option in self.options)

    def option(self, kind: OptionKind) -> Option | None:
        return next((option for option in self.options if option.kind == kind), None)


@dataclass(frozen=True)
class Answer:
    choice: Option | None = None
    """None when the question was dismissed, and for `text` questions."""
    text: str | None = None
    """The reason for a rejection, or the answer to a `text` question."""

    @property
    def approved(self) -> bool:
        return self.choice is not None and self.choice.kind != "reject"


def yes_or_no(typed: str) -> bool | None:
    """Whether a chat's input answers the approval that waits, and how. None for any other words."""
    return {"y": True, "yes": True, "n": False, "no": False}.get(typed.strip().lower())


@dataclass(frozen=True)
class Hunk:
    """Whole lines that change. Lines count from 0."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int
    diff: str
    """This hunk alone, in unified form from its `@@` line on."""


@dataclass(frozen=True)
class Series:
    """Where a review stands among those of one reply."""

    number: int
    """From 1."""
    total: int
    title: str
    """Of this review and the later ones together."""
    diff: str
    """Of the whole reply, in its first review."""

    @property
    def left(self) -> int:
        """This one included."""
        return self.total - self.number + 1


@dataclass(frozen=True)
class Review:
    """A change to one file, hunk by hunk. Rejecting a hunk that is already `applied` reverts it."""

    title: str
    path: Path
    before: str
    after: str
    hunks: tuple[Hunk, ...]
    diff: str
    """All the hunks, as a unified diff."""
    applied: bool = False
    owner: Owner = Owner()
    series: Series | None = None


@dataclass(frozen=True)
class Verdict:
    accepted: frozenset[int] = frozenset()
    """Indexes into the review's hunks."""
    reasons: Mapping[int, str] = field(default_factory=dict)
    rest: bool = False
    """Accept the rest of the run unasked."""
    others: bool | None = None
    """Whether the later reviews of the series are accepted too. None has them shown."""


class User(Protocol):
    """Cancelling any of these waits withdraws the question."""

    async def ask(self, question: Question) -> Answer: ...

    async def review(self, review: Review) -> Verdict | None:
        """None when dismissed: nothing is applied, and nothing is reverted."""

    async def show(self, name: str, text: str) -> None:
        """Put a document in front of the user. `name` has the suffix of its language."""


class RunUser:
    """The user as one run reaches them: its questions bear its name, and come one at a time."""

    def __init__(self, user: User, session_id: str | None, run_id: str | None) -> None:
        self._user, self._owner = user, Owner(session_id, run_id)
        self._turn = asyncio.Lock()
        self._typed: asyncio.Future[str] | None = None

    def reject(self, reason: str) -> None:
        """Reject the approval or the proposed change that waits, or answer the model's question."""
        if self._typed and not self._typed.done():
            self._typed.set_result(reason)

    async def ask(self, question: Question) -> Answer:
        question = replace(question, owner=replace(self._owner, call_id=current_call.get()))
        async with self._turn:
            if question.kind != "approval" and not question.from_model:
                return await self._user.ask(question)
            answer = await self._unless_typed(self._user.ask(question))
            return Answer(question.option("reject"), answer) if isinstance(answer, str) else answer

    async def review(self, review: Review) -> Verdict | None:
        review = replace(review, owner=replace(self._owner, call_id=current_call.get()))
        async with self._turn:
            if review.applied:
                return await self._user.review(review)
            verdict = await self._unless_typed(self._user.review(review))
            return Verdict(reasons={0: verdict}, others=False) if isinstance(verdict, str) else verdict

    async def show(self, name: str, text: str) -> None:
        await self._user.show(name, text)

    async def _unless_typed(self, asking: Awaitable[T]) -> T | str:
        self._typed = typed = asyncio.Future[str]()
        answer = asyncio.ensure_future(asking)
        try:
            either: list[asyncio.Future[Any]] = [answer, typed]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            return answer.result() if answer.done() else typed.result()
        finally:
            self._typed = None
            if answer.cancel():
                await asyncio.wait([answer])  # it leaves the screen before the next one comes
