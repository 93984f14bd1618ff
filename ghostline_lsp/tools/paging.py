"""Long output, a page at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.tools.base import MAX_RESULT_CHARS, Result
from ghostline_lsp.tools.scope import Scope

MAX_ENTRIES = 200
MAX_CHARS = MAX_RESULT_CHARS - 500
LEAST_CHARS = 2_000


async def page_chars(scope: Scope) -> int:
    """A page fills about a quarter of the model's window at most."""
    try:
        window = (await scope.model_info()).context_tokens
    except GhostlineError:  # a tool that is run by a command needs no model
        return MAX_CHARS
    return max(LEAST_CHARS, min(window, MAX_CHARS))


@dataclass(frozen=True)
class Page:
    entries: list[str]
    offset: int
    more: bool

    @classmethod
    def of(cls, entries: Iterable[str], offset: int, chars: int) -> "Page":
        """Draws no more from `entries` than it needs."""
        taken: list[str] = []
        size = 0
        for entry in islice(entries, offset, None):
            size += len(entry) + 1
            if len(taken) == MAX_ENTRIES or (taken and size > chars):
                return cls(taken, offset, more=True)
            taken.append(entry)
        return cls(taken, offset, more=False)

    def result(self, *, empty: str) -> Result:
        text = "\n".join(self.entries) or (
            f"There is nothing past offset {self.offset}." if self.offset else empty
        )
        if self.more:
            text += (
                f"\n[Cut here. Narrow the call, or repeat it with offset={self.offset + len(self.entries)}.]"
            )
        return Result(text, f"{len(self.entries)}{'+' * self.more} found")
