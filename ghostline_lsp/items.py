"""A session as the user sees it. docs/protocol.md is generated from these types."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from ghostline_lsp import events
from ghostline_lsp.events import RunStatus, Step
from ghostline_lsp.messages import CallStatus, Mode

Level = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Action:
    """A button. Pressing it executes `command` with `argument`."""

    kind: Literal["review", "undo", "redo", "continue", "retry", "stop", "show", "answer", "setup"]
    label: str
    command: str
    argument: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Item:
    kind: ClassVar[str]

    id: str = ""
    parent: str | None = None
    """The call item under which a sub-agent's work belongs."""
    run_id: str | None = None
    actions: tuple[Action, ...] = ()

    @property
    def line(self) -> str:
        """The item as plain text, for a front end that has no better way to draw it."""
        return ""

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **events.to_json(self), "line": self.line}


@dataclass(frozen=True)
class PromptItem(Item):
    """Something that the user said: the start of a run, or steering during one."""

    kind = "prompt"
    text: str
    mode: Mode = "agent"

    @property
    def line(self) -> str:
        return self.text


@dataclass(frozen=True)
class TextItem(Item):
    """An answer, in Markdown. It grows by `append`, so its `line` is empty."""

    kind = "text"
    text: str


@dataclass(frozen=True)
class ThinkingItem(Item):
    """The model's reasoning. It grows by `append`, so its `line` is empty."""

    kind = "thinking"
    text: str


@dataclass(frozen=True)
class CallItem(Item):
    """A tool call. Draw `title`, then `added` and `removed` unless both are 0, then `summary`.

    `text` is the end of a command's output, free of terminal codes and carriage returns; it grows by
    `append`. `diff` begins at its first `@@`. `path` is the file to open. `undone` marks an edit whose run
    was taken back.
    """

    kind = "call"
    call_id: str
    name: str
    title: str
    status: Literal["running", CallStatus] = "running"
    summary: str = ""
    text: str = ""
    path: str | None = None
    line_number: int | None = None
    added: int = 0
    removed: int = 0
    diff: str = ""
    seconds: float = 0.0
    undone: bool = False

    @property
    def outcome(self) -> str:
        counts = f"+{self.added} −{self.removed}" if self.added or self.removed else ""
        return f"{counts} {self.summary}".strip()

    @property
    def line(self) -> str:
        failed = self.status not in ("ok", "running") and not self.outcome.startswith(self.status)
        outcome = f"{self.status}: {self.outcome}" if failed else self.outcome
        outcome = ", ".join(filter(None, [outcome, "undone" * self.undone]))
        return f"{self.title} ({outcome})" if outcome else self.title


@dataclass(frozen=True)
class QuestionItem(Item):
    """Stands for the question or review `questionId` while it waits, whichever session it belongs to.

    `owner` and `callId` are as in `ghostline/question`. A review has its `diff`, and a question its `detail`.
    """

    kind = "question"
    question_id: str
    title: str
    owner: str = ""
    detail: str = ""
    diff: str = ""
    call_id: str | None = None

    @property
    def line(self) -> str:
        return f"{self.owner}: {self.title}" if self.owner else self.title


@dataclass(frozen=True)
class NoticeItem(Item):
    """Ghostline's own words to the user, as plain text."""

    kind = "notice"
    text: str
    level: Level = "info"

    @property
    def line(self) -> str:
        return self.text


@dataclass(frozen=True)
class StepsItem(Item):
    """The to-do list or the plan's progress."""

    kind = "steps"
    steps: tuple[Step, ...]

    @property
    def line(self) -> str:
        return events.Steps(self.steps).line


@dataclass(frozen=True)
class SummaryItem(Item):
    """The end of a run. Draw `text` at its `level`, the `changed` files, and the actions.

    `text` is empty when all went well. `interrupted` means that the server stopped in the middle. `alert`
    is what to tell a user who cannot see the chat, if anything.
    """

    kind = "summary"
    status: Literal[RunStatus, "interrupted"]
    text: str = ""
    level: Level = "info"
    alert: str = ""
    changed: tuple[str, ...] = ()
    undone: bool = False

    @property
    def line(self) -> str:
        return " ".join(filter(None, [self.text or "Done.", "Its changes were undone." * self.undone]))


def is_plain_end(item: Item) -> bool:
    return isinstance(item, SummaryItem) and not (item.text or item.undone)


@dataclass(frozen=True)
class Change:
    op: ClassVar[str]

    def to_json(self) -> dict[str, Any]:
        return {"op": self.op, **events.to_json(self)}


@dataclass(frozen=True)
class Reset(Change):
    """Show this session in place of whatever was shown. Parents come before their children.

    With no `sessionId` the chat is empty, and the next prompt starts a session. A `state` follows.
    """

    op = "reset"
    session_id: str | None = None
    items: list[Item] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {"op": self.op, "sessionId": self.session_id, "items": [each.to_json() for each in self.items]}


@dataclass(frozen=True)
class Add(Change):
    """Draw an item last among those of its `parent`."""

    op = "add"
    item: Item

    def to_json(self) -> dict[str, Any]:
        return {"op": self.op, "item": self.item.to_json()}


@dataclass(frozen=True)
class Append(Change):
    """Add to the end of an item's `text`."""

    op = "append"
    id: str
    text: str


@dataclass(frozen=True)
class Replace(Change):
    """Draw the item that has this one's `id` anew, where it is. Its children stay."""

    op = "replace"
    item: Item

    def to_json(self) -> dict[str, Any]:
        return {"op": self.op, "item": self.item.to_json()}


@dataclass(frozen=True)
class Remove(Change):
    """Take an item away. It has no children."""

    op = "remove"
    id: str


@dataclass(frozen=True)
class State(Change):
    """What stands around the transcript: the session's title, what it has used, and whether to offer Stop."""

    op = "state"
    title: str = ""
    usage: str = ""
    running: bool = False


@dataclass(frozen=True)
class Draft(Change):
    """Put `text` into the chat's input, ahead of anything that is typed there."""

    op = "draft"
    text: str


@dataclass(frozen=True)
class Leave(Change):
    """Close the chat. The session stays."""

    op = "leave"
