"""Tells reasoning from the answer, where a server leaves it in the text between `<think>` tags."""

import re
from collections.abc import Callable
from typing import Literal

NAMES = ("think", "thinking", "thought")
_OPENING = re.compile(rf"\s*<({'|'.join(NAMES)})>")


class ThinkTags:
    """Only a tag at the very start counts. A tag may come in pieces, so what could begin one is held back."""

    def __init__(self, say: Callable[[str], None], think: Callable[[str], None]) -> None:
        self._say, self._think = say, think
        self._state: Literal["start", "thinking", "after", "answer"] = "start"
        self._held = ""
        self._closing = ""
        self._parts: list[str] = []

    @property
    def written(self) -> str:
        """All the text as it came."""
        return "".join(self._parts)

    @property
    def found(self) -> bool:
        return bool(self._closing)

    def feed(self, text: str) -> None:
        self._parts.append(text)
        text, self._held = self._held + text, ""
        if self._state == "start":
            if opening := _OPENING.match(text):
                self._state, self._closing, text = "thinking", f"</{opening[1]}>", text[opening.end() :]
            elif any(f"<{name}>".startswith(text.lstrip()) for name in NAMES):
                self._held, text = text, ""
            else:
                self._state = "answer"
        if self._state == "thinking":
            thought, closed, text = text.partition(self._closing)
            if closed:
                self._state = "after"
            elif (at := thought.rfind("<")) >= 0 and self._closing.startswith(thought[at:]):
                thought, self._held = thought[:at], thought[at:]
            self._think(thought)
        if self._state == "after" and (text := text.lstrip()):
            self._state = "answer"
        self._say(text)

    def close(self) -> None:
        held, self._held = self._held, ""
        (self._think if self._state == "thinking" else self._say)(held)
