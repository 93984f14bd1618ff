"""Glob syntax, as ignore files and searches share it."""

import re

_PARTS = re.compile(r"\\.|\*\*+/|\*+|\[[!^]?[^]/\\[]+]|\{[^{}]*}|.", re.DOTALL)
_BETWEEN_STARS = re.compile(r"\[\^/]\*((?:\\.|\[\^/](?!\*)|\[[^]/]+]|[^[(./\\|)])+)(?=\[\^/]\*)")


def glob_to_regex(glob: str) -> str:
    # Text between two stars may as well match at its first chance. Trying every place can take for ever.
    return _BETWEEN_STARS.sub(r"(?>[^/]*?\1)", "".join(map(_translate, _PARTS.findall(glob))))


def _translate(part: str) -> str:
    if part.startswith("**"):
        return "(?:.*/)?" if part.endswith("/") else ".*"
    if len(part) == 1 or part.startswith("\\"):
        return {"*": "[^/]*", "?": "[^/]"}.get(part) or re.escape(part[-1])
    if part.startswith("{"):
        return f"(?:{'|'.join(map(glob_to_regex, part[1:-1].split(',')))})"
    return part.replace("[!", "[^", 1)
