"""Code and prose as words for FTS5."""

import re

MAX_TERMS = 24

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]{2,64}")
_FILLERS = frozenset(
    """about after all also an and any are as at be been but by can could did do does for from had has have
    here how if in into is it its me my no not of on or our please should so some than that the their them
    then there these they this to us was we were what when where which while who why will with would you your
    """.split()  # noqa: SIM905
)


def split_identifiers(text: str) -> str:
    """`parseHTTPDate` becomes three words. The tokenizer itself splits at underscores."""
    return _HUMP.sub(" ", text)


def any_word_of(text: str) -> str:
    """A MATCH expression in which nothing of the text is syntax. Empty if it has no telling word."""
    start = text[:4_000]
    words = dict.fromkeys(_WORD.findall(f"{split_identifiers(start)} {start}".lower()))
    return " OR ".join([f'"{word}"' for word in words if word not in _FILLERS][:MAX_TERMS])
