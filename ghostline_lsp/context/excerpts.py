"""Files, or the part of them that fits, as attachments."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from ghostline_lsp.context.tokens import shorten, text_tokens
from ghostline_lsp.messages import Attachment
from ghostline_lsp.text.lines import split_lines, with_lf
from ghostline_lsp.tools.scope import Scope

TAG_TOKENS = 30


def may_show(scope: Scope, path: Path) -> bool:
    """Whether a real path may reach the model without a call that the gate has checked."""
    return scope.workspace.contains(path) and scope.gate.may_read(path)


async def file_excerpt(scope: Scope, path: Path, tokens: int, around: int = 0) -> Attachment:
    """The whole file if it fits, else the lines around line `around` (from 0). It counts as read."""
    document = await scope.workspace.read(path)
    scope.seen.record(document)
    label, text = scope.workspace.label(path), with_lf(document.text)
    tokens -= TAG_TOKENS + text_tokens(label)
    if (whole := text_tokens(text)) <= tokens:
        return Attachment("file", text, label)
    lines = split_lines(text)
    starts = [0, *accumulate(map(len, lines))]
    chars = len(text) * max(tokens, 0) // whole
    middle = starts[min(around, len(lines))]
    first = min(
        bisect_right(starts, min(middle - chars // 3, len(text) - chars)), around, max(len(lines) - 1, 0)
    )
    end = max(bisect_right(starts, starts[first] + chars) - 1, first + 1)
    origin = f"{label}, only lines {first + 1}-{end} of {len(lines)}"
    return Attachment("file", shorten("".join(lines[first:end]), tokens + TAG_TOKENS // 3), origin)


def lines_of(text: str, first_line: int, last_line: int) -> str:
    """Lines count from 1, and include the last."""
    return "\n".join(with_lf(text).split("\n", last_line)[max(first_line, 1) - 1 : last_line])
