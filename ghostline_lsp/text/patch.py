"""A change as people see it: hunks to accept one by one, and a unified diff."""

from collections.abc import Container, Sequence
from pathlib import Path

from ghostline_lsp.text.diff import Splice, spliced, splices
from ghostline_lsp.text.lines import split_lines
from ghostline_lsp.user import Hunk, Review

CONTEXT_LINES = 3


class Patch:
    """None stands for no file."""

    def __init__(self, name: str, before: str | None, after: str | None) -> None:
        self._header = (
            f"--- {'/dev/null' if before is None else f'a/{name}'}\n"
            f"+++ {'/dev/null' if after is None else f'b/{name}'}\n"
        )
        self._before, self._after = before or "", after or ""
        self._lines = split_lines(self._before)
        self.splices = splices(self._lines, split_lines(self._after))
        self.added = sum(len(splice.new) for splice in self.splices)
        self.removed = sum(splice.end - splice.start for splice in self.splices)
        self._new_starts: list[int] = []
        shift = 0
        for start, end, new in self.splices:
            self._new_starts.append(start + shift)
            shift += len(new) - (end - start)

    def only(self, accepted: Container[int]) -> str:
        """The text with just these hunks."""
        return "".join(spliced(self._lines, (each for at, each in enumerate(self.splices) if at in accepted)))

    def review(self, title: str, path: Path, *, applied: bool = False) -> Review:
        hunks = tuple(
            Hunk(start, end - start, self._new_starts[at], len(new), self.hunk(at))
            for at, (start, end, new) in enumerate(self.splices)
        )
        return Review(title, path, self._before, self._after, hunks, self.unified(), applied)

    def hunk(self, index: int) -> str:
        return self._render([index], CONTEXT_LINES)

    def unified(self, context: int = CONTEXT_LINES) -> str:
        groups: list[list[int]] = []
        for at, splice in enumerate(self.splices):
            if at and splice.start - self.splices[at - 1].end <= 2 * context:
                groups[-1].append(at)
            else:
                groups.append([at])
        return self._header + "".join(self._render(group, context) for group in groups) if groups else ""

    def _render(self, group: Sequence[int], context: int) -> str:
        first, last = group[0], group[-1]
        floor = self.splices[first - 1].end if first else 0
        ceiling = self.splices[last + 1].start if last + 1 < len(self.splices) else len(self._lines)
        top = position = max(floor, self.splices[first].start - context)
        bottom = min(ceiling, self.splices[last].end + context)
        body: list[str] = []
        for start, end, new in (*self.splices[first : last + 1], Splice(bottom, bottom, ())):
            body += [_marked(" ", line) for line in self._lines[position:start]]
            body += [_marked("-", line) for line in self._lines[start:end]]
            body += [_marked("+", line) for line in new]
            position = end
        new_top = self._new_starts[first] - (self.splices[first].start - top)
        new_count = sum(line[0] != "-" for line in body)
        return f"@@ -{_span(top, bottom - top)} +{_span(new_top, new_count)} @@\n{''.join(body)}"


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[cut; read the file for the rest]\n"


def _marked(mark: str, line: str) -> str:
    if line.endswith("\n"):
        return mark + line.replace("\r\n", "\n")
    return f"{mark}{line}\n\\ No newline at end of file\n"


def _span(start: int, count: int) -> str:
    return f"{start + bool(count)},{count}"
