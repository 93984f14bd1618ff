"""Ghostline's messages beyond LSP, for plugins. docs/protocol.md is generated from these types."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ghostline_lsp.messages import Mode
from ghostline_lsp.user import Hunk

EVENT = "ghostline/event"


@dataclass(frozen=True)
class QuestionParams:
    """Put a question to the user, and reply with the command `ghostline.answer`.

    An `approval` or a `pick` takes one of `choices`. An approval's first is `Reject`, which can carry a
    reason in `text`. A `text` question has the user edit `detail`, and takes the result in `text`.
    """

    method: ClassVar[str] = "ghostline/question"
    id: str
    kind: Literal["approval", "pick", "text"]
    title: str
    detail: str
    choices: tuple[str, ...]


@dataclass(frozen=True)
class ReviewParams:
    """Show a change to one file, and reply with `ghostline.answer`, listing the `accepted` hunks.

    The client never changes the buffer itself. With `applied`, the change is already made, and a hunk
    that is not accepted is reverted.
    """

    method: ClassVar[str] = "ghostline/review"
    id: str
    title: str
    uri: str
    before: str
    after: str
    hunks: tuple[Hunk, ...]
    diff: str
    applied: bool


@dataclass(frozen=True)
class ClosedParams:
    """A question or review was answered or withdrawn. Take it off the screen."""

    method: ClassVar[str] = "ghostline/closed"
    id: str


@dataclass(frozen=True)
class StatusParams:
    """What a status line shows. `text` is ready to draw; `running` and `pending` count runs and questions."""

    method: ClassVar[str] = "ghostline/status"
    text: str
    model: str | None
    mode: Mode
    approval: str
    running: int
    pending: int
