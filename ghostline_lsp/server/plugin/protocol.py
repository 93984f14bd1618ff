"""Ghostline's messages beyond LSP, for plugins. docs/protocol.md is generated from these types."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ghostline_lsp.items import Action
from ghostline_lsp.messages import Mode
from ghostline_lsp.server.predict.protocol import CompletionState
from ghostline_lsp.user import Hunk, OptionKind

EVENT = "ghostline/event"
TRANSCRIPT = "ghostline/transcript"


@dataclass(frozen=True)
class Option:
    id: str
    kind: OptionKind
    label: str
    key: str


@dataclass(frozen=True, kw_only=True)
class Asked:
    """What questions and reviews share."""

    options: tuple[Option, ...] = ()
    session_id: str | None = None
    run_id: str | None = None
    call_id: str | None = None
    owner: str = ""
    actions: tuple[Action, ...] = ()


@dataclass(frozen=True)
class QuestionParams(Asked):
    """Put a question to the user, and reply with the command `ghostline.answer`.

    An `approval` or a `pick` takes the id of one of its `options`; `choices` are their labels. A rejection
    can carry a reason in `text`. A `text` question has the user edit `detail`, and takes the result in
    `text`. `owner` is empty for the shown session; else it names the chat that asks, and `actions` can stop
    that run or show it. A `secret` text is a key: hide it as it is typed, and keep it in no history or log.
    """

    method: ClassVar[str] = "ghostline/question"
    id: str
    kind: Literal["approval", "pick", "text"]
    title: str
    detail: str
    choices: tuple[str, ...]
    secret: bool = False


@dataclass(frozen=True)
class ReviewParams(Asked):
    """Show a change to one file, and send each hunk's verdict with `ghostline.decide`.

    `ghostline.answer` with one of its `options` decides all that are left. The client never changes the
    buffer itself. With `applied`, the change is already made, and a hunk that is not accepted is reverted.
    The edits of one reply come one after the other, with titles that end as in "3 of 11". The options of
    kind `all` and `none` then decide the later ones too.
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
class HunkState:
    verdict: Literal["open", "accepted", "rejected"]
    reason: str
    line: int


@dataclass(frozen=True)
class DecidedParams:
    """A review's state after `ghostline.decide`, while hunks are still open. `next` is the one to go to.

    `before` and `after` read the same in every decided hunk, so that it drops out of a diff of the two.
    Each hunk's `line` is where it starts in this `after`, from 0.
    """

    method: ClassVar[str] = "ghostline/decided"
    id: str
    hunks: tuple[HunkState, ...]
    next: int
    before: str
    after: str


@dataclass(frozen=True)
class OwnerParams:
    """Another session is shown now, so a waiting question or review has another `owner` and `actions`."""

    method: ClassVar[str] = "ghostline/owner"
    id: str
    owner: str
    actions: tuple[Action, ...]


@dataclass(frozen=True)
class ClosedParams:
    """A question or review was answered or withdrawn. Take it off the screen."""

    method: ClassVar[str] = "ghostline/closed"
    id: str


@dataclass(frozen=True)
class StatusParams:
    """What a status line shows. `text` is ready to draw; `running`, `pending`, `hunks` and `jobs` count
    runs, questions, pending hunks and background jobs. Ask for inline completions only while `completion` is
    `on` or `down`; `completionProblem` then says why it is down. `approvalText` says what `approval` means
    now."""

    method: ClassVar[str] = "ghostline/status"
    text: str
    model: str | None
    mode: Mode
    approval: str
    running: int
    pending: int
    hunks: int = 0
    completion: CompletionState = "off"
    completion_problem: str = ""
    approval_text: str = ""
    jobs: int = 0
