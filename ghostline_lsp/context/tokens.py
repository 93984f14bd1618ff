"""Token counts without a tokenizer, and cutting text to a budget."""

from collections.abc import Iterable
from dataclasses import replace

from ghostline_lsp.messages import AssistantMessage, Attachment, Message, ToolMessage, ToolSpec

BYTES_PER_TOKEN = 3.6
IMAGE_TOKENS = 1_600
FRAME_TOKENS = 8
"""What a service adds around each message and call."""
LEAST_USEFUL_TOKENS = 40
MARK_BYTES = 40


def text_tokens(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return int(size / BYTES_PER_TOKEN) + 1


def attachment_tokens(attachments: Iterable[Attachment]) -> int:
    return sum(text_tokens(part.render()) + IMAGE_TOKENS * bool(part.image) for part in attachments)


def tool_tokens(tools: Iterable[ToolSpec]) -> int:
    return text_tokens("".join(f"{tool.name} {tool.description} {tool.parameters}" for tool in tools))


def message_tokens(message: Message) -> int:
    tokens = FRAME_TOKENS + text_tokens(message.text)
    if isinstance(message, AssistantMessage):
        calls = sum(FRAME_TOKENS + text_tokens(str(call.arguments)) for call in message.calls)
        return tokens + calls + text_tokens(message.thinking)
    return tokens if isinstance(message, ToolMessage) else tokens + attachment_tokens(message.attachments)


def shorten(text: str, tokens: int) -> str:
    """The text, or its start and end around a mark that says how much is missing."""
    if text_tokens(text) <= tokens:
        return text
    data, keep = text.encode(errors="replace"), max(0, int(tokens * BYTES_PER_TOKEN) - MARK_BYTES)
    head, tail = (
        part.decode(errors="ignore") for part in (data[: keep * 3 // 4], data[len(data) - keep // 4 :])
    )
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters cut]\n{tail}"


def fit(attachments: Iterable[Attachment], tokens: int) -> list[Attachment]:
    """As many as the budget holds, in order. The one that crosses the line is shortened."""
    fitted = []
    for attachment in attachments:
        if attachment_tokens([attachment]) > tokens:
            room = tokens - attachment_tokens([replace(attachment, text="")])
            if room < LEAST_USEFUL_TOKENS:
                continue
            attachment = replace(attachment, text=shorten(attachment.text, room))
        fitted.append(attachment)
        tokens -= attachment_tokens([attachment])
    return fitted
