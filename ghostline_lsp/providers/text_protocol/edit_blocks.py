"""Edits as SEARCH/REPLACE blocks, which small models write far more reliably than JSON."""

import re
from dataclasses import dataclass

from ghostline_lsp.messages import ToolCall
from ghostline_lsp.providers.wires.draft import CUT_OFF, new_call_id

_SEARCH = re.compile(r"<{5,9} ?SEARCH\s*")
_DIVIDER = re.compile(r"={7}\s*")
_REPLACE = re.compile(r">{5,9} ?REPLACE\s*")
_FENCE = re.compile(r"\s*(```+|~~~+)[\w+#-]*\s*")
_DECORATION = re.compile(r"^(#+ |```+|(file|path): *)|:$", re.IGNORECASE)

NO_PATH = "This edit block did not run. Put the file's path alone on the line before it."
NO_DIVIDER = "This edit block did not run. It needs exactly one ======= line: quote fewer lines."


@dataclass
class _Block:
    path: str
    lines: list[str]
    closed: bool = False


def write_block(path: str, old: str, new: str) -> str:
    old, new = (text if not text or text.endswith("\n") else f"{text}\n" for text in (old, new))
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```"


def split_edits(text: str) -> tuple[str, list[ToolCall]]:
    """The text without its edit blocks, and the calls that they stand for: one for neighbours in a file."""
    prose, blocks = _split(text)
    calls: list[ToolCall] = []
    for call in map(_call, blocks):
        last = calls[-1].arguments if calls else {}
        if "edits" in last and "edits" in call.arguments and last["path"] == call.arguments["path"]:
            last["edits"] += call.arguments["edits"]
        else:
            calls.append(call)
    return prose, calls


def _split(text: str) -> tuple[str, list[_Block]]:
    prose: list[str] = []
    blocks: list[_Block] = []
    just_closed = False
    for line in re.split(r"\r?\n", text):
        if blocks and not blocks[-1].closed:
            just_closed = blocks[-1].closed = bool(_REPLACE.fullmatch(line))
            if not just_closed:
                blocks[-1].lines.append(line)
        elif _SEARCH.fullmatch(line):
            blocks.append(_Block(_take_path(prose) or (blocks[-1].path if blocks else ""), []))
        else:
            if not (just_closed and _FENCE.fullmatch(line)):
                prose.append(line)
            just_closed = False
    return "\n".join(prose), blocks


def _take_path(prose: list[str]) -> str:
    """Remove the block's opening fence and its path, in either order, from the end of the prose."""
    _drop_fences(prose)
    line = prose[-1].strip() if prose else ""
    path = _DECORATION.sub("", line).strip("`*\"' ")
    # A path with spaces is told from a sentence by its suffix.
    named = " " not in path or (not line.endswith(":") and re.fullmatch(r"\S+( \S+){1,3}\.\w+", path))
    if not (named and re.search(r"\w$", path)):
        return ""
    prose.pop()
    if prose and _FENCE.fullmatch(prose[-1]):
        prose.pop()
    return path


def _drop_fences(prose: list[str]) -> None:
    while prose and (not prose[-1].strip() or _FENCE.fullmatch(prose[-1])):
        prose.pop()


def _call(block: _Block) -> ToolCall:
    dividers = [index for index, line in enumerate(block.lines) if _DIVIDER.fullmatch(line)]
    if not block.closed:
        return ToolCall(new_call_id(), "edit_file", {}, CUT_OFF)
    if not block.path:
        return ToolCall(new_call_id(), "edit_file", {}, NO_PATH)
    if not dividers or (len(dividers) > 1 and dividers[0] > 0):
        return ToolCall(new_call_id(), "edit_file", {}, NO_DIVIDER)
    old, new = "\n".join(block.lines[: dividers[0]]), "\n".join(block.lines[dividers[0] + 1 :])
    if not old.strip():
        return ToolCall(new_call_id(), "write_file", {"path": block.path, "content": new and f"{new}\n"})
    if dividers[0] == len(block.lines) - 1:
        old += "\n"  # Deleted lines take their line end with them.
    return ToolCall(new_call_id(), "edit_file", {"path": block.path, "edits": [{"old": old, "new": new}]})
