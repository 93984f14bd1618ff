"""One edit on its way to an editor: its shape, and what the editor's reports say became of it."""

from lsprotocol import types

from ghostline_lsp.server.sync.mirror import Report
from ghostline_lsp.text.diff import Splice, distance, joined, spliced, splices
from ghostline_lsp.text.lines import same_text, split_lines, terminated, with_lf
from ghostline_lsp.text.merge import merge
from ghostline_lsp.workspace.editor import Applied, Displaced


class InFlightEdit:
    """Whole lines, from column 0 to column 0: every editor reads that alike, in any position encoding.

    An untouched line lies between any two edits, so they give the same text in whatever order they are made.
    """

    def __init__(self, before: str, after: str, *, current: str, otherwise: str | None = None) -> None:
        """`current` is `before` with what has changed on the disk, which the editor may catch up with alone.

        If the buffer may hold `otherwise` instead of `before`, the edit gives `after` from either.
        """
        self._before, self._after, self._current = before, after, current
        self.unfinished: str | None = None
        self._read, self._previous = 0, before
        self._found: Applied | Displaced | None = None
        old, new = split_lines(before), split_lines(after)
        self._splices = splices(old, new)
        if otherwise is not None:
            other = split_lines(otherwise)
            start = min((each.start for each in self._splices + splices(other, new)), default=0)
            start = max(start - 1, 0)
            self._splices = [Splice(start, max(len(old), len(other)), new[start:])]
        elif same_text(before, ""):
            # Neovim shows an empty file as one blank line, and this range covers either.
            self._splices = [Splice(0, 1, new)]
        elif self._splices and (last := self._splices[-1]).start == len(old):
            # Neovim adds a blank line to a plain append, so it starts a line earlier.
            self._splices[-1] = Splice(last.start - 1, last.end, [old[-1], *last.new])
        self._splices = joined(old, self._splices)

    def as_one_range(self) -> "InFlightEdit":
        """The plainest form, for an editor that has just got an edit wrong. It disturbs more marks."""
        old = split_lines(self._before)
        self._splices = joined(old, self._splices, gap=len(old))
        return self

    def edits(self) -> list[types.TextEdit | types.AnnotatedTextEdit | types.SnippetTextEdit]:
        return [
            types.TextEdit(types.Range(types.Position(start, 0), types.Position(end, 0)), "".join(new))
            for start, end, new in self._splices
        ]

    def find_in(self, reports: list[Report], *, in_parts: bool) -> Applied | Displaced | None:
        """None while no report shows the edit. Typing may come before it, after it, or along with it.

        With `in_parts`, a report may show the edit half made. That is passed over, and kept as `unfinished`.
        """
        while self._found is None and self._read < len(reports):
            report = reports[self._read]
            self._read += 1
            if in_parts and not report.opened and self._is_part(report.text):
                self.unfinished = report.text
                continue
            if not report.opened:
                self._found = self._judge(self._previous, report.text)
            elif self.is_result(report.text) and not same_text(report.text, self._before):
                self._found = Applied()  # Most editors open a file before they edit it, but not all.
            self._previous = report.text
        return self._found

    def is_result(self, text: str) -> bool:
        return same_text(text, self._after)

    def plugins_result(self, reports: list[Report], version: int | None, atomic: int) -> str | None:
        """What a plugin that said yes made of the edit, if a report shows that with certainly no typing.

        The first `atomic` reports hold none, and nor does one whose version is the next after `version`.
        """
        for report in reports:
            if not report.opened:
                if atomic and not reports[atomic - 1].opened:
                    return reports[atomic - 1].text
                return report.text if report.version - 1 == version else None
            if not same_text(report.text, self._before):
                return None
            version = report.version
        return None

    def _is_part(self, text: str) -> bool:
        """Whether only the last few ranges are replaced, or a blank line at the end has yet to go."""
        if same_text(text, self._onto(self._previous)):
            return False
        lines, wanted = split_lines(self._previous), with_lf(text).rstrip("\n")
        return any(
            with_lf("".join(spliced(lines, self._splices[first:]))).rstrip("\n") == wanted
            for first in reversed(range(len(self._splices)))
        )

    def _judge(self, previous: str, text: str) -> Applied | Displaced | None:
        moved = not same_text(previous, self._before)
        expected = self._onto(previous) if moved else self._after
        if not same_text(text, expected):
            if self._on_wrong_lines(text, expected):
                return Applied(garbled=True)
            without = {previous} if same_text(self._current, self._before) else {previous, self._current}
            if distance(expected, text) >= min(distance(each, text) for each in without):
                return None
        elif moved and same_text(text, previous):
            return None
        if moved:
            proper = merge(self._before, previous, self._after)
            if proper.conflicts or not same_text(proper.text, expected):
                return Displaced(previous, expected)
        return Applied() if same_text(text, expected) or moved else Applied(confirmed=False, found=text)

    def _onto(self, text: str) -> str:
        return "".join(spliced(split_lines(text), self._splices))

    def _on_wrong_lines(self, text: str, expected: str) -> bool:
        """Whether new lines stand at their line numbers, but among other neighbours than they should."""
        lines, wanted = (split_lines(terminated(with_lf(each))) for each in (text, expected))
        if len(lines) == len(wanted):
            return False
        shift = 0
        for start, end, new in self._splices:
            top, bottom = start + shift, start + shift + len(new)
            shift += len(new) - (end - start)
            if (
                any(line.strip() and line not in self._before for line in new)
                and lines[top:bottom] == wanted[top:bottom]
                and lines[top - 1 : top] != wanted[top - 1 : top]
                and lines[bottom : bottom + 1] != wanted[bottom : bottom + 1]
            ):
                return True
        return False
