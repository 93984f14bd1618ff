"""The seam between Ghostline and a model service."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol
from urllib.parse import urlsplit

from ghostline_lsp.events import Emit
from ghostline_lsp.messages import AssistantMessage, Request
from ghostline_lsp.settings.models import Profile, ProviderName

CONNECT_SECONDS = 5
LOOKUP_SECONDS = 3
NO_KEY = "none"
"""Sent to a server that needs no key, because the SDKs insist on one."""

Wire = Literal["anthropic", "responses", "chat", "ollama"]
Quirk = Literal[
    "no_temperature",
    "no_effort",
    "no_thinking",
    "no_usage_option",
    "no_prompt_cache",
    "no_replay",
    "completion_tokens",
    "alternating_roles",
    "short_ids",
    "reasoning_required",
    "signature_required",
]
"""A demand that a service makes only by refusing a request. quirks.py recognises each."""


@dataclass(frozen=True)
class Endpoint:
    """A profile with the blanks about its service filled in."""

    profile: Profile
    provider: ProviderName
    wire: Wire
    url: str
    vendor: bool
    """The provider's own address, to which its usual key and headers may go."""
    timeout: float

    @property
    def host(self) -> str:
        """The address without any password in it, fit to show and to store."""
        return urlsplit(self.url).netloc.rpartition("@")[2]


@dataclass(frozen=True)
class Abilities:
    """What a service says of a model. The defaults stand where it says nothing."""

    context_tokens: int | None = None
    output_tokens: int | None = None
    usual_context_tokens: int | None = None
    """The window that a local model was set up with, below its ceiling."""
    tools: bool = True
    images: bool = True
    thinks: bool = False
    """Can be asked to show its reasoning."""
    cuts_silently: bool = False
    """Drops the start of a long prompt, and cannot be told not to."""


@dataclass(frozen=True)
class ModelInfo:
    provider: str
    model: str
    service: str
    """Marks replays: they go back only to the same wire format, host and model."""
    context_tokens: int
    output_tokens: int
    """The room to leave for a reply."""
    tools: bool = True
    images: bool = True
    thinks: bool = False
    quirks: frozenset[Quirk] = frozenset()
    prompt: str = ""
    """What the user adds to the system prompt of the role that was asked for."""

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"


class Provider(Protocol):
    """One wire format at one address. Whatever goes wrong there is raised as a `ServiceError`."""

    async def models(self) -> list[str]:
        """The models on offer, the likeliest choice first."""

    async def describe(self, model: str) -> Abilities: ...

    async def respond(self, request: Request, info: ModelInfo, emit: Emit) -> AssistantMessage:
        """Send the request once, and emit text and thinking as they arrive. A cancel closes the stream."""

    async def embed(self, texts: Sequence[str], model: str) -> list[list[float]]: ...

    async def aclose(self) -> None: ...
