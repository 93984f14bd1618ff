"""Which model to use, and how."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator
from pydantic_core import to_jsonable_python

from ghostline_lsp.messages import Role
from ghostline_lsp.settings.base import Harmless, Section

ProviderName = Literal["anthropic", "openai", "ollama", "azure", "bedrock", "vertex"]
CLOUDS = ("azure", "bedrock", "vertex")


class Price(Section):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


class Tuning(Section):
    """What a profile takes from the top level unless it says otherwise."""

    context_tokens: int | None = Field(None, ge=1)
    """The context window. By default, the model's own; on Ollama, at most 32,768."""
    output_tokens: int | None = Field(None, ge=1)
    """The longest reply, thinking included. By default, the service's limit; on Anthropic, at most 32,000."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """How hard a model that reasons should think. By default, the service decides."""
    temperature: Annotated[float | None, Harmless] = Field(None, ge=0, le=2)
    """Sent to models that take it."""


class Profile(Tuning):
    """A model, and the way to reach it."""

    provider: ProviderName | None = None
    """The kind of service. Detected from keys or a running Ollama when unset; `openai` with a `baseUrl`."""
    model: str | None = None
    """The model's name at that service, `PROVIDER:NAME`, or the name of a profile."""
    base_url: str | None = None
    """The service's address. With one, no key is needed, and a vendor's key is sent only if you name it."""
    api: Literal["chat", "responses"] | None = None
    """The wire format of `openai`: `chat` with a `baseUrl`, otherwise `responses`."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the key."""
    api_key_command: str | tuple[str, ...] | None = None
    """A command that prints the key: a shell line, or a program and its arguments."""
    api_key_keyring: str | None = None
    """The entry that holds the key, stored with `keyring set ghostline ENTRY` (needs the `keyring` extra)."""
    headers: dict[str, str] | None = None
    """More headers for every request. `${NAME}` in a value is taken from the environment."""
    extra_body: dict[str, Any] | None = None
    """More fields for the body of every request for a reply. Tables merge with Ghostline's own."""
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    """For `bedrock` and `vertex`. By default, from the cloud's usual variables."""
    cloud_project: str | None = Field(None, pattern=r"^[\w.:-]+$")
    """The project's id, for `vertex`. By default, from the cloud's usual variables."""
    price: Price | None = None
    """`{input, output, cacheRead, cacheWrite}` in US dollars a million tokens. By default, as listed."""
    tool_calling: bool | None = None
    """Whether the model can call tools. Detected when unset. Without, it writes its edits as text blocks."""
    vision: bool | None = None
    """Whether the model takes images. Detected when unset."""

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if not url:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as http://localhost:8080/v1")
        return url if parts.query else url.rstrip("/")

    @field_validator("headers")
    @classmethod
    def _are_header_names(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        for name in headers or ():
            if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
                raise ValueError(f"{name!r} cannot be the name of a header")
        return headers

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_conversation(cls, body: dict[str, Any] | None) -> dict[str, Any] | None:
        if own := [name for name in ("messages", "input", "tools", "stream") if name in (body or ())]:
            raise ValueError(f"{own[0]!r} is Ghostline's to send")
        return to_jsonable_python(body) if body else None  # TOML has dates, and JSON has none.


class RoleSettings(Section):
    model: str | None = None
    """Written like `model`. By default, the main model."""
    prompt: str = ""
    """Added to the role's system prompt."""


class ModelSettings(Profile):
    profiles: dict[str, Profile] = Field(default_factory=dict)
    """Names mapped to the keys above, from `contextTokens` to `vision`. A name can stand for any `model`."""
    roles: dict[Role, RoleSettings] = Field(default_factory=dict)
    """`{model, prompt}` for each of `main`, `subagent`, `summary` and `audit`."""
    fallbacks: tuple[str, ...] = ()
    """Models to try, in order, when one is down or out of quota. Each is written like `model`."""
    max_retries: int = Field(4, ge=0)
    """How often a failed request is sent again."""
    stream_timeout: float = Field(300, gt=0)
    """Seconds of silence after which a reply counts as failed."""
    budget_tokens: int | None = Field(None, ge=1)
    """Input and output tokens, sub-agents' included, after which a run stops and offers to go on."""
    budget_dollars: float | None = Field(None, gt=0)
    """The same in US dollars, for models whose price is known."""
    requests_per_minute: int | None = Field(None, ge=1)
    """Model calls that this process may make in any minute. Further ones wait."""
    reply_cache: bool = False
    """Answer a request that is identical to an earlier one from the store, without calling the model."""
