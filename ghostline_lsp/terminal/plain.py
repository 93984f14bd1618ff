"""Text that cannot act on a terminal."""

import re

_LINE_END = re.compile(r"\r+(?=\n|\Z)")
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Controls, and the characters that reorder text, are spelt out. It works on any piece of a stream."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], _LINE_END.sub("", text))
