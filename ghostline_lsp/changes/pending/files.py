"""What is pending in one file.

A text file keeps the text that the agent last left, and the hunks that lead from there back to the base.
Typing changes neither: where each hunk is now is worked out from the live text.
"""

import base64
import secrets
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ghostline_lsp.text.diff import Splice, splices
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.text.merge import Merged
from ghostline_lsp.text.revert import Reversal, Reverter, WasTyped, lines_of, revert_changes, text_of

HunkState = Literal["awake", "asleep", "lost"]
"""`asleep`: the text no longer holds it, as after an undo or a checkout. It wakes if the text returns.
`lost`: asleep because its buffer was closed unsaved, so the user is offered it back."""


@dataclass(frozen=True)
class PendingHunk:
    """A hunk where it is now. The fields are those of server/hunks/protocol.py."""

    id: str
    path: Path
    start: int = 0
    count: int = 0
    removed: str = ""
    typed: tuple[int, ...] = ()
    kind: Literal["text", "deleted", "binary", "moved"] = "text"


def new_hunk_id() -> str:
    return secrets.token_hex(4)


@dataclass
class AgentHunk:
    id: str
    change: Splice
    """Lines of the agent's text, and the base's lines in their place. With neither, it stands for a change
    that no line shows: that of the final newline, or the creation of an empty file."""
    state: HunkState = "awake"
    size: int = 0
    """How much of it the text held when it was last awake."""

    def is_held(self, reversal: Reversal) -> bool:
        # It takes all of it to wake a hunk, or typing one of its lines afresh would.
        return bool(reversal.edits) and (self.state == "awake" or reversal.size >= self.size)


Located = list[tuple[AgentHunk, Reversal]]


@dataclass
class PendingText:
    session_id: str
    """Of the last run that changed the file."""
    edited: list[str]
    hunks: list[AgentHunk]
    created: bool = False
    """The base is no file."""
    final_newline: bool | None = None
    """Whether the base ends with one, where the agent changed that."""
    unsaved: bool = False
    """At the last look, the buffer held hunks and differed from the disk."""
    changed_at: float = field(default_factory=time.time)

    @classmethod
    def between(
        cls, session_id: str, base: str | None, text: str, earlier: "PendingText | None"
    ) -> "PendingText":
        """A hunk that is the same as before keeps its id."""
        ids: dict[tuple[str, str], deque[str]] = defaultdict(deque)
        for hunk in earlier.hunks if earlier else ():
            ids[_content(earlier.edited if earlier else [], hunk.change)].append(hunk.id)
        edited, hunks = lines_of(text), []
        changes = splices(edited, lines_of(base or ""))
        differs = not text or text.endswith("\n") != (base or "").endswith("\n")
        final_newline = base.endswith("\n") if base and differs else None
        if (final_newline is not None or base is None) and not (changes and changes[-1].end == len(edited)):
            changes.append(Splice(len(edited), len(edited), ()))
        for change in changes:
            known = ids[_content(edited, change)]
            hunks.append(AgentHunk(known.popleft() if known else new_hunk_id(), change))
        return cls(session_id, edited, hunks, base is None, final_newline)

    def locate(self, live: str | None, was_typed: WasTyped) -> Located:
        """The hunks that the text holds, from the top down."""
        if live is None:
            return []
        reverter = Reverter(self.edited, lines := self._lines(live), was_typed)
        reversals = (
            (hunk, reverter.reversal(hunk.change) if _has_lines(hunk.change) else self._ending(live, lines))
            for hunk in self.hunks
        )
        return [(hunk, reversal) for hunk, reversal in reversals if hunk.is_held(reversal)]

    def _lines(self, live: str) -> list[str]:
        """Some editors show an emptied file as one blank line, or the reverse. That is no typing."""
        had_text = any(hunk.change.new for hunk in self.hunks)  # If not, the empty file is the base.
        is_blank = not self.edited or (self.edited == ["\n"] and had_text)
        return list(self.edited) if is_blank and same_text(live, "") else lines_of(live)

    def _ending(self, live: str, lines: list[str]) -> Reversal:
        """For the hunk with no lines. It is shown on the file's last."""
        if self.final_newline is None:
            is_held = self.created and same_text(live, "")
        else:
            is_held = bool(live) and live.endswith("\n") != self.final_newline
        return Reversal([Splice(max(len(lines) - 1, 0), len(lines), lines[-1:])] if is_held else [])

    def without(self, hunks: Iterable[AgentHunk], live: str, was_typed: WasTyped) -> Merged:
        """The conflicts are the lines that stay because the user rewrote part of them."""
        changes = [hunk.change for hunk in hunks]
        lines, stayed = revert_changes(self.edited, filter(_has_lines, changes), self._lines(live), was_typed)
        at_the_end = any(change.end == len(self.edited) for change in changes)
        return Merged(text_of(lines, live, self.final_newline if at_the_end else None), stayed)

    def base(self, live: str, was_typed: WasTyped) -> str | None:
        """The live text without any of the agent's hunks. None if it made the file and nobody typed there."""
        text = self.without((hunk for hunk, _ in self.locate(live, was_typed)), live, was_typed).text
        return None if self.created and not text.strip() else text

    def to_json(self) -> dict[str, Any]:
        hunks = [[hunk.id, hunk.change, hunk.state, hunk.size] for hunk in self.hunks]
        return {**vars(self), "hunks": hunks}


@dataclass
class PendingBytes:
    """A file that a command deleted, or a binary one that it changed. None stands for no file."""

    session_id: str
    before: bytes | None
    after: bytes | None
    mode: int | None
    id: str = field(default_factory=new_hunk_id)
    changed_at: float = field(default_factory=time.time)

    def to_json(self) -> dict[str, Any]:
        before, after = (
            None if data is None else base64.b64encode(data).decode() for data in (self.before, self.after)
        )
        return {**vars(self), "before": before, "after": after}


@dataclass
class PendingMove:
    """A folder or a file that a command moved whole. It is pending under its old name."""

    session_id: str
    target: Path
    id: str = field(default_factory=new_hunk_id)
    changed_at: float = field(default_factory=time.time)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "target": str(self.target)}


PendingFile = PendingText | PendingBytes | PendingMove


def from_json(body: dict[str, Any]) -> PendingFile:
    if "target" in body:
        body["target"] = Path(body["target"])
        return PendingMove(**body)
    if "hunks" in body:
        body["hunks"] = [
            AgentHunk(name, Splice(*change), state, size) for name, change, state, size in body["hunks"]
        ]
        return PendingText(**body)
    for side in ("before", "after"):
        body[side] = None if body[side] is None else base64.b64decode(body[side])
    return PendingBytes(**body)


def shown(path: Path, hunk: AgentHunk, reversal: Reversal) -> PendingHunk:
    start, end = reversal.edits[0].start, reversal.edits[-1].end
    own = {line for edit in reversal.edits for line in range(edit.start, edit.end)}
    typed = tuple(line for line in range(start, end) if line not in own)
    removed = "".join(line for edit in reversal.edits for line in edit.new)
    return PendingHunk(hunk.id, path, start, end - start, removed, typed)


def _has_lines(change: Splice) -> bool:
    return change.start < change.end or bool(change.new)


def _content(edited: list[str], change: Splice) -> tuple[str, str]:
    return "".join(change.new), "".join(edited[change.start : change.end])
