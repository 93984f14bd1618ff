"""Inline completion and next edit."""

from typing import Literal

from pydantic import Field

from ghostline_lsp.settings.base import Section

CompletionApi = Literal["completions", "infill", "ollama", "chat"]


class CompletionSettings(Section):
    completion_model: str | None = None
    """Turns inline completion on. Written like `model`, and inherits `baseUrl`."""
    completion_api: CompletionApi | None = None
    """How to ask it. By default `ollama` where an Ollama model can fill in, `completions` at a `baseUrl` that
    ends in /fim or /beta, and otherwise `chat`."""
    completion_delay: float = Field(0.075, ge=0, le=10)
    """Seconds without a key before the model is asked."""
    completion_exclude: tuple[str, ...] = ()
    """Languages that get no suggestions, by the editor's name (`markdown`) or by suffix (`.md`)."""
    next_edit: bool = True
    """While completion is on, also suggest the next edit."""
    next_edit_model: str | None = None
    """The chat model for that. By default `completionModel`, if that is asked over `chat`."""
