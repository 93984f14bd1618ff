"""Long output, a page at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from ghostline_lsp.tools.base import Result

MAX_ENTRIES = 200
MAX_CHARS = 16_000


@dataclass(frozen=True)
class Page:
    entries: list[str]
    offset: int
    more: bool

    @classmethod
    def of(cls, entries: Iterable[str], offset: int) -> "Page":
        """Draws no more from `entries` than it needs."""
        taken: list[str] = []
        size = 0
        for entry in islice(entries, offset, None):
            size += len(entry) + 1
            if len(taken) == MAX_ENTRIES or (taken and size > MAX_CHARS):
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
