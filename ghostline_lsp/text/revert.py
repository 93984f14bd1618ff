"""Taking a change back out of a text that has been edited since, without losing a word of that editing.

Three texts take part. The change turned `base` into `edited`, and the user has turned that into `live`.
A change is a `Splice` of `edited`, whose `new` lines are those of the base.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from ghostline_lsp.text.alignment import Pair, pair_lines, without_layout
from ghostline_lsp.text.diff import Splice, spliced, splices, with_ends_of
from ghostline_lsp.text.lines import split_lines, terminated, with_lf
from ghostline_lsp.text.merge import Conflict, Merged
from ghostline_lsp.text.words import indentation, revert_words

CONTEXT_LINES = 3

WasTyped = Callable[[str], bool]
"""Whether the user gave a line its blanks. If not, a formatter may have."""


def nothing_typed(line: str) -> bool:
    return False


@dataclass
class Reversal:
    """What it takes to remove one change from the live text. With no edits, the text does not hold it."""

    edits: list[Splice] = field(default_factory=list)
    stayed: list[int] = field(default_factory=list)
    """The live lines that are left as they are, because the user rewrote part of them."""

    @property
    def size(self) -> int:
        """How many lines of the change the text holds."""
        return sum(max(end - start, len(new)) for start, end, new in self.edits)


def lines_of(text: str) -> list[str]:
    return split_lines(terminated(with_lf(text)))


def text_of(lines: Iterable[str], live: str, final_newline: bool | None = None) -> str:
    """The lines with the line ends of `live`, and by default with its final newline or lack of one."""
    if final_newline is None:
        final_newline = not live or live.endswith("\n")
    text = "".join(lines)
    return with_ends_of(live, text if final_newline else text.removesuffix("\n"))


def revert(before: str, after: str, live: str, was_typed: WasTyped = nothing_typed) -> Merged:
    """`live` without the change from `before` to `after`. The conflicts are the lines that had to stay."""
    if live == after:
        return Merged(before)
    edited, base = lines_of(after), lines_of(before)
    lines, stayed = revert_changes(edited, splices(edited, base), lines_of(live), was_typed)
    differs = before.endswith("\n") != after.endswith("\n") and before and after
    return Merged(text_of(lines, live, before.endswith("\n") if differs else None), stayed)


def revert_changes(
    edited: list[str], changes: Iterable[Splice], live: list[str], was_typed: WasTyped
) -> tuple[list[str], tuple[Conflict, ...]]:
    reverter = Reverter(edited, live, was_typed)
    edits: list[Splice] = []
    stayed, postponed = [], []
    for change in changes:
        reversal = reverter.reversal(change)
        if edits and reversal.edits and reversal.edits[0].start < edits[-1].end:
            postponed.append(change)  # A formatter joined its lines with those of the change before it.
        else:
            edits += reversal.edits
            stayed += reversal.stayed
    conflicts = tuple(Conflict(_moved(line, edits), live[line], "") for line in stayed)
    if not postponed:
        return spliced(live, edits), conflicts
    lines, later = revert_changes(edited, postponed, spliced(live, edits), was_typed)
    return lines, conflicts + later


class Reverter:
    """Compares the two texts once, however many changes it is asked about."""

    def __init__(self, edited: list[str], live: list[str], was_typed: WasTyped) -> None:
        self._edited, self._live, self._was_typed = edited, live, was_typed
        self._typing = splices(edited, live)
        self._starts = [each.start for each in self._typing]
        self._ends = [each.end for each in self._typing]
        self._shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in self._typing)]
        self._pairs: dict[int, list[Pair]] = {}

    def reversal(self, change: Splice) -> Reversal:
        top, bottom = self._surroundings(change)
        first, last = bisect_left(self._ends, top), bisect_right(self._starts, bottom)
        if first >= last:
            shift = self._shifts[first]
            return Reversal([Splice(change.start + shift, change.end + shift, change.new)])
        top, bottom = min(top, self._starts[first]), max(bottom, self._ends[last - 1])
        window = Pair(range(top, bottom), range(top + self._shifts[first], bottom + self._shifts[last]))
        reversal = self._among_typing(change, window, self._align(window, first, last))
        return reversal if self._nears_the_base(change, window, reversal) else Reversal()

    def _surroundings(self, change: Splice) -> tuple[int, int]:
        """The change and the lines round it. Among repeated lines, a diff may place it at any of them."""
        own = {*self._edited[change.start : change.end], *change.new}
        top, bottom = change.start, change.end
        while top and self._edited[top - 1] in own:
            top -= 1
        while bottom < len(self._edited) and self._edited[bottom] in own:
            bottom += 1
        return max(top - CONTEXT_LINES, 0), min(bottom + CONTEXT_LINES, len(self._edited))

    def _align(self, window: Pair, first: int, last: int) -> list[Pair]:
        """What became of each of the window's lines that is still there."""
        pairs, position = [], window.old.start
        for index in range(first, last + 1):
            stop, shift = self._starts[index] if index < last else window.old.stop, self._shifts[index]
            pairs += [_moved_by(Pair(range(1), range(1)), at, at + shift) for at in range(position, stop)]
            if index < last:
                start, position, new = self._typing[index]
                if index not in self._pairs:
                    found = pair_lines(self._edited[start:position], new)
                    self._pairs[index] = [_moved_by(pair, start, start + shift) for pair in found]
                pairs += self._pairs[index]
        return pairs

    def _among_typing(self, change: Splice, window: Pair, pairs: list[Pair]) -> Reversal:
        start, end, _ = change
        above = [pair for pair in pairs if pair.old.stop <= start]
        below = [pair for pair in pairs if pair.old.start >= end]
        inside = pairs[len(above) : len(pairs) - len(below)]
        top = above[-1].new.stop if above else window.new.start
        bottom = below[0].new.start if below else window.new.stop
        partners, missing = _partners(self._edited, change)
        inserted = sorted(set(range(top, bottom)).difference(*(pair.new for pair in inside)))
        missing = _not_put_back(missing, [self._live[line] for line in inserted])

        reversal, held, position = Reversal(), "", inside[0].new.start if inside else top
        for pair in inside:
            if position < pair.new.start and not "".join(self._live[position : pair.new.start]).strip():
                reversal.edits.append(Splice(position, pair.new.start, ()))  # blank lines between its own
            if due := [line for place, line in missing if place <= pair.old.start]:
                reversal.edits.append(Splice(pair.new.start, pair.new.start, due))
            missing, position = missing[len(due) :], pair.new.stop
            lines = self._reverted(pair, change, partners)
            if lines is None:
                reversal.stayed += pair.new
            elif lines != self._live[pair.new.start : pair.new.stop]:
                reversal.edits.append(Splice(pair.new.start, pair.new.stop, lines))
                held += "".join(self._edited[pair.old.start : pair.old.stop])
        if missing:
            reversal.edits.append(Splice(position, position, [line for _, line in missing]))

        if _has_words(own := "".join(self._edited[start:end])):
            is_held = _has_words(held)  # A blank line or a brace alone may be anybody's.
        elif own:
            is_held = bool(held)
        else:
            is_held = not self._edited or any(start in (pair.old.start, pair.old.stop) for pair in pairs)
        return reversal if is_held or (start == end and inside) else Reversal(stayed=reversal.stayed)

    def _reverted(self, pair: Pair, change: Splice, partners: dict[int, list[str]]) -> list[str] | None:
        """What the pair's live lines become. None if they must stay."""
        edited = "".join(self._edited[pair.old.start : pair.old.stop])
        live = "".join(self._live[pair.new.start : pair.new.stop])
        base = [
            line
            for at in pair.old
            for line in (partners.get(at, ()) if change.start <= at < change.end else [self._edited[at]])
        ]
        is_wrapped = len(pair.old) + len(pair.new) > 2
        if edited == live or is_wrapped:
            return base
        if edited.isspace() and not live.isspace():  # All of the line is the user's.
            return [*(line for _, line in _not_put_back(list(enumerate(base)), [live])), live]
        if not self._was_typed(live) and without_layout(edited) == without_layout(live):
            return base
        if len(base) == 1:
            line = revert_words(base[0], edited, live)
            return None if line is None else [line]
        only_blanks = "".join(edited.split()) == "".join(live.split())
        return base if only_blanks and (indentation(edited) == indentation(live) or live.isspace()) else None

    def _nears_the_base(self, change: Splice, window: Pair, reversal: Reversal) -> bool:
        """False where the change is gone already, and a line of the base was taken for one of its own."""
        from rapidfuzz.distance import Indel

        edited, live = self._edited, self._live[window.new.start : window.new.stop]
        base = [*edited[window.old.start : change.start], *change.new, *edited[change.end : window.old.stop]]
        top = window.new.start
        result = spliced(live, (Splice(start - top, end - top, new) for start, end, new in reversal.edits))
        return Indel.distance(result, base) <= Indel.distance(live, base)


