"""Calls in the forms that a model learned on other agents' tools, put into ours."""

import re
import shlex
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from ghostline_lsp.messages import ToolCall

Given = dict[str, Any]

IGNORE_CASE = ("-i", "ignore_case", "case_insensitive")
PATCH_IN_SHELL = re.compile(r"\s*apply_patch\s*<<\s*(['\"]?)(\w+)\1\n(?P<patch>.*)\n\2\s*", re.DOTALL)


def meant_call(call: ToolCall, tools: Collection[str]) -> ToolCall:
    """The tool that is meant: `functions.read_file` and `ReadFile` are `read_file`."""
    if call.name not in tools:
        spelled = _letters(call.name.partition("<|")[0].removeprefix("functions."))
        fits = [name for name in tools if _letters(name) == spelled]
        call = replace(call, name=fits[0]) if len(fits) == 1 else call
    if call.name == "run_command" and "apply_patch" in tools and call.arguments.keys() == {"command"}:
        line = _command(dict(call.arguments))["command"]
        if isinstance(line, str) and (found := PATCH_IN_SHELL.fullmatch(line)):
            return replace(call, name="apply_patch", arguments={"patch": found["patch"]})
    return call


def translated(tool: str, given: Given) -> Given:
    """Arguments that need more than a new name. Those with several meanings are left as they are."""
    return _TRANSLATIONS[tool](dict(given)) if tool in _TRANSLATIONS else given


def _lines(given: Given) -> Given:
    if not given.keys() & {"start_line", "end_line"}:
        match given:
            case {"view_range": [int(first), int(last)]}:
                del given["view_range"]
                given |= {"start_line": first, "end_line": last}
            case {"offset": int()}:
                given["start_line"] = max(given.pop("offset"), 1)
    if given.get("start_line") == 0:
        given["start_line"] = 1
    if given.get("end_line") == -1:
        del given["end_line"]
    match {"start_line": 1} | given:
        case {"start_line": int(first), "limit": int()} if "end_line" not in given:
            given["end_line"] = first + given.pop("limit") - 1
    return given


def _command(given: Given) -> Given:
    match given.get("command"):
        case ["bash" | "sh" | "/bin/bash", "-c" | "-lc", str(line)]:
            given["command"] = line
        case [str(program), _, *_] as words if " " not in program:  # or else it may be a list of lines
            given["command"] = shlex.join(map(str, words))
    if isinstance(given.get("timeout_ms"), int | float) and "timeout" not in given:
        given["timeout"] = given.pop("timeout_ms") / 1000
    return given


def _search(given: Given) -> Given:
    key = "query" if "query" in given else "pattern"
    for flag in IGNORE_CASE:
        if isinstance(given.get(flag), bool) and isinstance(query := given.get(key), str) and given.pop(flag):
            given |= {key: f"(?i){query if given.get('regex') else re.escape(query)}", "regex": True}
    for name in ("file_pattern", "glob", "include"):
        given = _one_glob(given, name)
    return given


def _one_glob(given: Given, key: str) -> Given:
    """From several globs, or from a glob and the folder that it is for."""
    match given.get(key):
        case [str(), str(), *_] as globs:
            given[key] = f"{{{','.join(map(str, globs))}}}"
    if isinstance(glob := given.get(key), str) and glob[:1] != "!" and isinstance(given.get("path"), str):
        folder = given.pop("path").rstrip("/")
        if folder not in ("", "."):
            given[key] = f"{folder}/{glob}" if "/" in glob else f"{folder}/**/{glob}"
    return given


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


_TRANSLATIONS: dict[str, Callable[[Given], Given]] = {
    "read_file": _lines,
    "run_command": _command,
    "search_code": _search,
    "find_files": lambda given: _one_glob(given, "pattern"),
}
