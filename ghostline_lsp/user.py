"""The person at the keyboard, as the runtime reaches them through any front end."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

REJECT = "Reject"
APPLY = "Apply"
ALLOW = "Allow"

OptionKind = Literal["allow", "reject", "session", "always", "save", "edit", "keep", "rest", "pick"]

Reviewing = bool | Literal["always"]
"""Whether a change is put to the user. `always` holds even after they have accepted the rest of the run."""


@dataclass(frozen=True)
class Question:
    title: str
    """One line that is enough to decide on: some editors show nothing else."""
    choices: tuple[str, ...] = (REJECT, ALLOW)
    detail: str = ""
    """Plain text to show in full, such as a script that will run."""
    kind: Literal["approval", "pick", "text"] = "approval"
    """An approval's first choice is `Reject`, which can carry a reason. `text` has the user edit `detail`."""


@dataclass(frozen=True)
class Answer:
    choice: str | None = None
    """None when the question was dismissed, and for `text` questions."""
    text: str | None = None
    """The reason for a rejection, or the answer to a `text` question."""

    @property
    def approved(self) -> bool:
        return self.choice not in (None, REJECT)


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


@dataclass(frozen=True)
class Verdict:
    accepted: frozenset[int] = frozenset()
    """Indexes into the review's hunks."""
    reasons: Mapping[int, str] = field(default_factory=dict)
    rest: bool = False
    """Accept the rest of the run unasked."""


class User(Protocol):
    """Cancelling any of these waits withdraws the question."""

    async def ask(self, question: Question) -> Answer: ...

    async def review(self, review: Review) -> Verdict | None:
        """None when dismissed: nothing is applied, and nothing is reverted."""

    async def show(self, name: str, text: str) -> None:
        """Put a document in front of the user. `name` has the suffix of its language."""


class OneAtATime:
    """Queues the questions of tools and sub-agents that run side by side."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._turn = asyncio.Lock()

    async def ask(self, question: Question) -> Answer:
        async with self._turn:
            return await self._user.ask(question)

    async def review(self, review: Review) -> Verdict | None:
        async with self._turn:
            return await self._user.review(review)

    async def show(self, name: str, text: str) -> None:
        await self._user.show(name, text)
