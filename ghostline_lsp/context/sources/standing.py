"""Attachments that hold for the rest of a conversation. Each is given once, and outlasts a compaction."""

from collections.abc import Iterable, Mapping

from ghostline_lsp.context.tokens import text_tokens
from ghostline_lsp.messages import Attachment, Message, ToolMessage, UserMessage
from ghostline_lsp.wording import one_line

INSTRUCTIONS, CHOICES, SKILL = "instructions", "available", "skill"
SOURCES = (INSTRUCTIONS, CHOICES, SKILL)
USE_SKILL = "use_skill"
SKILL_OPENING = "Skill: "
"""Starts the first line of a skill's text, before its name."""
MAX_LIST_TOKENS = 8_000

Held = dict[tuple[str, str], Attachment]
"""By source and origin."""


def held(messages: Iterable[Message]) -> Held:
    """What these messages hold: the latest from each origin."""
    found: Held = {}
    for message in messages:
        if isinstance(message, UserMessage):
            found |= {
                (part.source, part.origin): part for part in message.attachments if part.source in SOURCES
            }
        elif isinstance(message, ToolMessage) and message.name == USE_SKILL:
            first_line = message.text.partition("\n")[0]
            if (name := first_line.removeprefix(SKILL_OPENING)) != first_line:
                found[SKILL, name] = Attachment(SKILL, message.text, name)
    return found


def is_held(part: Attachment, known: Held) -> bool:
    return known.get((part.source, part.origin)) == part


def choices(origin: str, advice: str, described: Mapping[str, str], window: int) -> list[Attachment]:
    """A list for the model to choose from. In a small window descriptions shrink, and at last the list."""
    tokens = min(MAX_LIST_TOKENS, window // 16)
    for width in (1_024, 400, 200, 100, 50, 0):
        lines = [
            f"- {name}: {one_line(words, width)}" if width else name for name, words in described.items()
        ]
        if text_tokens("\n".join(lines)) <= tokens:
            break
    else:
        kept = len(lines) * tokens // text_tokens("\n".join(lines))
        lines[kept:] = [f"[{len(lines) - kept:,} more do not fit]"]
    return [Attachment(CHOICES, "\n".join([advice, *lines]), origin)] if lines else []
