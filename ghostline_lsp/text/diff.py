"""The fewest whole lines that turn one text into another."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ghostline_lsp.text.lines import BOM, split_lines, with_lf


class Splice(NamedTuple):
    """Items `start` to `end` of a sequence give way to `new`."""

    start: int
    end: int
    new: Sequence[str]


def splices(old: Sequence[str], new: Sequence[str]) -> list[Splice]:
    from rapidfuzz.distance import Indel, Levenshtein

    # Levenshtein keeps a replacement in one piece among identical lines, but may swallow an unchanged line.
    found = _gaps(Levenshtein.opcodes(old, new, score_hint=8), new)
    removed = {item for start, end, _ in found for item in old[start:end]}
    if all(removed.isdisjoint(splice.new) for splice in found):
        return found
    touched = sum(splice.end - splice.start + len(splice.new) for splice in found)
    if Indel.distance(old, new, score_cutoff=touched) < touched:
        return _gaps(Indel.opcodes(old, new), new)
    return found


def line_changes(before: str, after: str) -> list[tuple[int, tuple[str, ...], tuple[str, ...]]]:
    """Each change's first line in `before`, its old lines and its new ones. Both texts end in a newline.

    It is quick for a keystroke in a long file, since only the part that differs is split.
    """
    shortest = min(len(before), len(after))
    head = before.rfind("\n", 0, _shared(shortest, lambda a, b: before[a:b] == after[a:b])) + 1
    tail = _shared(shortest - head, lambda a, b: before[-b : -a or None] == after[-b : -a or None])
    if any(text[head : len(text) - tail][-1:] not in ("", "\n") for text in (before, after)):
        tail = len(before) - before.index("\n", len(before) - tail) - 1
    if head + tail < shortest // 2:
        head = tail = 0  # Little would be saved, and the whole texts' lines are remembered.
    old, new = (split_lines(text[head : len(text) - tail]) for text in (before, after))
    first = before.count("\n", 0, head)
    found = splices(old, new) if min(len(old), len(new)) > 1 else [Splice(0, len(old), new)]
    return [(first + a, tuple(old[a:b]), tuple(lines)) for a, b, lines in found if a < b or lines]


def spliced(old: Sequence[str], changes: Iterable[Splice]) -> list[str]:
    result: list[str] = []
    position = 0
    for start, end, new in changes:
        result += old[position:start]
        result += new
        position = end
    result += old[position:]
    return result


def joined(old: Sequence[str], changes: Iterable[Splice], gap: int = 0) -> list[Splice]:
    """The same change, with splices that are at most `gap` items apart made into one."""
    result: list[Splice] = []
    for change in changes:
        if result and change.start - result[-1].end <= gap:
            last = result.pop()
            change = Splice(last.start, change.end, [*last.new, *old[last.end : change.start], *change.new])
        result.append(change)
    return result


def distance(one: str, other: str) -> int:
    """About how many keystrokes lie between two texts."""
    from rapidfuzz.distance import Indel

    lines = split_lines(with_lf(one))
    return sum(
        Indel.distance("".join(lines[start:end]), "".join(new), score_cutoff=10_000)
        for start, end, new in splices(lines, split_lines(with_lf(other)))
    )


def with_ends_of(model: str, text: str) -> str:
    """`text` with the BOM of `model`, and each line ending like the line that it keeps or replaces."""
    bom, text = BOM if model.startswith(BOM) else "", text.removeprefix(BOM)
    if "\n" not in model:
        return bom + text
    text = with_lf(text)
    if "\r\n" not in model:
        return bom + text
    if model.count("\r\n") == model.count("\n"):
        return bom + text.replace("\n", "\r\n")
    lines = split_lines(model.removeprefix(BOM))
    ends = ["\r\n" if line.endswith("\r\n") else "\n" for line in lines if line.endswith("\n")]

    def ended(start: int, end: int, new: Sequence[str]) -> Splice:
        last = min(max(end - 1, 0), len(ends) - 1)
        return Splice(
            start, end, [line.replace("\n", ends[min(at, last)]) for at, line in enumerate(new, start)]
        )

    changes = splices(split_lines(with_lf(model)), split_lines(text))
    return bom + "".join(spliced(lines, (ended(*change) for change in changes)))


def _shared(most: int, equal: Callable[[int, int], bool]) -> int:
    """The length of a common start or end, by halving. `equal` compares the stretch between two lengths."""
    least = 0
    while least < most:
        middle = (least + most + 1) // 2
        least, most = (middle, most) if equal(least, middle) else (least, middle - 1)
    return least


def _gaps(opcodes: Any, new: Sequence[str]) -> list[Splice]:
    gaps = []
    old_at = new_at = 0
    for block in opcodes.as_matching_blocks():
        if (block.a, block.b) != (old_at, new_at):
            gaps.append(Splice(old_at, block.a, new[new_at : block.b]))
        old_at, new_at = block.a + block.size, block.b + block.size
    return gaps
