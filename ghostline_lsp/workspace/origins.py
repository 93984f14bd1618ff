"""Tells the lines that the user typed from those of Ghostline, or of a formatter as the file was saved."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ghostline_lsp.text.diff import line_changes
from ghostline_lsp.text.lines import split_lines, with_lf

SAVE_SECONDS = 0.25
"""A change that the editor reports this shortly before a save was made by the save."""
MAX_LINES = 50_000


@dataclass
class SentEdit:
    """An edit of Ghostline's, which the editor may report in parts, or together with typing."""

    before: str
    after: str

    def covers(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether a reported change of these lines is part of it."""
        removed, added = self._lines
        return removed.issuperset(old) and added.issuperset(new)

    @cached_property
    def _lines(self) -> tuple[set[str], set[str]]:
        changes = line_changes(self.before, self.after)
        return {line for _, old, _ in changes for line in old}, {line for *_, new in changes for line in new}


class Origins:
    def __init__(self, text: str) -> None:
        self._opened = self._previous = self._text = text
        self.from_disk = False
        """Whether the last change was the editor loading the file again."""
        self._changed_at = 0.0
        self._formatted: set[str] = set()

    def changed(self, text: str, *, from_disk: bool) -> None:
        self._previous, self._text, self._changed_at = self._text, text, time.monotonic()
        self.from_disk = from_disk
        if from_disk:
            self._blame_a_formatter()

    def saved(self) -> None:
        if time.monotonic() - self._changed_at < SAVE_SECONDS:
            self._blame_a_formatter()

    def was_typed(self, line: str) -> bool:
        """False too where nothing is known: for a line that was there when the file was opened."""
        return line not in self._formatted and f"\n{line}" not in f"\n{with_lf(self._opened)}\n"

    def _blame_a_formatter(self) -> None:
        if len(self._formatted) > MAX_LINES:
            self._formatted.clear()
        self._formatted |= {*split_lines(with_lf(self._text))}.difference(
            split_lines(with_lf(self._previous))
        )
