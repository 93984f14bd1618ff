"""How the gate puts a question."""

import asyncio

from ghostline_lsp.settings import Settings
from ghostline_lsp.user import REJECT, Answer, Question, Review, User, Verdict


def visible(text: str, keep: str = "") -> str:
    """`text` with control and invisible characters spelt out, so that what is shown is what will run."""
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)


class TimedUser:
    """Answers an approval for the user once `approvalTimeout` has passed."""

    def __init__(self, user: User, settings: Settings) -> None:
        self._user = user
        self.settings = settings

    async def ask(self, question: Question) -> Answer:
        if question.kind != "approval":
            return await self._user.ask(question)
        try:
            return await asyncio.wait_for(self._user.ask(question), self.settings.approval_timeout)
        except TimeoutError:
            return Answer(question.choices[1] if self._allows else REJECT, self._reason)

    async def review(self, review: Review) -> Verdict | None:
        if review.applied:
            return await self._user.review(review)
        try:
            return await asyncio.wait_for(self._user.review(review), self.settings.approval_timeout)
        except TimeoutError:
            hunks = range(len(review.hunks))
            return Verdict(frozenset(hunks)) if self._allows else Verdict(reasons={0: self._reason})

    async def show(self, name: str, text: str) -> None:
        await self._user.show(name, text)

    @property
    def _allows(self) -> bool:
        return self.settings.approval_timeout_answer == "allow"

    @property
    def _reason(self) -> str:
        return f"no answer within {self.settings.approval_timeout:g} s"
