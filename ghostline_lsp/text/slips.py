"""Things that a model writes by mistake, and that must never reach a file."""

import re
from collections.abc import Sequence

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.diff import splices
from ghostline_lsp.text.lines import split_lines, with_lf

GUTTER = re.compile(r" *(\d+) ?[|\t│→]")
COMMENT = r"(?:#|//|/\*|\{/\*|<!--|--|;|%|[(\[<](?=\.\.\.\s|…|rest |existing ))"
DOTS = r"(?:\.\.\.|…)"
THINGS = r"(?:code|file|class|function|method|implementation|content|import|line|logic|module|body|test)"
ELISION = r"\b(?:rest|remain\w*|existing|unchanged|same|previous|omitted|as before|other|more|etc)\b"
LEFT_OUT = r"(?:unchanged|no changes?|same as (?:before|above)|snip|truncated|omitted)"
PLACEHOLDER = re.compile(
    rf"(?={COMMENT}|{DOTS}\s)(?=\W*{DOTS}|.*{DOTS}\W*$)[^=]*{ELISION}[^=;,]*$"
    rf"|{COMMENT}\W*(?:the )?(?:rest|remainder) of (?:the |this |your )?{THINGS}\w*\W*$"
    rf"|{COMMENT}\W*(?:the |all |keep )?(?:rest|remaining|existing|previous|other|everything else)\b"
    rf".{{0,40}}\b(?:unchanged|the same|omitted|as before|as is|here)\W*$"
    rf"|{COMMENT}\W*(?:keep )?(?:existing|unchanged|previous) {THINGS}s?\W*$",
    re.IGNORECASE,
)
LIKELY_PLACEHOLDER = re.compile(
    rf"{COMMENT}+ *{DOTS} *(?:\*/\}}?|-->)?$"
    rf"|(?:{COMMENT}|[(\[](?=unchanged))\W*{LEFT_OUT}\W*$"
    rf"|{COMMENT}.*(?:for brevity|{DOTS}\W*lines \d)"
    rf"|.*{DOTS} (?:the )?rest\b.{{0,40}}\bunchanged\W*$",
    re.IGNORECASE,
)
"""A comment that might be meant, unless it comes in the place of more lines."""


def is_numbered(lines: Sequence[str]) -> bool:
    """Whether these lines were copied from a listing, with its numbers."""
    numbers = [int(match[1]) for line in lines if (match := GUTTER.match(line[:12]))]
    return bool(lines) and len(numbers) == len(lines) and numbers == sorted(set(numbers))


def refuse_slips(before: str, after: str) -> None:
    """Raises if the change has a placeholder in place of code, or line numbers from a listing."""
    old = split_lines(with_lf(before))
    changes = splices(old, split_lines(with_lf(after)))
    lost = sum(end - start - len(new) for start, end, new in changes)
    for start, end, new in changes:
        for line in (line.strip() for line in new if len(line) < 200):
            stands_in = (PLACEHOLDER.match(line) and (end > start or lost > 0)) or (
                LIKELY_PLACEHOLDER.match(line) and end - start > len(new)
            )
            if stands_in and line not in map(str.strip, old):
                raise GhostlineError(
                    f"Nothing was changed: {line!r} is a placeholder, and would replace real code. "
                    "Write the text out in full, or use edit_file on just the lines that change."
                )
        if end > start and is_numbered(new) and not any(GUTTER.match(line) for line in old):
            first = GUTTER.match(new[0])
            if first and int(first[1]) == start + 1:
                raise GhostlineError(
                    "Nothing was changed: the new text starts with line numbers. Leave them out."
                )
