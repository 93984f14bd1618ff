"""Taking a change back out of one line, word by word. Blanks go with the word that follows them."""

import re
from itertools import pairwise
from typing import NamedTuple

from ghostline_lsp.text.diff import splices
from ghostline_lsp.text.merge import MAX_REGION_CHARS, overlaps

_WORD = re.compile(r"([ \t]*)(\w+|.)", re.DOTALL)


class _Word(NamedTuple):
    blanks: str
    text: str


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def revert_words(base: str, edited: str, live: str) -> str | None:
    """`live` without the change from `base` to `edited`. None if the user changed the same words."""
    if max(len(base), len(edited), len(live)) > MAX_REGION_CHARS:
        return None
    was, made, now = (
        [_Word(*found) for found in _WORD.findall(line.lstrip(" \t"))] for line in (base, edited, live)
    )
    typing, reverting = (
        splices([word.text for word in made], [word.text for word in side]) for side in (now, was)
    )
    if was and made and typing and typing[0].end == 0:
        # The user typed in front of the line, so its first word needs the blanks that they left.
        was[0] = was[0]._replace(blanks=now[len(typing[0].new)].blanks)
    words: list[_Word] = []
    at = at_was = at_now = 0

    def copy_up_to(stop: int) -> None:
        nonlocal at, at_was, at_now
        while at < stop:
            words.append(was[at_was] if now[at_now] == made[at] else now[at_now])
            at, at_was, at_now = at + 1, at_was + 1, at_now + 1

    for theirs, ours in overlaps(typing, reverting):
        if theirs and ours and theirs != ours:
            if any(start != end for start, end, _ in theirs + ours):
                return None
            # The user typed where words were removed. Those come back first, unless they were retyped.
            copy_up_to(ours[0].start)
            restored, typed = ours[0].new, theirs[0].new
            words += [] if typed[: len(restored)] == restored else was[at_was : at_was + len(restored)]
            at_was, ours = at_was + len(restored), []
        for start, end, new in theirs or ours:
            copy_up_to(start)
            words += now[at_now : at_now + len(new)] if theirs else was[at_was : at_was + len(new)]
            at_now += len(new) if theirs else end - start
            at_was += len(new) if ours else end - start
            at = end
    copy_up_to(len(made))
    if any(re.fullmatch(r"\w\w", left.text[-1] + "".join(right)[0]) for left, right in pairwise(words)):
        return None  # Two words would run together into a new one.
    indent = indentation(base if indentation(live) == indentation(edited) else live)
    return indent + "".join(blanks + text for blanks, text in words).lstrip(" \t")
