"""Finding where a patch's hunks belong, by the rules of `matching`: ambiguity is refused."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.diff import Splice, spliced
from ghostline_lsp.text.lines import BOM, split_lines, terminated
from ghostline_lsp.text.matching import BLANKS, explain_miss, indent_of, reindenter
from ghostline_lsp.text.patch_format import Hunk


def apply_hunks(text: str, hunks: Sequence[Hunk]) -> str:
    """Raises, naming the hunk, unless all of them fit."""
    bom, text = BOM if text.startswith(BOM) else "", text.removeprefix(BOM)
    file, position = _File(text), 0
    changes: list[Splice] = []
    for number, hunk in enumerate(hunks, 1):
        try:
            start = file.locate(hunk, position)
            changes += file.changes(hunk, start)
        except GhostlineError as error:
            raise GhostlineError(f"hunk {number} of {len(hunks)}: {error}") from None
        position = start + len(hunk.old)
    changes.sort(key=lambda change: (change.start, change.end))
    for first, second in pairwise(changes):
        if second.start < first.end:
            raise GhostlineError(f"two hunks change line {second.start + 1}. Join them.")
    result = "".join(spliced(file.lines, changes))
    return bom + (result if text == terminated(text) else result.removesuffix("\n").removesuffix("\r"))


class _File:
    def __init__(self, text: str) -> None:
        self._text = text
        self._usual_end = "\r\n" if "\r\n" in text else "\n"
        self.lines = split_lines(text if text == terminated(text) else text + self._usual_end)
        self._exact = [line.removesuffix("\n").removesuffix("\r") for line in self.lines]
        self._bare = [line.strip(BLANKS) for line in self._exact]
        self._places: dict[str, list[int]] = {}
        for at, line in enumerate(self._bare):
            self._places.setdefault(line, []).append(at)

    def locate(self, hunk: Hunk, position: int) -> int:
        """The line at which it starts. `position` is the end of the hunk before it."""
        regions = self._regions(hunk.anchors)
        if not hunk.old:
            anchored = [region.start + 1 for region in regions if hunk.anchors and not hunk.at_end]
            return _only([at for at in anchored if at >= position] or anchored or [len(self.lines)])
        fits = self._fits(hunk.old)
        if hunk.at_end:
            fits = [at for at in fits if at + len(hunk.old) == len(self.lines)] or fits
        inside = [at for at in fits if any(at in region for region in regions)]
        # A model may take any line above the hunk for its anchor, not only one that opens a block.
        found = inside or [at for at in fits if at >= regions[0].start]
        if not found:
            raise GhostlineError(
                f"its text is at line {fits[0] + 1}, above its `@@` anchor. Correct the anchor."
                if fits
                else explain_miss(self._text, "\n".join(hunk.old), "its text")
            )
        return _only(self._closest([at for at in found if at >= position] or found, hunk.old))

    def changes(self, hunk: Hunk, start: int) -> list[Splice]:
        """Lines of context stay as the file has them."""
        reindent = reindenter(hunk.old, self._exact[start : start + len(hunk.old)], self._text) or str
        changes, at = [], start
        for line in hunk.lines:
            if line[0] == "-":
                changes.append(Splice(at, at + 1, []))
            elif line[0] == "+":
                changes.append(Splice(at, at, [reindent(line[1:]) + self._end_of(max(at - 1, 0))]))
            at += line[0] != "+"
        return changes

    def _fits(self, old: list[str]) -> list[int]:
        """Every place that has these lines, apart from trailing blanks and one shift of indentation."""
        bare = [line.strip(BLANKS) for line in old]
        rarest = min(range(len(bare)), key=lambda offset: len(self._places.get(bare[offset], ())))
        starts = (at - rarest for at in self._places.get(bare[rarest], ()) if at >= rarest)
        return [
            at
            for at in starts
            if self._bare[at : at + len(old)] == bare
            and reindenter(old, self._exact[at : at + len(old)], self._text)
        ]

    def _closest(self, starts: list[int], old: list[str]) -> list[int]:
        """The exact matches, or else those that differ only in trailing blanks, or else all."""
        for blanks in ("", BLANKS):
            wanted = [line.rstrip(blanks) for line in old]
            held = ((at, self._exact[at : at + len(old)]) for at in starts)
            if found := [at for at, lines in held if [line.rstrip(blanks) for line in lines] == wanted]:
                return found
        return starts

    def _regions(self, anchors: list[str]) -> list[range]:
        """The blocks that the last anchor may open. With no anchor, the whole file."""
        regions = [range(len(self.lines))]
        for anchor in anchors:
            # `def total` stands for `def total(self):`, and not for `def totals(self):`.
            part = re.compile(rf"(?<!\w){re.escape(anchor.rstrip(':{() ') or anchor)}(?!\w)")
            below = range(regions[0].start, len(self.lines))
            places = [at for at in self._places.get(anchor, ()) if at in below] or [
                at for at in below if part.search(self._bare[at])
            ]
            if not places:
                raise GhostlineError(f"its anchor `@@ {anchor[:100]}` is not in the file. Copy a real line.")
            inside = [at for at in places if any(at in region for region in regions)]
            regions = list(map(self._block, inside or places))
        return regions

    def _block(self, start: int) -> range:
        """A line, and those below it that are indented further. A closing bracket does not end it."""
        depth = len(indent_of(self._exact[start]))
        for at in range(start + 1, len(self.lines)):
            if self._bare[at][:1] not in ("", ")", "{", "}") and len(indent_of(self._exact[at])) <= depth:
                return range(start, at)
        return range(start, len(self.lines))

    def _end_of(self, at: int) -> str:
        return self.lines[at][len(self._exact[at]) :] if self.lines else self._usual_end


def _only(starts: list[int]) -> int:
    if len(starts) == 1:
        return starts[0]
    places = ", ".join(str(at + 1) for at in starts[:10])
    raise GhostlineError(
        f"it has {len(starts)} matches (lines {places}). Add context, or an anchor as in `@@ def name`."
    )
