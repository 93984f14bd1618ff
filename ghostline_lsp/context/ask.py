"""A user's request, with where they were when they made it."""

from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.changes.edits import CommentRemoval
from ghostline_lsp.messages import Attachment, Mode, Strategy, ToolCall
from ghostline_lsp.permissions.intent import UsersLine
from ghostline_lsp.workspace.editor import Diagnostic


@dataclass(frozen=True)
class Selection:
    """Lines count from 0, and include the last. Empty `text` is just a cursor."""

    first_line: int
    last_line: int
    text: str = ""


@dataclass(frozen=True)
class Ask:
    prompt: str
    path: Path | None = None
    selection: Selection | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    """Those that the user pointed at."""
    attachments: tuple[Attachment, ...] = ()
    mode: Mode | None = None
    strategy: Strategy | None = None
    comment: CommentRemoval | None = None
    """The `ghostline: …` comment that this came from. It goes away with the edit."""
    call: ToolCall | None = None
    """A tool to run in place of asking the model."""
    approved: UsersLine | None = None
    """The command line of that call, if the user gave it."""
    ticket: int | None = None
    """Its place among the store's waiting prompts."""
    relayed: bool = False
    """It is a sub-agent's copy of the user's words."""
