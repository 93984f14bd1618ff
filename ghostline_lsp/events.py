"""What the runtime tells its front ends. docs/protocol.md is generated from these types."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import PurePath
from typing import Any, ClassVar, Literal

from ghostline_lsp.messages import CallStatus, Mode, Usage
from ghostline_lsp.wording import counted

RunStatus = Literal["done", "cancelled", "failed", "limit"]
StepStatus = Literal["pending", "in_progress", "completed", "failed", "skipped"]


@dataclass(frozen=True)
class Event:
    type: ClassVar[str]

    @property
    def line(self) -> str:
        """The event as plain text, for a front end that has no better way to draw it."""
        return ""


@dataclass(frozen=True)
class SessionOpened(Event):
    """Clear the transcript and make this the current session. Its past follows, as events."""

    type = "session"
    title: str = ""


@dataclass(frozen=True)
class Prompt(Event):
    """Something that the user said: the start of a run, or steering during one."""

    type = "prompt"
    text: str
    mode: Mode = "agent"

    @property
    def line(self) -> str:
        return self.text


@dataclass(frozen=True)
class Text(Event):
    """The next piece of the answer, in Markdown."""

    type = "text"
    text: str


@dataclass(frozen=True)
class Thinking(Event):
    """The next piece of the model's reasoning."""

    type = "thinking"
    text: str


@dataclass(frozen=True)
class Retry(Event):
    """The reply failed and will be asked for again. Its text and thinking so far are void."""

    type = "retry"
    reason: str
    attempt: int
    seconds: float

    @property
    def line(self) -> str:
        return f"{self.reason} Trying again in {self.seconds:.0f} s (attempt {self.attempt})."


@dataclass(frozen=True)
class ToolStarted(Event):
    """The model called a tool."""

    type = "tool_call"
    call_id: str
    name: str
    title: str
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def line(self) -> str:
        return self.title


@dataclass(frozen=True)
class ToolOutput(Event):
    """The next piece of a command's output."""

    type = "tool_output"
    call_id: str
    text: str


@dataclass(frozen=True)
class ToolFinished(Event):
    """A call ended. `summary` is short, such as `+3 −1`; `path` is the file to open for it."""

    type = "tool_result"
    call_id: str
    name: str
    title: str
    status: CallStatus
    summary: str = ""
    path: PurePath | None = None
    line_number: int | None = None
    added: int = 0
    removed: int = 0
    diff: str = ""
    seconds: float = 0.0

    @property
    def line(self) -> str:
        says_it = self.status == "ok" or self.summary.startswith(self.status)
        outcome = self.summary if says_it else f"{self.status}: {self.summary}".rstrip(": ")
        return f"{self.title} ({outcome})" if outcome else self.title


@dataclass(frozen=True)
class Spent(Event):
    """A model call ended: what it used, and the totals of its run and session."""

    type = "usage"
    model: str
    reply: Usage
    run: Usage
    session: Usage
    round: int = 0
    seconds: float = 0.0

    @property
    def line(self) -> str:
        used = self.session
        if not (used.input_tokens or used.output_tokens):  # some services report none
            return ""
        cached = f" ({used.cached_tokens:,} cached)" if used.cached_tokens else ""
        cost = "" if used.cost is None else f" · ${used.cost:.4f}"
        return f"{used.input_tokens:,} in{cached} · {used.output_tokens:,} out{cost}"


@dataclass(frozen=True)
class Step:
    id: str
    title: str
    status: StepStatus = "pending"


@dataclass(frozen=True)
class Steps(Event):
    """The to-do list or the plan's progress, whole. It replaces the previous one."""

    type = "steps"
    steps: tuple[Step, ...]

    @property
    def line(self) -> str:
        marks = {"pending": " ", "in_progress": ">", "completed": "x", "failed": "!", "skipped": "-"}
        return "\n".join(f"[{marks[step.status]}] {step.title}" for step in self.steps)


@dataclass(frozen=True)
class Notice(Event):
    """Ghostline's own words to the user, as plain text."""

    type = "notice"
    text: str
    level: Literal["info", "warning", "error"] = "info"

    @property
    def line(self) -> str:
        return self.text


@dataclass(frozen=True)
class Activity(Event):
    """What is being waited for, such as a model that is loading. For a status line, not the transcript."""

    type = "activity"
    text: str


@dataclass(frozen=True)
class Done(Event):
    """The run ended. `text` is its last reply; `unsaved` are the changed files that are not yet on disk.

    `pending` are the changed files with hunks to keep or reject.
    """

    type = "done"
    status: RunStatus
    text: str = ""
    error: str | None = None
    changed: tuple[str, ...] = ()
    unsaved: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()

    @property
    def to_save(self) -> list[str]:
        """A file with pending hunks is unsaved on purpose."""
        return [name for name in self.unsaved if name not in self.pending]

    @property
    def line(self) -> str:
        ending = self.error or {"done": "Done.", "cancelled": "Stopped."}.get(self.status, self.status)
        if self.pending:
            ending += f" To keep or reject: hunks in {counted(len(self.pending), 'file')}."
        return f"{ending} Not yet saved: {', '.join(self.to_save)}." if self.to_save else ending


Emit = Callable[[Event], None]


@dataclass(frozen=True, slots=True)
class Envelope:
    """An event and where it happened. `parent` is the call under which a sub-agent's events belong."""

    event: Event
    session_id: str | None = None
    run_id: str | None = None
    parent: str | None = None

    def to_json(self) -> dict[str, Any]:
        place = {"sessionId": self.session_id, "runId": self.run_id, "parent": self.parent}
        return {"type": self.event.type, **place, **to_json(self.event), "line": self.event.line}


Publish = Callable[[Envelope], None]


def to_json(value: Any) -> Any:
    """A dataclass as it travels: camelCase keys, and paths as strings."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if is_dataclass(value):
        return {camel_case(part.name): to_json(getattr(value, part.name)) for part in fields(value)}
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value


@functools.lru_cache(512)
def camel_case(name: str) -> str:
    from pydantic.alias_generators import to_camel  # `initialize` is answered before pydantic is loaded

    return to_camel(name)
