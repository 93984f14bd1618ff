"""Inline completion: what to insert at the cursor."""

import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.predict.context import Context
from ghostline_lsp.predict.service import Service
from ghostline_lsp.predict.trim import trim

CACHED = 32
COMPARED_CHARS = 2000
"""So much on each side of the cursor must be unchanged for a cached completion to hold."""
MAX_LINE_CHARS = 1000
_ROOM_TO_COMPLETE = re.compile(r"(?!\w).{0,8}|\W*")
"""Right of the cursor. Within a word or ahead of much text, a completion is seldom right."""


@dataclass(frozen=True)
class Cursor:
    path: Path
    text: str
    """With LF line ends."""
    offset: int

    @property
    def line(self) -> tuple[str, str]:
        """Its parts before and after the cursor."""
        start, end = self.text.rfind("\n", 0, self.offset) + 1, self.text.find("\n", self.offset)
        return self.text[start : self.offset], self.text[self.offset : end if end >= 0 else None]


@dataclass(frozen=True)
class _Cached:
    path: Path
    offset: int
    before: str
    after: str
    completion: str

    def rest_at(self, cursor: Cursor) -> str | None:
        """What is left of the completion, if the user has only typed its start since."""
        typed, text = cursor.offset - self.offset, cursor.text
        fits = (
            0 <= typed < max(len(self.completion), 1)
            and text.endswith(self.before + self.completion[:typed], 0, cursor.offset)
            and text[cursor.offset : cursor.offset + COMPARED_CHARS] == self.after
            and cursor.path == self.path
        )
        return self.completion[typed:] if fits else None


class Completer:
    def __init__(self, context: Context, service: Service) -> None:
        self._context, self.service = context, service
        self._cache: deque[_Cached] = deque(maxlen=CACHED)

    def known(self, cursor: Cursor, *, asked_for: bool = False) -> str | None:
        """The answer, if it needs no model. It is empty where there is nothing to offer."""
        typed, rest = cursor.line
        line = typed + rest
        if not self._context.may_send(cursor.path) or len(line) > MAX_LINE_CHARS or redact(line) != line:
            return ""
        for cached in self._cache:
            if (left := cached.rest_at(cursor)) is not None and (left or not asked_for):
                return left
        if self.service.is_resting or not (asked_for or _ROOM_TO_COMPLETE.fullmatch(rest.rstrip())):
            return ""
        return None

    async def ask(self, cursor: Cursor) -> str:
        """The model's answer, for a cursor of which nothing is `known`."""
        path, text, offset = cursor.path, cursor.text, cursor.offset
        gap = self._context.gap(path, text, offset)
        if (filling := await self.service.complete(gap)) is None:
            return ""
        completion = trim(filling.text, gap.prefix, gap.suffix, cut=filling.cut)
        before, after = text[max(offset - COMPARED_CHARS, 0) : offset], text[offset : offset + COMPARED_CHARS]
        self._cache.appendleft(_Cached(path, offset, before, after, completion))
        return completion
