"""Small helpers for text that people read."""

SET_UP = "/setup (in a shell, `ghostline-lsp setup`)"
"""A run that fails with `/setup` in its advice gets a button for it."""


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
