"""Claude Code's tool names and arguments, mapped to ours and back. Rules, sub-agents and hooks share it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ghostline_lsp.settings.safety import RULE

Arguments = Mapping[str, Any]


@dataclass(frozen=True)
class Counterpart:
    theirs: str
    ours: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    """Our name for an argument, mapped to theirs, where the two differ."""
    also: tuple[str, ...] = ()
    """More of our tools, whose work that one tool does in Claude Code."""


COUNTERPARTS = (
    Counterpart("Bash", "run_command", {"background": "run_in_background"}, ("run_python", "check_job")),
    Counterpart(
        "Read",
        "read_file",
        {"path": "file_path", "start_line": "offset"},
        ("list_directory", "get_file_info"),
    ),
    Counterpart("Edit", "edit_file", {"path": "file_path"}, ("apply_patch", "rename_symbol")),
    Counterpart("MultiEdit", "edit_file", {"path": "file_path"}),
    Counterpart(
        "Write", "write_file", {"path": "file_path"}, ("create_directory", "delete_file", "rename_file")
    ),
    Counterpart(
        "Grep",
        "search_code",
        {"query": "pattern", "file_pattern": "glob"},
        ("search_symbols", "search_by_meaning"),
    ),
    Counterpart("Glob", "find_files"),
    Counterpart("LS", "list_directory"),
    Counterpart("LSP", "find_references", also=("get_diagnostics",)),
    Counterpart("WebFetch", "fetch_page", also=("http_request",)),
    Counterpart("WebSearch", "web_search"),
    Counterpart("Agent", "delegate", {"task": "prompt", "agent": "subagent_type"}),
    Counterpart("Task", "delegate", {"task": "prompt", "agent": "subagent_type"}),
    Counterpart("Skill", "use_skill", {"name": "skill"}),
    Counterpart("TodoWrite", "set_todos"),
    Counterpart("AskUserQuestion", "ask_user"),
    Counterpart("BashOutput", "check_job"),
    Counterpart("KillShell", "check_job"),
)
"""Of two rows for one tool of ours, the first has the name that hooks are given."""
_REPLACEMENT = {"old": "old_string", "new": "new_string", "all": "replace_all"}
_BY_THEIR_NAME = {row.theirs: row for row in COUNTERPARTS}
_BY_OUR_NAME = {row.ours: row for row in reversed(COUNTERPARTS)}


def our_tools(name: str) -> tuple[str, ...]:
    """The tools that a name stands for, as `fnmatch` patterns. Any other name stands for itself."""
    if row := _BY_THEIR_NAME.get(name):
        return row.ours, *row.also
    is_whole_server = name.startswith("mcp__") and name.count("__") == 1 and "*" not in name
    return (f"{name}__*",) if is_whole_server else (name,)


def their_names(tool: str) -> tuple[str, ...]:
    """Every name under which a hook's matcher may mean one of our tools."""
    return tuple(row.theirs for row in COUNTERPARTS if tool in (row.ours, *row.also))


def our_rules(text: str) -> list[str]:
    """A rule in Claude Code's form, such as `Bash(npm test:*)`, in ours. Any other rule stays as it is."""
    if not (form := RULE.fullmatch(text)):
        return [text]
    if not (pattern := form["pattern"]) or text == "Bash(*)":
        return list(our_tools(form["tool"]))
    if not (row := _BY_THEIR_NAME.get(form["tool"])):
        return [text]
    if row.ours == "run_command" and pattern.endswith(":*"):
        # It means any continuation: `npm run test:*` covers `test:unit`, but `ls:*` does not cover `lsof`.
        return [f"run_command({pattern[:-2]}{'*' if ' ' in pattern else ' *'})"]
    if row.ours == "fetch_page":
        return [f"{tool}({pattern.removeprefix('domain:')})" for tool in (row.ours, *row.also)]
    return [f"{row.ours}({pattern[1:] if pattern.startswith('//') else pattern})"]


def granted_rules(text: str) -> list[str]:
    """`our_rules`, for a skill's `allowed-tools`. It leaves out what Claude Code's tool cannot do."""
    wider = ("delete_file", "rename_file", "http_request")
    return [rule for rule in our_rules(text) if rule == text or not rule.startswith(wider)]


def to_claude(tool: str, arguments: Arguments, locate: Callable[[str], Path]) -> tuple[str, dict[str, Any]]:
    """A valid call as Claude Code would have made it. `locate` makes a path absolute, as scripts expect.

    A tool with no counterpart keeps its name and arguments.
    """
    if not (row := _BY_OUR_NAME.get(tool)):
        return tool, dict(arguments)
    given = _renamed({name: value for name, value in arguments.items() if value is not None}, row.arguments)
    if "file_path" in given:
        given["file_path"] = str(locate(given["file_path"]))
    if tool == "run_command" and "timeout" in given:
        given["timeout"] = round(given["timeout"] * 1000)
    if tool == "read_file" and "end_line" in given:
        given["limit"] = given.pop("end_line") - given.get("offset", 1) + 1
    if tool == "edit_file":
        edits = [_renamed(edit, _REPLACEMENT) for edit in given.pop("edits")]
        return ("Edit", given | edits[0]) if len(edits) == 1 else ("MultiEdit", given | {"edits": edits})
    return row.theirs, given


def from_claude(tool: str, arguments: Arguments) -> dict[str, Any]:
    """The reverse of `to_claude`, for our tool `tool`. What is malformed is left for that tool to refuse."""
    if not (row := _BY_OUR_NAME.get(tool)):
        return dict(arguments)
    given = _renamed(arguments, _reversed(row.arguments))
    given.pop("description", None)  # a caption, which none of ours takes
    if tool == "run_command" and isinstance(given.get("timeout"), int | float):
        given["timeout"] /= 1000
    if tool == "read_file" and isinstance(given.get("limit"), int):
        first = given.get("start_line")
        given["end_line"] = (first if isinstance(first, int) else 1) + given.pop("limit") - 1
    if tool == "edit_file":
        single = {name: given.pop(name) for name in _REPLACEMENT.values() if name in given}
        if isinstance(edits := given.get("edits", [single]), list):
            names = _reversed(_REPLACEMENT)
            given["edits"] = [_renamed(edit, names) if isinstance(edit, dict) else edit for edit in edits]
    return given


def _renamed(arguments: Arguments, names: Mapping[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in arguments.items()}


def _reversed(names: Mapping[str, str]) -> dict[str, str]:
    return {theirs: ours for ours, theirs in names.items()}
