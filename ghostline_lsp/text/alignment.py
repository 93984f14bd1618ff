"""Which line became which, where a diff only says that a block of lines changed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ghostline_lsp.text.diff import splices

LEAST_SIMILARITY = 0.5
MAX_COMPARISONS = 20_000
"""In a larger block, only lines that are equal but for blanks are paired."""
MAX_WRAPPED_LINES = 40

_LAYOUT = re.compile(r"\s+")
_TRAILING_COMMA = re.compile(r",(?=[)\]}])")


class Pair(NamedTuple):
    """Old lines, and what they became. Several on one side means that a formatter wrapped or joined them."""

    old: range
    new: range


def without_layout(text: str) -> str:
    """The text less all that formatters change: blanks, line breaks, quote style and trailing commas."""
    return _TRAILING_COMMA.sub("", _LAYOUT.sub("", text)).replace("'", '"')


def pair_lines(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """In order. An old line that is in no pair was removed, and a new one was added."""
    if len(old) == len(new) == 1:
        return [Pair(range(1), range(1))]
    old, new = [*map(without_layout, old)], [*map(without_layout, new)]
    if len(old) * len(new) > MAX_COMPARISONS:
        return _equal_lines(old, new)
    # best[i][j] is the highest score for old[i:] and new[j:], with the step that leads to it.
    best = [[(0.0, 1, 1, False)] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            options = [(best[i + 1][j][0], 1, 0, False), (best[i][j + 1][0], 0, 1, False)]
            if score := _similarity(old[i], new[j]):
                options.append((score + best[i + 1][j + 1][0], 1, 1, True))
            if count := _lines_that_spell(old[i], new, j):
                options.append((2 + best[i + 1][j + count][0], 1, count, True))
            if count := _lines_that_spell(new[j], old, i):
                options.append((2 + best[i + count][j + 1][0], count, 1, True))
            best[i][j] = max(options)
    pairs, i, j = [], 0, 0
    while i < len(old) and j < len(new):
        _, old_count, new_count, paired = best[i][j]
        if paired:
            pairs.append(Pair(range(i, i + old_count), range(j, j + new_count)))
        i, j = i + old_count, j + new_count
    return pairs


def _similarity(old: str, new: str) -> float:
    """0 for lines that have too little in common."""
    from rapidfuzz.distance import Indel

    if old == new:
        return 2 if old else 0.1
    score = Indel.normalized_similarity(old, new, score_cutoff=LEAST_SIMILARITY)
    # A long comment after a short line leaves the two dissimilar.
    return score or (LEAST_SIMILARITY if len(old) > 2 and old in new else 0)


def _lines_that_spell(whole: str, parts: Sequence[str], start: int) -> int:
    """How many of `parts`, from `start` on, join into `whole`. 0 unless it takes several."""
    joined = parts[start]
    if not joined or not whole.startswith(joined.removesuffix(",")):
        return 0
    for count, part in enumerate(parts[start + 1 : start + MAX_WRAPPED_LINES], 2):
        joined += part
        if part and without_layout(joined) == whole:
            return count
    return 0


def _equal_lines(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    pairs, position, shift = [], 0, 0
    for start, end, lines in [*splices(old, new), (len(old), len(old), ())]:
        pairs += [Pair(range(at, at + 1), range(at + shift, at + shift + 1)) for at in range(position, start)]
        position, shift = end, shift + len(lines) - (end - start)
    return pairs
