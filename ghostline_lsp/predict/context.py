"""What a suggestion is made from. All text for the model passes here, so that no secret does."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ghostline_lsp.messages import Attachment, well_formed
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.providers.wires.fill import Gap
from ghostline_lsp.text.lines import split_lines, with_lf
from ghostline_lsp.workspace.recent import Edit, RecentEdits
from ghostline_lsp.workspace.workspace import Workspace

PREFIX_CHARS, SUFFIX_CHARS, EDITS_CHARS, NEIGHBOUR_CHARS = 5000, 1500, 1500, 1000
STEP_CHARS = 1000
"""The prefix starts at a multiple of this, so that the service's prompt cache outlasts a keystroke."""
NEIGHBOURS, RECENT_FILES = 3, 8
NAMES, SEARCHED_CHARS = 8, 60_000
FILE_CHARS, EXCERPTS = 8000, 12
EDIT_LINES, CONTEXT_LINES = 40, 2

NAME = re.compile(r"[^\W\d]\w{2,}")
_COMMENTS = {
    "//": ".c .cc .cpp .cs .dart .go .h .hpp .java .js .jsx .kt .mjs .php .rs .scala .swift .ts .tsx .zig",
    "--": ".elm .hs .lua .sql",
    ";": ".clj .el .lisp .scm",
    "%": ".erl .tex",
}
COMMENTS = {suffix: mark for mark, suffixes in _COMMENTS.items() for suffix in suffixes.split()}


class Context:
    def __init__(self, workspace: Workspace, recent: RecentEdits, may_send: Callable[[Path], bool]) -> None:
        self._workspace, self.recent, self.may_send = workspace, recent, may_send
        self._labels: dict[tuple[Path, Path], str] = {}

    def label(self, path: Path) -> str:
        if (key := (self._workspace.root, path)) not in self._labels:
            self._labels[key] = well_formed(self._workspace.label(path))
        return self._labels[key]

    def edits(self) -> list[Edit]:
        """The user's latest, the oldest first."""
        edits = self.recent.latest()
        allowed = set(filter(self.may_send, {edit.path for edit in edits}))
        return [edit for edit in edits if edit.path in allowed]

    def diff(self, edits: Sequence[Edit], limit: int) -> Attachment:
        """The latest of the edits that fit in so many characters."""
        hunks: list[str] = []
        files: dict[Path, list[str]] = {}
        for edit in reversed(edits):
            if edit.path not in files:
                files[edit.path] = split_lines(self.recent.text(edit.path))
            hunk = _clean(f"--- {self.label(edit.path)}\n{_hunk(edit, files[edit.path])}")
            if hunks and len(hunk) > limit:
                hunks.append(f"[{len(edits) - len(hunks)} earlier edits are not shown]\n")
                break
            hunks.append(hunk[:limit])
            limit -= len(hunk)
        return Attachment("recent_edits", "".join(reversed(hunks)), "the user's latest edits, oldest first")

    def gap(self, path: Path, text: str, offset: int) -> Gap:
        """The place at `offset` in the file's text."""
        prefix = _lines_of(text, max(offset - PREFIX_CHARS, 0) // STEP_CHARS * STEP_CHARS, offset)
        suffix = text[offset : _line_end(text, offset + SUFFIX_CHARS, offset)]
        extras = list(self._neighbours(path, prefix.rpartition("\n")[0][-STEP_CHARS:] or prefix))
        if edits := self.edits():
            # What is being typed is in the prefix already, and would change the prompt's start at each key.
            line = text.count("\n", 0, offset)
            if others := [edit for edit in edits if edit.path != path or not edit.start <= line < edit.end]:
                extras.append(self.diff(others, EDITS_CHARS))
        comment = COMMENTS.get(path.suffix, "#")
        return Gap(self.label(path), _clean(prefix), _clean(suffix), tuple(extras), comment)

    def file(self, edit: Edit, names: set[str]) -> Attachment:
        """The edit's file. Of a long one, the edit's surroundings and the places that use these names."""
        text = self.recent.text(edit.path)
        middle = sum(map(len, split_lines(text)[: edit.start]))
        start = max(min(middle - FILE_CHARS // 3, len(text) - FILE_CHARS), 0)
        spans = [(start, start + FILE_CHARS)]
        if names:
            uses = re.finditer(rf"\b(?:{'|'.join(map(re.escape, sorted(names)[:NAMES]))})\b", text)
            far = (use.start() for use in uses if not start <= use.start() < start + FILE_CHARS)
            spans += [(max(place - 150, 0), place + 150) for place in islice(far, EXCERPTS)]
        parts, shown = [], 0
        for start, end in sorted(spans):
            end = _line_end(text, end, start)
            if end > shown:
                parts += ["[…]\n"] if start > shown else []
                parts.append(_lines_of(text, max(start, shown), end))
                shown = end
        return Attachment("file", _clean("".join(parts)), self.label(edit.path))

    def _neighbours(self, path: Path, near: str) -> Iterator[Attachment]:
        """Parts of the open files that are most like this one."""
        editor = self._workspace.editor
        others = [other for other in editor.open_paths()[:RECENT_FILES] if other != path]
        others.sort(key=lambda other: (other.suffix != path.suffix, other.parent != path.parent))
        for other in sorted(islice(filter(self.may_send, others), NEIGHBOURS)):
            if (buffer := editor.buffer(other)) and (excerpt := _excerpt(buffer.held, near)):
                yield Attachment("open_file", _clean(excerpt), self.label(other))


@lru_cache(maxsize=NEIGHBOURS)
def _excerpt(text: str, near: str) -> str:
    """The part of a file that first uses most of the longer names in `near`."""
    names = sorted(sorted(set(NAME.findall(near))), key=len, reverse=True)[:NAMES]
    hits = [place for name in names if (place := text.find(name, 0, SEARCHED_CHARS)) >= 0]
    best = max(hits, key=lambda at: sum(at <= hit < at + NEIGHBOUR_CHARS for hit in hits), default=0)
    start = text.rfind("\n", 0, best) + 1
    return with_lf(text[start : _line_end(text, start + NEIGHBOUR_CHARS, start)])


def _clean(text: str) -> str:
    return well_formed(redact(text))


def _line_end(text: str, limit: int, least: int) -> int:
    """The end of the last whole line before `limit`. Text is cut only there, so no key is cut in two."""
    return len(text) if limit >= len(text) else max(text.rfind("\n", least, limit) + 1, least)


def _lines_of(text: str, start: int, end: int) -> str:
    """From the first line that begins at or after `start`."""
    return text[(text.find("\n", start - 1, end) + 1 or end) if start else 0 : end]


def _hunk(edit: Edit, lines: list[str]) -> str:
    def marked(mark: str, some: Sequence[str]) -> list[str]:
        more = [f"{mark}[{len(some) - EDIT_LINES} more lines]\n"] if len(some) > EDIT_LINES else []
        return [mark + line for line in some[:EDIT_LINES]] + more

    above = marked(" ", lines[max(edit.start - CONTEXT_LINES, 0) : edit.start])
    below = marked(" ", lines[edit.end : edit.end + CONTEXT_LINES])
    return "".join(
        [f"@@ line {edit.start + 1}\n", *above, *marked("-", edit.old), *marked("+", edit.new), *below]
    )
