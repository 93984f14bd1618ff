"""Three-way merge, by lines and then by words. Where both sides changed the same words, the user wins."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ghostline_lsp.text.diff import Splice, spliced, splices, with_ends_of
from ghostline_lsp.text.lines import same_text, split_lines, terminated, with_lf

WORD = re.compile(r"\w+|[ \t]+|.", re.DOTALL)
MAX_REGION_CHARS = 200_000
"""Lines that both sides changed are merged by words up to this size, and conflict beyond it."""

Overlap = tuple[list[Splice], list[Splice]]


@dataclass(frozen=True)
class Conflict:
    line: int
    """From 0, in the merged text."""
    kept: str
    wanted: str


@dataclass(frozen=True)
class Merged:
    text: str
    conflicts: tuple[Conflict, ...] = ()


def merge(base: str, live: str, wanted: str, *, keep_both: bool = False) -> Merged:
    """Bring the change from `base` to `wanted` onto `live`, in the line ends of `live`.

    `keep_both` is for a `wanted` that holds the user's text too: a conflict then loses neither side.
    """
    if live == base:
        return Merged(wanted)
    if same_text(base[:4], "") and same_text(base, live):
        return Merged(with_ends_of(live, wanted))
    old, theirs, ours = (split_lines(terminated(with_lf(text))) for text in (base, live, wanted))
    our_changes, their_changes = splices(old, ours), splices(old, theirs)
    lines, conflicts = _merge_lines(old, their_changes, our_changes, keep_both)
    if not (conflicts or keep_both) and (mirrored := _from_the_end(old, theirs)) != their_changes:
        # Among identical lines there is no telling which ones the user added or removed.
        other, other_conflicts = _merge_lines(old, mirrored, our_changes, keep_both)
        if not other_conflicts and other != lines and _without_blanks(other) != _without_blanks(lines):
            return Merged(live, tuple(_unplaced(theirs, change) for change in our_changes))
    text = "".join(lines)
    deciding = live if base.endswith("\n") == wanted.endswith("\n") else wanted
    if deciding and not deciding.endswith("\n"):
        text = text.removesuffix("\n")
    return Merged(with_ends_of(live, text), tuple(conflicts))


def _merge_lines(
    old: list[str], their_changes: list[Splice], our_changes: list[Splice], keep_both: bool
) -> tuple[list[str], list[Conflict]]:
    their_changes = _not_repeated(their_changes, our_changes)
    our_changes = _not_repeated(our_changes, their_changes)
    changes: list[Splice] = []
    conflicts: list[Conflict] = []
    shift = 0
    for theirs, ours in overlaps(their_changes, our_changes):
        start = min(change.start for change in theirs + ours)
        end = max(change.end for change in theirs + ours)
        kept, wanted = (_region(old, start, end, side) for side in (theirs, ours))
        if not ours or kept == wanted:
            text = kept
        elif not theirs:
            text = wanted
        elif start == end:
            text = kept + wanted
        elif (words := _merge_words("".join(old[start:end]), kept, wanted, keep_both)) is not None:
            text = words
        else:
            conflicts.append(Conflict(start + shift, kept, wanted))
            text = kept + wanted if keep_both else kept
        changes.append(Splice(start, end, split_lines(text)))
        shift += len(changes[-1].new) - (end - start)
    return spliced(old, changes), conflicts


def _merge_words(base: str, kept: str, wanted: str, keep_both: bool) -> str | None:
    if max(len(base), len(kept), len(wanted)) > MAX_REGION_CHARS:
        return None
    old, their_words, our_words = (WORD.findall(text) for text in (base, kept, wanted))
    their_changes, our_changes = _phrases(old, their_words), _phrases(old, our_words)
    changes = []
    for theirs, ours in overlaps(their_changes, our_changes):
        if not (theirs and ours) or theirs == ours:
            changes += theirs or ours
        elif keep_both and all(change.start == change.end for change in theirs + ours):
            changes += ours + theirs
        else:
            return None
    for first, second in pairwise(changes):
        if first.end == second.start and _run_together(old, first, second):
            return None
    text = "".join(spliced(old, changes))
    return text if text == terminated(text) else None


def _phrases(old: list[str], new: list[str]) -> list[Splice]:
    """Changes by words. Two with only blanks between them are one: the blanks match by chance."""
    phrases: list[Splice] = []
    for change in splices(old, new):
        if phrases and not "".join(gap := old[phrases[-1].end : change.start]).strip(" \t"):
            last = phrases.pop()
            change = Splice(last.start, change.end, [*last.new, *gap, *change.new])
        phrases.append(change)
    return phrases


def _run_together(old: list[str], first: Splice, second: Splice) -> bool:
    """Whether touching changes would make a new word, or leave typing behind on a line that is gone."""
    left, right = "".join(first.new), "".join(second.new)
    if re.fullmatch(r"\w\w", left[-1:] + right[:1]):
        return True
    return bool(left) and not left.endswith("\n") and "\n" in old[second.start : second.end]


def overlaps(theirs: list[Splice], ours: list[Splice]) -> Iterator[Overlap]:
    """Both sides' changes in order, grouped where they share an item or insert at one place."""
    ordered = sorted(
        [(change, 0) for change in theirs] + [(change, 1) for change in ours], key=lambda each: each[0][:2]
    )
    group: Overlap = ([], [])
    start = end = -1
    for change, side in ordered:
        if change.start >= end and not start == end == change.start == change.end:
            if any(group):
                yield group
            group, start = ([], []), change.start
        group[side].append(change)
        end = max(end, change.end)
    if any(group):
        yield group


def _not_repeated(changes: list[Splice], others: list[Splice]) -> list[Splice]:
    """Without the insertions that the other side makes too, at the same place, as part of its own change."""
    touching = {place: "\n" + "".join(other.new) for other in others for place in other[:2]}
    return [
        change
        for change in changes
        if change.start != change.end
        or not (added := "".join(change.new)).strip()
        or "\n" + added not in touching.get(change.start, "")
    ]


def _region(old: list[str], start: int, end: int, changes: list[Splice]) -> str:
    moved = (Splice(change.start - start, change.end - start, change.new) for change in changes)
    return "".join(spliced(old[start:end], moved))


def _from_the_end(old: list[str], new: list[str]) -> list[Splice]:
    backwards = reversed(splices(old[::-1], new[::-1]))
    return [Splice(len(old) - end, len(old) - start, lines[::-1]) for start, end, lines in backwards]


def _without_blanks(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not line.isspace()]


def _unplaced(live: list[str], change: Splice) -> Conflict:
    return Conflict(change.start, "".join(live[change.start : change.end + 1]), "".join(change.new))
