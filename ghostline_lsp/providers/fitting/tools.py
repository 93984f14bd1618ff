"""The tools as one model is offered them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ghostline_lsp.messages import AssistantMessage, ToolSpec
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.fitting.schemas import portable, simplified

MAX_NAME_CHARS = 64


@dataclass(frozen=True)
class Offered:
    tools: tuple[ToolSpec, ...]
    aliases: dict[str, dict[str, str]]
    """For each tool, the parameters that go by another name, mapped to their own."""
    losses: tuple[str, ...]
    """For the user."""

    def restore(self, reply: AssistantMessage) -> AssistantMessage:
        """With each argument under the name that its tool knows."""
        if not any(call.name in self.aliases for call in reply.calls):
            return reply
        calls = (
            replace(c, arguments=_renamed(c.arguments, self.aliases.get(c.name, {}))) for c in reply.calls
        )
        return replace(reply, calls=tuple(calls))


def mcp_server(tool: str) -> str | None:
    return tool.split("__")[1] if tool.startswith("mcp__") else None


def offer(tools: Sequence[ToolSpec], info: ModelInfo) -> Offered:
    fitted, aliases, refused = [], {}, []
    for tool in tools:
        if tool.name in info.left_out or not (made := _fit(tool, info)):
            refused.append(tool.name)
            continue
        fitted.append(made[0])
        if made[1]:
            aliases[tool.name] = made[1]
    # The agent's own tools come before any server's.
    ranked = sorted((tool.name for tool in fitted), key=lambda name: mcp_server(name) is not None)
    surplus = ranked[info.max_tools :] if info.max_tools and info.tools else []
    losses = []
    if refused:
        losses.append(f"{info.name} cannot take these tools, so they are left out: {', '.join(refused)}.")
    if surplus:
        losses.append(
            f"{info.name} takes {info.max_tools} tools, so these are left out: {', '.join(surplus)}. "
            "Choose among a server's tools with `tools` in `mcpServers`."
        )
    return Offered(tuple(tool for tool in fitted if tool.name not in surplus), aliases, tuple(losses))


def _fit(tool: ToolSpec, info: ModelInfo) -> tuple[ToolSpec, dict[str, str]] | None:
    """The tool and its aliases. None if its schema is too deep to read, or holds what JSON cannot."""
    aliases: dict[str, str] = {}

    def alias(name: str) -> str:
        plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:MAX_NAME_CHARS] or "_"
        if plain == name:
            return name
        stem, number = plain[: MAX_NAME_CHARS - 5], 1
        while f'"{plain}":' in written or aliases.setdefault(plain, name) != name:
            plain = f"{stem}_{(number := number + 1)}"
        return plain

    try:
        written = json.dumps(tool.parameters, allow_nan=False)
        schema = portable(tool.parameters, alias if "plain_parameters" in info.quirks else str)
        schema = simplified(schema) if tool.name in info.simplified else schema
    except (RecursionError, ValueError):
        return None
    return replace(tool, parameters=schema), aliases


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(each, names) for key, each in value.items()}
    return [_renamed(each, names) for each in value] if isinstance(value, list) else value
