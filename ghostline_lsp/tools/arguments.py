"""From a model's call to a tool with valid arguments."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import ToolCall
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.habits import translated
from ghostline_lsp.tools.slips import mended

T = TypeVar("T", bound=Tool)


def parse_call(call: ToolCall, tools: Mapping[str, type[Tool]]) -> Tool:
    if call.problem:
        raise GhostlineError(call.problem)
    if (tool := tools.get(call.name)) is None:
        closest = difflib.get_close_matches(call.name, tools, n=1)
        hint = f" Did you mean {closest[0]}?" if closest else ""
        raise GhostlineError(f"Unknown tool {call.name!r}.{hint} The tools are: {', '.join(tools)}.")
    try:
        return validated(tool, call.arguments)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        raise GhostlineError(f"Invalid arguments ({problems}). Call it as {_signature(tool)}.") from None


def validated(tool: type[T], arguments: dict[str, Any]) -> T:
    """Forgives slips, and raises `ValidationError` for the rest."""
    # A tool with another program's schema takes any arguments, so its slips would not show.
    if tool.model_config.get("extra") == "forbid":
        with suppress(ValidationError):
            return tool.model_validate(arguments)
        arguments = translated(tool.tool_name, arguments)
    return tool.model_validate(mended(arguments, tool.spec().parameters))


def _signature(tool: type[Tool]) -> str:
    schema = tool.spec().parameters
    names = (
        name if name in schema.get("required", ()) else f"{name}?" for name in schema.get("properties", ())
    )
    return f"{tool.tool_name}({', '.join(names)})"
