"""`ghostline: …` comments, which are prompts written where they apply."""

import re
from dataclasses import dataclass

from ghostline_lsp.text.lines import split_lines

_COMMENT = re.compile(
    r"""(?:\#+|//+!?|--+|;+|%+|/\*+|<!--|\(\*|\{-|\{/\*|^[ \t]*(?:\*|"|'|REM))[ \t]*
    ghostline:[ \t]*(?P<prompt>\S.*)""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSER = re.compile(r"(?:\*/\}?|-->|\*\)|-\})")
_MARK = re.compile("ghostline:", re.IGNORECASE)
MAX_LINE_CHARS = 2000


@dataclass(frozen=True)
class Comment:
    line: int
    prompt: str
    text: str
    """The comment with its delimiters, and without any code on its line."""

    def removed_from(self, text: str) -> str:
        """A comment that has its line to itself takes the line along."""
        lines = split_lines(text)
        left, _, right = lines[self.line].partition(self.text)
        if right.strip():
            lines[self.line] = left + right.lstrip(" \t")
        else:
            lines[self.line] = left.rstrip() + right.lstrip(" \t") if left.strip() else ""
        return "".join(lines)


def comment_on(line: str, number: int) -> Comment | None:
    if len(line) > MAX_LINE_CHARS or not _MARK.search(line) or not (found := _COMMENT.search(line)):
        return None
    before = line[: found.start()]
    if before.count('"') % 2 or before.count("`") % 2 or before.endswith("'"):
        return None  # It is inside a string.
    closer = _CLOSER.search(line, found.start("prompt"))
    prompt = line[found.start("prompt") : closer.start() if closer else None].strip()
    return (
        Comment(number, prompt, line[found.start() : closer.end() if closer else None].strip())
        if prompt
        else None
    )


def comments_in(text: str) -> list[Comment]:
    if not _MARK.search(text):
        return []
    return [comment for number, line in enumerate(text.split("\n")) if (comment := comment_on(line, number))]
