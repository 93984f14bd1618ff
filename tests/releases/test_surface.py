"""All that the first release documented is still there.

The reference pages are compared. They are generated from the types, and test_docs.py keeps them current.
"""

import json
import os
import re
import subprocess
import sys

from ghostline_lsp.commands import registry
from tests.support import REPO

MARK = "<!-- `python -m scripts.reference`"
NESTED_SETTINGS = ("Rules", "RoleSettings", "McpServer")
EVERY_TOOL = {
    "extraTools": ["fetch_page", "http_request", "web_search", "sql_query", "calculate", "propose_tool"],
    "searchUrl": "http://127.0.0.1",
    "memory": True,
    "retrieval": "tool",
}
FLAGS = """
import argparse, json
from ghostline_lsp.terminal.arguments import parse

def words(parser, path):
    for action in parser._actions:
        for name in action.option_strings or [action.dest]:
            yield f"{path} {name}"
            yield from (f"{path} {name} {choice}" for choice in action.choices or ())
        for name, inner in action.choices.items() if isinstance(action.choices, dict) else ():
            yield from words(inner, f"{path} {name}")

def show(parser, *_):
    print(json.dumps(list(words(parser, "ghostline-lsp"))))
    raise SystemExit

argparse.ArgumentParser.parse_known_args = show
parse(["doctor"])
"""


def rows(root, page):
    """Each table row of a page's generated part, as its section, its name and its second cell."""
    generated = (root / "docs" / page).read_text("utf-8").partition(MARK)[2]
    for section in generated.split("\n## ")[1:]:
        title, *lines = section.splitlines()
        for line in [line for line in lines if line.startswith("| ")][2:]:
            name, second, *_ = line.removeprefix("| ").split(" | ")
            yield title, name.strip("`† "), second


def kinds(written):
    """The types and the allowed values in a cell, such as "list of string" or "`ask`, `plan`"."""
    return [kind.strip("` ") for kind in re.split(", | or ", written)]


def protocol(root):
    """Returns every name, field and allowed value; and the commands' required arguments."""
    facts, required = set(), set()
    for section, name, fields in rows(root, "protocol.md"):
        facts.add((section, name))
        for field, optional, written in re.findall(r"(?:^|; )`(\w+)(\??)` ([^;|]*)", fields):
            facts |= {(section, name, field, kind) for kind in kinds(written)}
            if section == "Commands" and not optional:
                required.add((name, field))
    return facts, required


def settings(root):
    return {
        (section if section in NESTED_SETTINGS else "", name, kind)
        for section, name, written in rows(root, "settings.md")
        for kind in kinds(written)
    }


def arguments(schema, path):
    """Every argument at any depth, with its type and allowed values, and whether it is required."""
    yield from (("has", path, kind) for kind in (schema.get("type"), *schema.get("enum", ())))
    yield from (("needs", path, name) for name in schema.get("required", ()))
    for name, part in schema.get("properties", {}).items():
        yield from arguments(part, f"{path}.{name}")
    if "items" in schema:
        yield from arguments(schema["items"], f"{path}[]")


def test_commands_slash_commands_events_and_messages(released):
    (then, required_then), (now, required_now) = protocol(released), protocol(REPO)

    assert then >= {
        ("Commands", "ghostline.ask", "mode", "plan"),
        ("Slash commands", "/undo"),
        ("Events", "tool_result", "lineNumber", "integer"),
        ("Messages for plugins", "ghostline/review", "hunks", "list of Hunk"),
    }, "the page was not understood"
    assert then - now == set()
    assert {pair for pair in required_now - required_then if ("Commands", pair[0]) in then} == set()
    assert {fact[1][1:] for fact in then if fact[0] == "Slash commands"} <= registry.slashes().keys()


def test_settings(released):
    assert {("", "approval", "write"), ("McpServer", "args", "list of string")} <= settings(released)
    assert settings(released) - settings(REPO) == set()


async def test_tools_and_advertised_commands(start_released, start_editor):
    async def offered(start):
        editor = await start(wire=None, **EVERY_TOOL)
        tools = (await editor.command("tool.list"))["tools"]
        commands = editor.initialized.capabilities.execute_command_provider.commands
        facts = {fact for tool in tools for fact in arguments(tool["parameters"], tool["name"])}
        return facts | {("command", name, None) for name in commands}

    then, now = await offered(start_released), await offered(start_editor)

    assert {("has", "edit_file.edits[].old", "string"), ("has", "sql_query", "object")} <= then
    assert {fact for fact in then - now if fact[0] != "needs"} == set()
    known = {path for _, path, _ in then}
    assert {fact for fact in now - then if fact[0] == "needs" and fact[1] in known} == set()


def test_subcommands_and_flags(released, project):
    def flags(root):
        env = os.environ | {"PYTHONPATH": str(root)}
        return set(json.loads(subprocess.check_output([sys.executable, "-c", FLAGS], env=env, cwd=project)))

    then = flags(released)

    assert "ghostline-lsp run --json" in then
    assert then - flags(REPO) == set()
