"""A program's output, in constant memory."""

import codecs
import re

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0e-\x1f\x7f]")


class Output:
    """Keeps the head and the tail of what arrived since it was last taken."""

    def __init__(self, head: int = 8_000, tail: int = 16_000) -> None:
        self._head_limit, self._tail_limit = head, tail
        self._head = self._tail = b""
        self._size = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def __bool__(self) -> bool:
        return self._size > 0

    def add(self, data: bytes) -> None:
        self._size += len(data)
        if (room := self._head_limit - len(self._head)) > 0:
            self._head, data = self._head + data[:room], data[room:]
        self._tail = (self._tail + data[-self._tail_limit :])[-self._tail_limit :]

    def take(self) -> str:
        """As plain text: no terminal escapes, and of a line that was redrawn only its last state."""
        cut = self._size - len(self._head) - len(self._tail)
        gap = f"\n[… {cut:,} bytes left out …]\n".encode() if cut else b""
        text = _ESCAPE.sub("", self._decoder.decode(self._head + gap + self._tail))
        self._head, self._tail, self._size = b"", b"", 0
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
