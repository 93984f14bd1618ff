"""The messages about pending hunks. docs/protocol.md is generated from these types."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ghostline_lsp.changes.pending import files

BEHIND = -1


@dataclass(frozen=True)
class PendingHunk:
    """`count` lines of the buffer from line `start` (from 0) replace the text `removed`.

    `typed` lists the lines among them that are the user's. The other kinds than `text` stand for a whole
    file that a command changed, or for the old name of what it moved.
    """

    id: str
    uri: str
    start: int
    count: int
    removed: str
    typed: tuple[int, ...]
    kind: Literal["text", "deleted", "binary", "moved"]

    @classmethod
    def of(cls, hunk: files.PendingHunk, uri: str) -> "PendingHunk":
        return cls(hunk.id, uri, hunk.start, hunk.count, hunk.removed, hunk.typed, hunk.kind)


@dataclass(frozen=True)
class HunksParams:
    """All the pending hunks of a file, open or not. It follows each change of a file that has any.

    Draw them only if `version` is null or the buffer's own; otherwise another message follows.
    """

    method: ClassVar[str] = "ghostline/hunks"
    uri: str
    version: int | None
    hunks: tuple[PendingHunk, ...]


@dataclass(frozen=True)
class AutosaveParams:
    """A notification from the client: whether the editor saves buffers by itself."""

    method: ClassVar[str] = "ghostline/autosave"
    enabled: bool
