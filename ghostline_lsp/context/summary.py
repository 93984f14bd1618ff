"""The message that stands for a compacted conversation. Only its prose is left to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ghostline_lsp.context.sources import standing
from ghostline_lsp.context.tokens import attachment_tokens, fit, shorten, text_tokens
from ghostline_lsp.messages import AssistantMessage, Attachment, Message, ToolMessage, UserMessage
from ghostline_lsp.text.patch_format import paths_in

SUMMARY, REQUEST, FILES = "summary", "earlier_request", "files_touched"
PREFACE = Attachment(
    "compacted",
    "The conversation so far was summarised to make room. Go on from where it stands: do not redo finished "
    "work, and read a file again before you rewrite it.",
)
_OWN_SOURCES = (PREFACE.source, SUMMARY, REQUEST, FILES, *standing.SOURCES)
LEAST_REQUEST_TOKENS = 50


def is_summary(message: Message) -> bool:
    return isinstance(message, UserMessage) and any(
        part.source == PREFACE.source for part in message.attachments
    )


@dataclass(frozen=True)
class Carried:
    """What is taken over from the dropped messages without a model's help."""

    latest: UserMessage
    """The user's latest request with its context, or nothing if that is among the kept messages."""
    requests: list[str]
    files: list[str]
    instructions: list[Attachment]
    skills: list[Attachment]
    """The latest first."""

    @classmethod
    def of(cls, dropped: Sequence[Message], kept: Sequence[Message]) -> "Carried":
        latest, requests = UserMessage(""), list(_requests(dropped))
        if requests and not any(_requests(kept)):
            requests.pop()
            start = max(at for at, message in enumerate(dropped) if any(_requests([message])))
            context = [part for part in _attachments(dropped[start:]) if part.source not in _OWN_SOURCES]
            latest = UserMessage(dropped[start].text, tuple(sorted(context, key=lambda part: len(part.text))))
        still_held = standing.held(kept)
        given = [part for key, part in standing.held(dropped).items() if key not in still_held]
        instructions = [part for part in given if part.source != standing.SKILL]
        skills = [part for part in reversed(given) if part.source == standing.SKILL]
        return cls(latest, requests, list(dict.fromkeys(_files(dropped))), instructions, skills)

    def message(self, prose: str, tokens: int, context_tokens: int) -> UserMessage:
        """The latest request's words, and `tokens` more, of which its context has up to `context_tokens`."""
        parts = fit(self.instructions, tokens * 2 // 5)
        parts += fit(self.skills, (tokens - attachment_tokens(parts)) * 3 // 5)
        parts += fit([Attachment(SUMMARY, prose)] if prose else [], (tokens - attachment_tokens(parts)) // 2)
        files = [Attachment(FILES, "\n".join(self.files))] if self.files else []
        parts += fit(files, (tokens - attachment_tokens(parts)) // 4)
        left = tokens - attachment_tokens(parts)
        parts += _fit_requests(self.requests, left // 2 if self.latest.attachments else left)
        parts += fit(self.latest.attachments, min(context_tokens, tokens - attachment_tokens(parts)))
        return replace(self.latest, attachments=(PREFACE, *parts))


def _fit_requests(requests: list[str], tokens: int) -> list[Attachment]:
    """Whole where they fit. Else the longest are shortened, and then those after the first are dropped."""
    most = max(map(text_tokens, requests), default=0)
    while True:
        parts = [Attachment(REQUEST, shorten(request, most)) for request in requests]
        if attachment_tokens(parts) <= tokens:
            return parts
        if most <= LEAST_REQUEST_TOKENS:
            first, *newest_first = fit([parts[0], *reversed(parts[1:])], tokens) or [
                Attachment(REQUEST, "[cut]")
            ]
            return [first, *reversed(newest_first)]
        most = max(most * 2 // 3, LEAST_REQUEST_TOKENS)


def _attachments(messages: Sequence[Message]) -> Iterator[Attachment]:
    for message in messages:
        if isinstance(message, UserMessage):
            yield from message.attachments


def _requests(messages: Sequence[Message]) -> Iterator[str]:
    for message in messages:
        if isinstance(message, UserMessage):
            yield from (part.text for part in message.attachments if part.source == REQUEST)
            if message.text:
                yield message.text


def _files(messages: Sequence[Message]) -> Iterator[str]:
    """Lines such as `edit_file src/app.py`, for the calls that succeeded."""
    for part in _attachments(messages[:1]):
        if part.source == FILES:
            yield from part.text.splitlines()
    arguments = {}
    for message in messages:
        if isinstance(message, AssistantMessage):
            arguments = {call.id: call.arguments for call in message.calls}
        elif isinstance(message, ToolMessage) and message.status == "ok":
            given = arguments.get(message.call_id, {})
            if paths := [str(value) for name, value in given.items() if name.endswith("path")]:
                yield f"{message.name} {' '.join(paths)}"
            elif message.name == "apply_patch":
                yield from (f"apply_patch {path}" for path in paths_in(str(given.get("patch", ""))))
