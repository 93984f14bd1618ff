"""A command's output as a terminal would have left it on the screen."""

import re

KEPT_CHARS = 20_000

# A code that the end of the text cuts short matches too, so that half of one never shows.
_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]?|\][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~]?)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class Output:
    def __init__(self) -> None:
        self._raw_line = ""
        self._shown_line = ""

    def feed(self, piece: str) -> tuple[int, str]:
        """How many characters to take off the end of what is shown, and what to add then."""
        raw = self._raw_line + piece
        text = "\n".join(map(_last_drawn, _CONTROL.sub("", _CODE.sub("", raw)).split("\n")))
        before = self._shown_line
        self._raw_line = raw.rpartition("\n")[2]
        self._shown_line = text.rpartition("\n")[2]
        if len(self._raw_line) > KEPT_CHARS:  # a line with no end would be cleaned again for each piece
            self._raw_line = self._shown_line = self._shown_line[-KEPT_CHARS // 10 :]
        return (0, text[len(before) :]) if text.startswith(before) else (len(before), text)


def trimmed(text: str) -> str:
    """Its end, from the start of a line."""
    if len(text) <= KEPT_CHARS:
        return text
    end = text[-KEPT_CHARS:]
    return "…\n" + (end.partition("\n")[2] or end)


def _last_drawn(line: str) -> str:
    """A progress bar draws its line again after a carriage return."""
    return line.rstrip("\r").rpartition("\r")[2]
