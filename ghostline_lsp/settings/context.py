"""What the model is shown."""

from ghostline_lsp.settings.base import Section


class ContextSettings(Section):
    system_prompt: str | None = None
    """Replaces the built-in system prompt."""
