"""A program's output, in bounded memory."""

import codecs
import re

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0e-\x1f\x7f]")
_LAST_RETURNS = re.compile(r"\r(?<!\r\r)\r*+$", re.MULTILINE)
_OVERDRAWN = re.compile(r"^.*\r", re.MULTILINE)
MAX_LOG_BYTES = 10_000_000


class Output:
    """Keeps the head and the tail of what arrived since it was last taken."""

    def __init__(self, head: int = 8_000, tail: int = 16_000, *, log: bool = False) -> None:
        self.log = bytearray() if log else None
        """All that ever arrived, up to a limit."""
        self._head_limit, self._tail_limit = head, tail
        self._head = self._tail = b""
        self.size = 0
        """In bytes, with what is left out."""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def __bool__(self) -> bool:
        return self.size > 0

    @property
    def is_cut(self) -> bool:
        """Whether `take` would leave something out."""
        return self.size > len(self._head) + len(self._tail)

    @property
    def log_is_full(self) -> bool:
        return len(self.log or b"") == MAX_LOG_BYTES

    def add(self, data: bytes) -> None:
        if self.log is not None:
            self.log += data[: MAX_LOG_BYTES - len(self.log)]
        self.size += len(data)
        if (room := self._head_limit - len(self._head)) > 0:
            self._head, data = self._head + data[:room], data[room:]
        self._tail = (self._tail + data[-self._tail_limit :])[-self._tail_limit :]

    def take(self) -> str:
        cut = self.size - len(self._head) - len(self._tail)
        gap = f"\n[… {cut:,} bytes left out …]\n".encode() if cut else b""
        text = self._decoder.decode(self._head + gap + self._tail)
        self._head, self._tail, self.size = b"", b"", 0
        return plain(text)


def plain(text: str) -> str:
    """With no terminal escapes, and of a line that was redrawn only its last state."""
    text = _LAST_RETURNS.sub("", _ESCAPE.sub("", text))
    return _OVERDRAWN.sub("", text) if "\r" in text else text
