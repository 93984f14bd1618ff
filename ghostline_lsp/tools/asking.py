"""`ask_user`: the model puts a choice to the user."""

from pydantic import Field

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import Answer, Option, Question
from ghostline_lsp.wording import one_line

MAX_QUESTION_CHARS = 1_000
MAX_CHOICES = 8
MAX_CHOICE_CHARS = 200
NO_ANSWER = "Nobody answered. Decide yourself, go on, and say in your reply what you assumed."


class AskUser(Tool):
    """Ask the user for a decision that is theirs and that you cannot look up. They can also answer freely."""

    tool_name = "ask_user"
    effect = "read"

    question: str = Field(min_length=1)
    choices: list[str] = Field(default_factory=list)

    def intent(self) -> Intent:
        too_long = len(self.question) > MAX_QUESTION_CHARS or any(
            len(choice) > MAX_CHOICE_CHARS for choice in self.choices
        )
        if too_long or len(self.choices) > MAX_CHOICES:
            raise GhostlineError(
                f"Ask in {MAX_QUESTION_CHARS:,} characters at most, with up to {MAX_CHOICES} choices of "
                f"{MAX_CHOICE_CHARS}. Put the background in your message."
            )
        return Intent(f"Ask: {_plain(self.question)}", internal=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        answer = await self._ask(scope)
        said = answer.choice.label if answer.choice else (answer.text or "").strip()
        if not said:
            return Result(NO_ANSWER, "no answer")
        return Result(f"The user answered: {said}", one_line(said, 80))

    async def _ask(self, scope: Scope) -> Answer:
        title, labels = _plain(self.question), dict.fromkeys(filter(None, map(_plain, self.choices)))
        if not labels:
            return await scope.user.ask(Question(title, (), kind="text", from_model=True))
        in_own_words = Option("edit", "Something else…", len(labels))
        options = (*Question.pick(title, labels).options, in_own_words)
        answer = await scope.user.ask(Question(title, options, kind="pick", from_model=True))
        if answer.choice == in_own_words:
            return await scope.user.ask(Question(title, (), kind="text"))
        return answer


def _plain(text: str) -> str:
    """On one line, since some editors show no more."""
    return visible(" ".join(text.split()))
