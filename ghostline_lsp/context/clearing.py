"""The first stage of compaction: dropping old tool output that the model can have again by asking."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ghostline_lsp.messages import Message, ToolMessage, UserMessage

CLEARED = "Cleared to make room. Call it again if you need it, and before you rewrite a file."
REPEATABLE = frozenset(
    {"read_file", "list_directory", "search_code", "search_symbols", "search_by_meaning", "find_files"}
    | {"find_references", "get_diagnostics"}
)
"""Not commands, which may have effects, nor a sub-agent's report or the user's answer."""
LEAST_CHARS = 300


def clearable(messages: Sequence[Message]) -> tuple[int, ...]:
    return tuple(at for at, message in enumerate(messages) if _can_be_had_again(message))


def cleared(messages: Sequence[Message], indexes: Iterable[int]) -> list[Message]:
    chosen = set(indexes)
    return [_cleared(message) if at in chosen else message for at, message in enumerate(messages)]


def is_cleared(message: Message) -> bool:
    if isinstance(message, UserMessage):
        return any(part.text == CLEARED for part in message.attachments)
    return message.text == CLEARED


def _can_be_had_again(message: Message) -> bool:
    if isinstance(message, UserMessage):  # the images that `read_file` gave
        return bool(message.images) and all(part.source == "read_file" for part in message.attachments)
    return isinstance(message, ToolMessage) and message.name in REPEATABLE and len(message.text) > LEAST_CHARS


def _cleared(message: Message) -> Message:
    if isinstance(message, UserMessage):
        parts = (replace(part, text=CLEARED, image=None) for part in message.attachments)
        return replace(message, attachments=tuple(parts))
    return replace(message, text=CLEARED)