def _partners(edited: list[str], change: Splice) -> tuple[dict[int, list[str]], list[tuple[int, str]]]:
    """The base's lines that each edited line was made from, and the others, by the line that they precede."""
    partners, removed, position = {}, [], 0
    for old, new in pair_lines(change.new, edited[change.start : change.end]):
        removed += [(change.start + new.start, line) for line in change.new[position : old.start]]
        partners[change.start + new.start], position = list(change.new[old.start : old.stop]), old.stop
    return partners, removed + [(change.end, line) for line in change.new[position:]]


def _not_put_back(removed: list[tuple[int, str]], inserted: Sequence[str]) -> list[tuple[int, str]]:
    """The removed lines that the user has not brought back, as they were or edited."""
    # The extra line keeps one line from being paired with another that is nothing like it.
    pairs = pair_lines([line for _, line in removed], [*inserted, "\0"]) if removed and inserted else []
    back = {at for pair in pairs for at in pair.old}
    return [each for at, each in enumerate(removed) if at not in back]


def _moved_by(pair: Pair, old: int, new: int) -> Pair:
    return Pair(
        range(pair.old.start + old, pair.old.stop + old), range(pair.new.start + new, pair.new.stop + new)
    )


def _moved(line: int, edits: list[Splice]) -> int:
    return line + sum(len(new) - (end - start) for start, end, new in edits if end <= line)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
