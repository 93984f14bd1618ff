"""The messages about suggestions. docs/protocol.md is generated from these types."""

from dataclasses import dataclass
from typing import ClassVar, Literal

CompletionState = Literal["off", "on", "paused", "down"]


@dataclass(frozen=True)
class NextEditParams:
    """Suggests that `lines` replace `count` lines of the buffer from line `start` (from 0).

    It is sent to a plugin that announces `suggestions`, and holds only for this `version`. The client makes
    the change itself if the user takes it, and sends `ghostline.nextEdit.dismiss` if they turn it down.
    """

    method: ClassVar[str] = "ghostline/nextEdit"
    uri: str
    version: int
    start: int
    count: int
    lines: tuple[str, ...]
