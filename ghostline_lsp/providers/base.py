"""The seam between Ghostline and a model service."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import parse_qsl, urlsplit

from ghostline_lsp.messages import AssistantMessage, Request
from ghostline_lsp.providers.progress import Progress
from ghostline_lsp.providers.services import BY_PROVIDER, Quirk, Service, Wire, rows_for
from ghostline_lsp.settings.models import CLOUDS, Profile, ProviderName

CONNECT_SECONDS = 5
LOOKUP_SECONDS = 20
PATIENCE_SECONDS = 3
"""How long a user is kept waiting for a look-up. It may go on without them."""
NO_KEY = "none"
"""Sent to a server that needs no key, because the SDKs insist on one."""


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
    region: str = ""
    typed_key: str | None = field(default=None, repr=False)
    """A key that the set-up is trying out, before it stores it."""

    def __hash__(self) -> int:
        return hash((self.url, self.profile.model))  # A profile holds tables, which have no hash.

    @property
    def host(self) -> str:
        """The address without any password in it, fit to show and to store."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def root(self) -> str:
        """What a request's path is added to."""
        return self.url.partition("?")[0].rstrip("/")

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))

    @property
    def is_cloud(self) -> bool:
        return self.provider in CLOUDS

    @property
    def service(self) -> Service:
        return BY_PROVIDER[self.provider]

    def rows(self, model: str) -> list[Service]:
        """All that is known beforehand of this model at this address."""
        provider = self.provider if self.vendor or self.is_cloud else None
        return rows_for(provider, urlsplit(self.url).hostname or "", model)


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
    output_limit: int | None = None
    """The limit to send. With none, the service's own applies."""
    output_ceiling: int | None = None
    """The highest limit that the service takes, where that is known."""
    max_tools: int | None = None
    simplified: frozenset[str] = frozenset()
    """Tools that are declared with only the plainest keywords, since their schemas were refused."""
    left_out: frozenset[str] = frozenset()
    """Tools that were refused even so."""

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"


class Provider(Protocol):
    """One wire format at one address. Whatever goes wrong there is raised as a `ServiceError`."""

    async def models(self) -> list[str]:
        """The models on offer, the likeliest choice first."""

    async def describe(self, model: str) -> Abilities: ...

    async def respond(self, request: Request, info: ModelInfo, progress: Progress) -> AssistantMessage:
        """Send the request once, and report text and thinking as they arrive. A cancel closes the stream."""

    async def embed(self, texts: Sequence[str], model: str) -> list[list[float]]: ...

    async def aclose(self) -> None: ...
