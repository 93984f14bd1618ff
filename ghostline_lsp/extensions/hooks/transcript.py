"""The file at `transcript_path`: the conversation so far, in the outline of Claude Code's."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ghostline_lsp.messages import AssistantMessage, Message, ToolMessage
from ghostline_lsp.permissions.tool_names import their_names


def write_transcript(path: Path, messages: Sequence[Message]) -> None:
    """Blocking."""
    lines = (json.dumps(line) + "\n" for line in map(_line, messages) if line["message"]["content"])
    path.write_text("".join(lines), "ascii")


def _line(message: Message) -> dict[str, Any]:
    role, content = "user", list[Any]()
    if isinstance(message, ToolMessage):
        content.append({"type": "tool_result", "tool_use_id": message.call_id, "content": message.text})
    elif isinstance(message, AssistantMessage):
        role, content = "assistant", [{"type": "text", "text": message.text}] if message.text else []
        for call in message.calls:
            name = (*their_names(call.name), call.name)[0]
            content.append({"type": "tool_use", "id": call.id, "name": name, "input": call.arguments})
    else:
        return {"type": role, "message": {"role": role, "content": message.text}}
    return {"type": role, "message": {"role": role, "content": content}}
