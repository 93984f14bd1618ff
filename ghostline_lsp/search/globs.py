"""The one glob dialect of ignore files, searches and rules: that of `.gitignore`, with `{a,b}` added."""

import re

MAX_ALTERNATIVES = 1_000

_PARTS = re.compile(r"\\.|(?<![^/])\*\*(?:/|\Z)|\*+|\[[!^]?[^]/\\[]+]|.", re.DOTALL)
_BETWEEN_STARS = re.compile(r"\[\^/]\*((?:\\.|\[\^/](?!\*)|\[(?:\^/)?[^]/]+]|[^[(./\\|)])+)(?=\[\^/]\*)")
_BRACES = re.compile(r"\\.|\[[^]/\\[]+]|\{(?P<choices>(?:\\.|[^{}\\])+)}", re.DOTALL)


def alternatives(glob: str) -> list[str]:
    """The globs that its braces stand for. Raises `re.error` if there are too many."""
    found, waiting = [], [glob]
    while waiting:
        glob = waiting.pop()
        if group := next((each for each in _BRACES.finditer(glob) if each["choices"]), None):
            choices = reversed(re.split(r"(?<!\\),", group["choices"]))
            waiting += [glob[: group.start()] + choice + glob[group.end() :] for choice in choices]
        else:
            found.append(glob)
        if len(found) + len(waiting) > MAX_ALTERNATIVES:
            raise re.error(f"its braces have over {MAX_ALTERNATIVES:,} combinations")
    return list(dict.fromkeys(found))


def glob_to_regex(glob: str) -> str:
    """For a whole path. Raises `re.error`."""
    return f"(?:{'|'.join(map(_to_regex, alternatives(glob)))})"


def from_the_top(line: str) -> str:
    """A line of `.gitignore` as a glob for whole paths. With no slash before its end, it fits any depth."""
    glob = line.removesuffix("/")
    return glob.removeprefix("/") if "/" in glob else f"**/{glob}"


def line_to_regex(line: str) -> str:
    """For the paths that a line names, and all inside them. A folder's path must end in a slash.

    Braces are plain characters here: pass each of the line's `alternatives`.
    """
    glob = from_the_top(line)
    if line.endswith("/"):
        return _to_regex(glob.removesuffix("/**")) + "/.*"
    return _to_regex(glob) + "(?:/.*)?"


def escape(text: str) -> str:
    return re.sub(r"[\\*?[{}]", r"\\\g<0>", text)


def _to_regex(glob: str) -> str:
    parts = _PARTS.findall(glob)
    last = len(parts) - 1
    regex = "".join(
        _translate(part, whole_name=(index == 0 or parts[index - 1].endswith("/")), last=index == last)
        for index, part in enumerate(parts)
    )
    # Text between two stars may as well match at its first chance. Trying every place can take for ever.
    return _BETWEEN_STARS.sub(r"(?>[^/]*?\1)", regex)


def _translate(part: str, *, whole_name: bool, last: bool) -> str:
    if part == "**/":
        return "(?:.*/)?"
    if part.startswith("*"):
        if whole_name and last:
            return ".*" if part == "**" else "[^/]+"
        return "[^/]*"
    if len(part) == 1 or part.startswith("\\"):
        return "[^/]" if part == "?" else re.escape(part[-1])
    return re.sub(r"^\[[!^]", "[^/", part) if part[2] != "-" else part.replace("[!", "[^", 1)
