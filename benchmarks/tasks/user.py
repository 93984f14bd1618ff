"""The person in the benchmark: their editor, and their typing."""

import re
from pathlib import Path

from lsprotocol import types

from benchmarks.tasks.task import Typing
from ghostline_lsp.tour.client import MinimalEditor


class SavingEditor(MinimalEditor):
    """Saves the agent's edits, but never a buffer that the user is typing in, as the plugins do."""

    def __init__(self, root: Path, typed_in: Path | None) -> None:
        super().__init__(root)
        self._typed_in = typed_in

    def apply(self, path: Path, edits: list[types.TextEdit]) -> None:
        before = self.open(path).source
        super().apply(path, edits)
        if path != self._typed_in and self.open(path).source != before:
            self.save(path)


class Typist:
    """Writes a comment a word at a time, and finds their place again by what they have written."""

    def __init__(self, editor: MinimalEditor, path: Path, typing: Typing) -> None:
        self._editor, self._path, self._text = editor, path, typing.text
        mark, first, *self._words = re.findall(r"\s*\S+", typing.text)
        self._written = mark + first
        indent = typing.above.removesuffix(typing.above.lstrip())
        editor.type(path, f"{indent}{self._written}\n", at=self._buffer.index(f"\n{typing.above}") + 1)

    @property
    def survived(self) -> bool:
        return self._buffer.count(self._text) == 1

    def type_a_word(self) -> None:
        if self._words:
            word = self._words.pop(0)
            if (start := self._buffer.find(self._written)) >= 0:
                self._editor.type(self._path, word, at=start + len(self._written))
                self._written += word

    def finish(self) -> None:
        while self._words:
            self.type_a_word()
        self._editor.save(self._path)

    @property
    def _buffer(self) -> str:
        return self._editor.open(self._path).source
