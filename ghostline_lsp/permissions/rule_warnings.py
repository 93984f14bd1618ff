"""Finds rules that cannot match what their author meant, so that none fails in silence."""

import difflib
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.permissions.rules import FAMILIES, HOST_TOOLS, Rule, command_words, restrictions
from ghostline_lsp.permissions.tool_names import our_rules, our_tools
from ghostline_lsp.search import globs
from ghostline_lsp.settings.safety import Rules

PATH_TOOLS = (*FAMILIES, "delete_file", "rename_file", "create_directory", "list_directory", "get_file_info")
WITHOUT_PATTERN = re.compile(
    r"mcp__.*|run_python|check_job|delegate|use_skill|set_todos|remember|calculate|find_files"
    r"|search_(?:code|symbols|by_meaning)"
)
"""Their calls have no path, command or host for a pattern to match."""
SEPARATORS = frozenset({"|", "||", "&&", ";", "&"})


def rule_warnings(rules: Rules, tools: Collection[str]) -> list[str]:
    """`tools` has the name of every tool there is, switched on or not."""
    warnings = []
    for kind, texts in {"deny": rules.deny, "ask": rules.ask, "allow": rules.allow}.items():
        for text in texts:
            rule = Rule(text) if kind == "allow" else restrictions(text)[0]
            if problem := _tool_problem(rule, tools) or (rule.pattern and _pattern_problem(rule)):
                warnings.append(visible(f"The {kind} rule {text} {problem}"))
    return warnings


def _tool_problem(rule: Rule, tools: Collection[str]) -> str:
    if any(fnmatchcase(tool, rule.tool) for tool in tools):
        return ""
    if not rule.restricts and (ours := our_rules(rule.text)[0]) != rule.text:
        return f"does nothing: only ask and deny rules take Claude Code's names. To allow it, write {ours}."
    closest = difflib.get_close_matches(our_tools(rule.tool.title())[0].lower(), tools, n=1, cutoff=0)[0]
    return f"does nothing: no tool has that name here. The closest is {closest}."


def _pattern_problem(rule: Rule) -> str:
    if WITHOUT_PATTERN.fullmatch(rule.tool):
        return f"does nothing: {rule.tool} takes no pattern. Leave it out, or close a path with read_file."
    try:
        meant = globs.alternatives(rule.pattern)
    except re.error as error:
        return f"does nothing: {error}. Split it up."
    if not rule.restricts and len(meant) > 1:
        example = f"{rule.tool}({meant[0]})"
        return f"takes its braces literally, as allow rules do. Write one for each choice, such as {example}."
    if rule.tool == "run_command" and SEPARATORS.intersection(command_words(rule.pattern)):
        return "does nothing: each command of a line is matched alone. Write a rule for each."
    if rule.tool in HOST_TOOLS and "/" in rule.pattern:
        return "does nothing: its pattern must be a host alone, such as *.example.com."
    if rule.tool in PATH_TOOLS:
        return _path_problem(rule)
    return ""


def _path_problem(rule: Rule) -> str:
    if rule.pattern.startswith(("!", "#")):
        return f"does nothing: a pattern cannot start with {rule.pattern[0]}. Name the paths themselves."
    if ".." in rule.pattern.split("/") or "//" in rule.pattern:
        return "does nothing: paths are matched without `..` or `//`. Start from the project, `/` or `~/`."
    if not rule.path_regexes or re.search(r"\w\\\w|\\\*\*", rule.pattern):
        return "does nothing: its pattern is not a path as in .gitignore. Use forward slashes, as in docs/**."
    return ""
