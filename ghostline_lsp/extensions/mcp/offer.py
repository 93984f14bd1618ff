"""How one agent is offered its MCP tools, and what it is told of their servers."""

from collections.abc import Awaitable, Callable, Sequence

from ghostline_lsp.extensions.mcp import on_demand
from ghostline_lsp.extensions.mcp.server import Server
from ghostline_lsp.extensions.mcp.tools import McpTool
from ghostline_lsp.messages import Attachment
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.base import Tool

MAX_INSTRUCTION_CHARS = 4_000
MAX_NAME_LIST_CHARS = 8_000


async def offer(
    tools: Sequence[type[Tool]], settings: Settings, model_info: Callable[[], Awaitable[ModelInfo]]
) -> tuple[list[type[Tool]], tuple[Attachment, ...]]:
    """The tools, with `use_mcp` if it is needed, and a note on each server that has something to say."""
    if not (theirs := [tool for tool in tools if issubclass(tool, McpTool)]):
        return list(tools), ()
    window, choice = (await model_info()).context_tokens, settings.mcp_on_demand
    folded = on_demand.are_too_many(theirs, window) if choice == "auto" else choice == "always"
    folded &= all(tool.tool_name != on_demand.NAME for tool in tools)  # the user's own tool keeps the name
    names: dict[Server, list[str]] = {}
    for tool in theirs:
        names.setdefault(tool.server, []).append(tool.tool_name)

    notes = []
    for server in names:
        text = _cut(server.instructions.strip(), min(MAX_INSTRUCTION_CHARS, window // 4 // len(names)))
        if folded:
            listed = _cut(", ".join(names[server]), min(MAX_NAME_LIST_CHARS, window // 4) // len(names))
            text += f"\n\nIts {len(names[server])} tools are reached through {on_demand.NAME}: {listed}"
        if text:
            notes.append(Attachment("mcp-server", text.strip(), server.name))
    return [*tools, *([on_demand.loader(theirs)] if folded else [])], tuple(notes)


def _cut(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars]} [{len(text) - chars:,} more characters cut]"
