"""The two forms of a command: for programs, with typed arguments, and for people, typed after a slash."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done, Envelope, Notice
from ghostline_lsp.runtime import Project
from ghostline_lsp.user import Question

T = TypeVar("T")


class Named(BaseModel):
    """`ghostline.NAME` over LSP. The docstring, which says what it returns, goes into docs/protocol.md."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        coerce_numbers_to_str=True,
        defer_build=True,
        extra="forbid",
        validate_by_name=True,
    )

    command_name: ClassVar[str]


class Command(Named):
    @abstractmethod
    async def run(self, project: Project) -> Any:
        """Returns JSON."""


@dataclass(frozen=True)
class Typed:
    """A slash command as the user typed it."""

    project: Project
    argument: str
    session_id: str | None
    ask: Ask

    def say(self, text: str, level: Literal["info", "warning", "error"] = "info") -> None:
        self.project.publish(Envelope(Notice(text, level), self.session_id))

    async def pick(self, title: str, choices: list[str]) -> str | None:
        """The argument if there is one, else the user's choice."""
        if self.argument:
            return self.argument
        return await self.choose(title, [(choice, choice) for choice in choices])

    async def choose(self, title: str, entries: Sequence[tuple[str, T]]) -> T | None:
        """The value whose label the user picks."""
        answer = await self.project.user.ask(Question.pick(title, (label for label, _ in entries)))
        return entries[answer.choice.index][1] if answer.choice else None

    async def request(self, title: str, draft: str = "") -> str:
        """Text from the user, or nothing if they dismiss the question."""
        return (await self.project.user.ask(Question(title, (), draft, "text"))).text or ""

    async def set(self, **values: Any) -> None:
        """Pick settings for this chat."""
        if self.session_id:
            await self.project.picks.switch_to(self.session_id)
        await self.project.picks.make(values, "chat")

    def current_session(self) -> str:
        if self.session_id is None:
            raise GhostlineError("There is no session yet. Ask something, or resume one with /sessions.")
        return self.session_id


@dataclass(frozen=True)
class Slash:
    """`/NAME` in any chat. It draws with events and questions alone, so every front end has it."""

    name: str
    description: str
    run: Callable[[Typed], Awaitable[Done | None]]
    """One that starts a run returns its end."""


def run_result(session_id: str | None, run_id: str | None, done: Done | None) -> dict[str, Any]:
    """What a command that starts a run returns. `done` is its end, if that was waited for."""
    ending = {"status": done.status, "text": done.text, "error": done.error} if done else {}
    return {"sessionId": session_id, "runId": run_id} | ending
