"""Which model to use, and how."""

from typing import Literal

from pydantic import Field

from ghostline_lsp.settings.base import Section


class ModelSettings(Section):
    provider: Literal["anthropic", "openai", "ollama"] | None = None
    """The kind of service. Detected from keys or a running Ollama when unset."""
    model: str | None = None
    """The model's name at that service."""
    base_url: str | None = None
    """The service's address. With one, no key is needed."""
    api: Literal["chat", "responses"] | None = None
    """The wire format of `openai`: `chat` with a `baseUrl`, otherwise `responses`."""
    context_tokens: int | None = Field(None, ge=1)
    """The context window. By default, the model's own."""
