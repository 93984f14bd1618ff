"""A conversation, in terms that belong to no model service."""

from dataclasses import dataclass, field
from typing import Any, Literal

Mode = Literal["agent", "ask", "plan", "edit"]
Strategy = Literal["direct", "planned", "iterative", "parallel", "auto"]
Role = Literal["main", "subagent", "summary", "audit"]
Purpose = Role | Literal["completion"]
"""What a model call is on record for."""
Stop = Literal["end", "tools", "length", "refusal"]
Repair = Literal["reasoning", "old_images", "images", "calls", "unanswered", "results", "earlier"]
"""What is set aside from a history that a service refused. context/repairs.py has the meaning of each."""
CallStatus = Literal["ok", "error", "rejected", "cancelled"]


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    """The whole prompt, cached parts included."""
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    """US dollars, where the price is known."""

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            sum(costs) if costs else None,
        )


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    base64: str


@dataclass(frozen=True, slots=True)
class Attachment:
    """Something shown to the model that the user did not type."""

    source: str
    """What kind it is, such as `selection`. It becomes the tag around the text."""
    text: str
    origin: str = ""
    """The path or address that it came from."""
    image: Image | None = None

    def render(self) -> str:
        closing = f"</{self.source}>"
        origin = self.origin.replace('"', "&quot;")
        opening = f'<{self.source} from="{origin}">' if origin else f"<{self.source}>"
        body = self.text.replace(closing, f"<\\/{self.source}>").rstrip("\n")
        return f"{opening}\n{body}\n{closing}"


@dataclass(frozen=True, slots=True)
class UserMessage:
    """The user's words with their context. With no words, it is a notice from Ghostline."""

    text: str
    attachments: tuple[Attachment, ...] = ()
    role: Literal["user"] = "user"

    @property
    def content(self) -> str:
        return "\n\n".join(filter(None, [*(part.render() for part in self.attachments), self.text]))

    @property
    def images(self) -> list[Image]:
        return [part.image for part in self.attachments if part.image]


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]
    problem: str | None = None
    """Why the call must not run, such as arguments that were cut off. The model gets this as the result."""


@dataclass(frozen=True, slots=True)
class Replay:
    """A reply in a service's own form. It goes back unchanged, and only to that service."""

    service: str
    payload: Any


@dataclass(frozen=True, slots=True)
class AssistantMessage:
    text: str
    calls: tuple[ToolCall, ...] = ()
    thinking: str = ""
    stop: Stop = "end"
    model: str = ""
    usage: Usage = field(default_factory=Usage)
    replay: Replay | None = None
    role: Literal["assistant"] = "assistant"

    @property
    def is_empty(self) -> bool:
        """It ended by itself, with neither an answer nor a call. Reasoning is no answer."""
        return self.stop == "end" and not self.calls and not self.text.strip()


@dataclass(frozen=True, slots=True)
class ToolMessage:
    call_id: str
    name: str
    text: str
    """What the model reads."""
    status: CallStatus = "ok"
    title: str = ""
    summary: str = ""
    """With `title`, the one line that the user reads."""
    role: Literal["tool"] = "tool"


Message = UserMessage | AssistantMessage | ToolMessage


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class FreshStart:
    """The one way in which a request may fail to extend the one before it. Earlier replays are dropped."""

    system: str
    tools: tuple[ToolSpec, ...]
    model: str
    summary: UserMessage | None = None
    """Stands for all earlier messages but the last `kept`."""
    kept: int = 0
    role: Literal["start"] = "start"
    set_aside: tuple[Repair, ...] = ()
    cleared: tuple[int, ...] = ()
    """The indexes of the messages whose tool output is dropped."""


@dataclass(frozen=True, slots=True)
class Note:
    """State that is stored with a session and never sent, such as a plan's progress. The latest counts."""

    key: str
    value: Any
    role: Literal["note"] = "note"


Entry = Message | FreshStart | Note


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    tools: tuple[ToolSpec, ...]
    messages: tuple[Message, ...]
    session_id: str = ""


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON and file names can hold and UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
