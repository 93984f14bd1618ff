"""Setting aside the part of a history that a service refuses. The session keeps all of it."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ghostline_lsp.context.sources import standing
from ghostline_lsp.context.summary import is_summary
from ghostline_lsp.messages import (
    AssistantMessage,
    Attachment,
    Message,
    Repair,
    ToolCall,
    ToolMessage,
    UserMessage,
)

SET_ASIDE = "Set aside, because the model's service refused a request that held it."


@dataclass(frozen=True)
class Method:
    apply: Callable[[Sequence[Message]], list[Message]]
    loss: str
    """For the user."""
    sign: str
    """A pattern for refusals that it may answer."""


def repaired(messages: Sequence[Message], repairs: Sequence[Repair]) -> list[Message]:
    """Reasoning always goes, since it is signed together with what came before it."""
    result = _without_reasoning(messages)
    for repair in repairs:
        result = METHODS[repair].apply(result)
    return result


def worth_trying(messages: Sequence[Message], refusal: str) -> Iterator[tuple[Repair, ...]]:
    """The least loss first. What a refusal does not point to is tried only once the user has asked again."""
    insists = has_asked_again(messages)
    bare = _without_reasoning(messages)
    likely: list[Repair] = [
        name
        for name, method in METHODS.items()
        if (insists or re.search(method.sign, refusal)) and method.apply(bare) != bare
    ]
    if bare != list(messages) and (likely or insists or re.search(METHODS["reasoning"].sign, refusal)):
        yield ("reasoning",)
    yield from ((name,) for name in likely if name != "earlier")
    # Several things may be wrong at once. Each step gives up one more.
    order: tuple[Repair, ...] = ("images", "unanswered", "results", "calls")
    several = tuple(name for name in order if name in likely)
    yield from (several[:count] for count in range(2, len(several) + 1))
    if "earlier" in likely:
        yield ("earlier",)


def _without_reasoning(messages: Sequence[Message]) -> list[Message]:
    return [replace(m, replay=None) if isinstance(m, AssistantMessage) and m.replay else m for m in messages]


def _without_images(messages: Sequence[Message]) -> list[Message]:
    def without(message: UserMessage) -> UserMessage:
        parts = (replace(p, text=SET_ASIDE, image=None) if p.image else p for p in message.attachments)
        return replace(message, attachments=tuple(parts))

    return [without(m) if isinstance(m, UserMessage) and m.images else m for m in messages]


def _without_old_images(messages: Sequence[Message]) -> list[Message]:
    latest = _last(messages, lambda message: isinstance(message, UserMessage) and bool(message.images))
    return [*_without_images(messages[: max(latest, 0)]), *messages[max(latest, 0) :]]


def _with_calls_as_notes(messages: Sequence[Message]) -> list[Message]:
    """Not in the model's own voice, or it would go on to write its calls as text."""
    result: list[Message] = []
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if isinstance(message, ToolMessage):
            given = calls[message.call_id].arguments if message.call_id in calls else {}
            text = f"You called {message.name} with {json.dumps(given)}. The result:\n{message.text}"
            result.append(UserMessage("", (Attachment("earlier_call", text),)))
        elif isinstance(message, AssistantMessage) and message.calls:
            calls = {call.id: call for call in message.calls}
            result += [replace(message, calls=(), stop="end")] if message.text.strip() else []
        else:
            result.append(message)
    return result


def _without_unanswered(messages: Sequence[Message]) -> list[Message]:
    """The service took all that came before its last reply, so the fault is likely in what came after."""
    start, prompt = _last_reply(messages) + 1, _last(messages, _is_prompt)
    result = list(messages[:start])
    for at, message in enumerate(messages[start:], start):
        if isinstance(message, ToolMessage):
            result.append(replace(message, text=SET_ASIDE))
        elif at == prompt or not isinstance(message, UserMessage):
            result.append(message)
        elif is_summary(message):
            result.append(replace(message, text=""))
        else:
            result.append(_notice([message]))
    return result


def _without_results(messages: Sequence[Message]) -> list[Message]:
    return [replace(m, text=SET_ASIDE) if isinstance(m, ToolMessage) else m for m in messages]


def _without_earlier(messages: Sequence[Message]) -> list[Message]:
    prompt = _last(messages, _is_prompt)
    return [_notice(messages[:prompt]), *messages[prompt:]] if prompt > 0 else list(messages)


def _notice(dropped: Sequence[Message]) -> UserMessage:
    """Stands for these messages, and keeps the project's instructions that came with them."""
    return UserMessage("", (*standing.held(dropped).values(), Attachment("earlier_messages", SET_ASIDE)))


def has_asked_again(messages: Sequence[Message]) -> bool:
    """Whether the latest prompt follows something else that got no reply."""
    return _last(messages, _is_prompt) > _last_reply(messages) + 1


def _is_prompt(message: Message) -> bool:
    return isinstance(message, UserMessage) and bool(message.text)


def _last_reply(messages: Sequence[Message]) -> int:
    return _last(messages, lambda message: isinstance(message, AssistantMessage))


def _last(messages: Sequence[Message], fits: Callable[[Message], bool]) -> int:
    return next((at for at in reversed(range(len(messages))) if fits(messages[at])), -1)


_ANY = ""
_CONTENT = r"filter|policy|flagged|moderation|inappropriate|risk|special token|character|utf-8|too long"
METHODS: dict[Repair, Method] = {
    "reasoning": Method(
        _without_reasoning,
        "the model's earlier reasoning",
        r"signature|thinking|reasoning|encrypted|different conversation|item with id|duplicate|unique",
    ),
    "old_images": Method(_without_old_images, "all images but the latest", _ANY),
    "images": Method(_without_images, "the images", _ANY),
    "calls": Method(
        _with_calls_as_notes,
        "the form of earlier calls, which go as plain text",
        r"tool[_ ](call|use|result)|function[_ ]?(call|response)|call[_ ]id|\brole|arguments|template",
    ),
    "unanswered": Method(
        _without_unanswered,
        "the results and prompts since the model's last reply",
        _CONTENT,
    ),
    "results": Method(_without_results, "the results of all earlier calls", _CONTENT),
    "earlier": Method(_without_earlier, "everything before your latest prompt", _CONTENT),
}
"""In the order of what they lose. Stored sessions name them, so a name must keep its meaning."""
