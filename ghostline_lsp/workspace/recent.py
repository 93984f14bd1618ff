"""The user's latest edits, as whole lines. Keystrokes that touch each other add up to one edit."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ghostline_lsp.text.diff import Splice, line_changes, spliced
from ghostline_lsp.text.lines import terminated, with_lf
from ghostline_lsp.workspace.buffer import Buffer
from ghostline_lsp.workspace.origins import SentEdit

KEEP_SECONDS = 600
MAX_EDITS = 100
MAX_FORMER_LINES = 500
"""Both are for each file."""


@dataclass(frozen=True)
class Edit:
    """The lines `new`, from line `start` of the file as it is now, have replaced the lines `old`."""

    path: Path
    start: int
    old: tuple[str, ...]
    new: tuple[str, ...]
    moment: float

    @property
    def end(self) -> int:
        return self.start + len(self.new)

    @property
    def only_blanks(self) -> bool:
        return "".join("".join(self.old).split()) == "".join("".join(self.new).split())


@dataclass
class _File:
    buffer: Buffer
    text: str
    edits: list[Edit] = field(default_factory=list)
    """From the top down."""
    former_lines: dict[str, float] = field(default_factory=dict)
    """Lines that the user has changed or deleted, stripped, with when. An undone edit shows only here."""


class RecentEdits:
    def __init__(self, buffer_of: Callable[[Path], Buffer | None]) -> None:
        self.listeners: list[Callable[[Path], None]] = []
        """Called when the user has changed a file."""
        self._buffer_of = buffer_of
        self._files: dict[Path, _File] = {}
        self._sent: dict[Path, SentEdit] = {}

    def expect(self, path: Path, before: str, after: str) -> None:
        """Ghostline is about to make this change, so it is not the user's when the editor reports it."""
        self._sent[path] = SentEdit(_plain(before), _plain(after))

    def observe(self, path: Path) -> None:
        """The file's buffer has been opened, changed, saved or closed."""
        buffer, file = self._buffer_of(path), self._files.get(path)
        if buffer is None:
            self._close(path)
        elif not buffer.lossy:
            if file is None or file.buffer is not buffer:
                file = self._open(buffer)
            if self._follow(file, _plain(buffer.reported), from_disk=buffer.origins.from_disk):
                for listen in self.listeners:
                    listen(path)

    def latest(self) -> list[Edit]:
        """Of the last minutes, the oldest first. A formatter's changes of blanks are left out."""
        since = time.monotonic() - KEEP_SECONDS
        found = (
            edit
            for file in self._files.values()
            for edit in file.edits
            if edit.moment > since
            and (not edit.only_blanks or any(map(file.buffer.origins.was_typed, filter(str.strip, edit.new))))
        )
        return sorted(found, key=lambda edit: edit.moment)

    def text(self, path: Path) -> str:
        """What the line numbers of the file's edits refer to."""
        return self._files[path].text

    def was_removed(self, path: Path, line: str) -> bool:
        """Whether the user has lately changed or deleted such a line."""
        moment = self._files[path].former_lines.get(line.strip())
        return moment is not None and moment > time.monotonic() - KEEP_SECONDS

    def _open(self, buffer: Buffer) -> _File:
        """Starts from the saved text, so that typing from before the server started counts too."""
        saved = _plain(buffer.reported if buffer.disk is None else buffer.disk)
        file = self._files.setdefault(buffer.path, _File(buffer, saved))
        file.buffer = buffer
        self._follow(file, saved, from_disk=True)
        return file

    def _close(self, path: Path) -> None:
        self._sent.pop(path, None)
        if file := self._files.get(path):
            self._follow(file, _plain(file.buffer.disk or ""), from_disk=True)  # What was unsaved is gone.
        since = time.monotonic() - KEEP_SECONDS
        for other, file in list(self._files.items()):
            if all(edit.moment <= since for edit in file.edits) and not self._buffer_of(other):
                del self._files[other]

    def _follow(self, file: _File, text: str, *, from_disk: bool) -> bool:
        """Whether the user typed any of the change."""
        path, before, now, typed = file.buffer.path, file.text, time.monotonic(), False
        if text == before:
            return False
        file.text, sent = text, self._sent.get(path)
        if sent and sent.after == text:
            del self._sent[path]
        all_sent = sent is not None and (sent.before, sent.after) == (before, text)
        edits = [edit for edit in file.edits if edit.moment > now - KEEP_SECONDS]
        changes = line_changes(before, text) if edits or not all_sent else []
        if len(changes) > MAX_EDITS:  # No typing does that.
            edits, changes = [], []
        for start, old, new in reversed(changes):
            change = Edit(path, start, old, new, now)
            if all_sent or (sent and sent.covers(old, new)) or (from_disk and not change.only_blanks):
                edits = list(_around(edits, change))
            else:
                edits, typed = _with(edits, change), typed or not from_disk
                _note_former_lines(file.former_lines, change)
        while len(edits) > MAX_EDITS:
            edits.remove(min(edits, key=lambda edit: edit.moment))
        file.edits = edits
        return typed


def _plain(text: str) -> str:
    return terminated(with_lf(text))


def _around(edits: list[Edit], change: Edit) -> Iterator[Edit]:
    """The edits that someone else's change leaves alone, in their new places."""
    for edit in edits:
        if edit.end <= change.start:
            yield edit
        elif edit.start >= change.start + len(change.old):
            yield replace(edit, start=edit.start + len(change.new) - len(change.old))


def _with(edits: list[Edit], change: Edit) -> list[Edit]:
    """The edits with the user's change, which takes in those that it touches."""
    end = change.start + len(change.old)
    touched = [edit for edit in edits if edit.start <= end and change.start <= edit.end]
    numbered = dict(enumerate(change.old, change.start))
    for edit in touched:
        numbered.update(enumerate(edit.new, edit.start))
    top, lines = min(numbered, default=change.start), [numbered[number] for number in sorted(numbered)]
    old = spliced(lines, (Splice(edit.start - top, edit.end - top, edit.old) for edit in touched))
    new = spliced(lines, [Splice(change.start - top, end - top, change.new)])
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    while old and new and old[0] == new[0]:
        del old[0], new[0]
        top += 1
    kept = list(_around([edit for edit in edits if edit not in touched], change))
    if old or new:
        kept.append(replace(change, start=top, old=tuple(old), new=tuple(new)))
    return sorted(kept, key=lambda edit: edit.start)


def _note_former_lines(former: dict[str, float], change: Edit) -> None:
    former.update(dict.fromkeys(map(str.strip, change.old), change.moment))
    for line in change.new:
        former.pop(line.strip(), None)
    for line in list(former)[:-MAX_FORMER_LINES]:
        del former[line]
