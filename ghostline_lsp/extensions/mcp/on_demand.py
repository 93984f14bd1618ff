"""With many MCP tools, the model is offered one that looks them up and calls them.

Its schema never changes, and the others arrive as its results, so the request's prefix stays cached.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ghostline_lsp.extensions.mcp.tools import McpTool
from ghostline_lsp.messages import ToolCall, ToolSpec
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.permissions.questions import headline, visible
from ghostline_lsp.tools.base import Result, Tool, ToolGroup
from ghostline_lsp.tools.paging import page_chars
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import counted

NAME = "use_mcp"
MAX_TOOLS = 50
MAX_SCHEMA_CHARS = 36_000
"""About 10,000 tokens."""
MAX_FOUND = 5
SPEC = ToolSpec(
    NAME,
    "Use the tools of MCP servers. First give query to get the schemas of those that fit. "
    "Then give tool and arguments to call one.",
    {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "Tools' names, or a few words on what you need"},
            "tool": {"type": "string"},
            "arguments": {"type": "object", "additionalProperties": True},
        },
    },
)


def are_too_many(tools: Sequence[type[McpTool]], window_tokens: int) -> bool:
    """A token is about four characters, so their schemas may take a quarter of the window."""
    chars = sum(len(_written(tool)) for tool in tools)
    return len(tools) > MAX_TOOLS or chars > min(MAX_SCHEMA_CHARS, window_tokens)


def loader(tools: Sequence[type[McpTool]]) -> type[Tool]:
    class UseMcp(ToolGroup):
        tool_name = NAME
        effect = "read"
        members = frozenset(each.tool_name for each in tools)

        query: str = ""
        tool: str = ""
        arguments: Any = None

        @classmethod
        def spec(cls) -> ToolSpec:  # type: ignore[override]
            return SPEC

        @classmethod
        def member_call(cls, call: ToolCall) -> ToolCall:
            name, arguments = call.arguments.get("tool"), call.arguments.get("arguments") or {}
            if call.problem or not isinstance(name, str) or name not in cls.members:
                return call
            try:  # some models write a nested object as a string
                return replace(call, name=name, arguments={**_decoded(arguments)})
            except (TypeError, ValueError):
                return replace(call, problem="arguments must be a JSON object.")

        def intent(self) -> Intent:
            return Intent(visible(f"Find MCP tools: {headline(self.query or self.tool)}"), internal=True)

        async def run(self, scope: Scope, permit: Permit) -> Result:
            found = _search(tools, self.query or self.tool)
            lines = [f"Nothing was called: no tool is named {self.tool!r}."] if self.tool else []
            room, shown = await page_chars(scope), 0
            for written in map(_written, found[:MAX_FOUND]):
                if (room := room - len(written)) < 0 and shown:
                    break
                lines.append(written)
                shown += 1
            if others := [each.tool_name for each in found[shown : shown + 30]]:
                lines.append(f"[These fit too. Ask for them by name: {', '.join(others)}]")
            text = "\n".join(lines if found else [*lines, "No tool fits. Try other words."])
            return Result(text, counted(shown, "tool"), "error" if self.tool else "ok")

    return UseMcp


def _search(tools: Sequence[type[McpTool]], query: str) -> list[type[McpTool]]:
    """Those that the query names, or else those that have its words, the best first."""
    names = set(re.findall(r"[\w-]+", query))
    if named := [tool for tool in tools if tool.tool_name in names]:
        return named
    wanted = _words(query)
    scores = {
        tool: 3 * len(wanted & _words(tool.tool_name)) + len(wanted & _words(tool.spec().description))
        for tool in tools
    }
    return sorted((tool for tool in tools if scores[tool] or not wanted), key=lambda tool: -scores[tool])


def _words(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {word.removesuffix("s") for word in words} - {"mcp"}


def _written(tool: type[McpTool]) -> str:
    spec = tool.spec()
    whole = {"tool": spec.name, "description": spec.description, "arguments": spec.parameters}
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":"))


def _decoded(arguments: Any) -> Any:
    return json.loads(arguments) if isinstance(arguments, str) else arguments
