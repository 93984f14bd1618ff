"""What the model is shown."""

from typing import Annotated, Literal

from pydantic import Field

from ghostline_lsp.settings.base import Harmless, Section


class ContextSettings(Section):
    system_prompt: str | None = None
    """Replaces the built-in system prompt."""
    append_system_prompt: str | None = None
    """Is added to the system prompt."""
    attachment_tokens: Annotated[int, Harmless] = Field(default=24_000, ge=100)
    """The most that goes with one request, such as mentioned files. Never above half the window."""
    retrieval_tokens: Annotated[int, Harmless] = Field(default=4_000, ge=100)
    """The most that retrieval, memory and other sources add to a request unasked, or one search returns."""
    retrieval: Literal["off", "tool", "always"] = "off"
    """`tool` offers the model a search by meaning. `always` also sends passages with each request."""
    documents: tuple[str, ...] = ()
    """Folders of text documents to index beside the workspace. Naming one offers the search by meaning."""
    embeddings: Literal["off", "local", "provider"] = "off"
    """Rank by embeddings too (needs the `embeddings` extra). `provider` sends your files to the service."""
    embedding_model: str | None = None
    """A model of the service, or for `local` a hub name or a folder (`Xenova/all-MiniLM-L6-v2`)."""
    memory: bool = False
    """Let the agent keep notes about this project, and recall them on later tasks."""
    find_files: Annotated[bool, Harmless] = True
    """Offer the `find_files` tool."""
    compact_at: Annotated[float, Harmless] = Field(default=0.85, ge=0.3, le=1)
    """Summarise the conversation when it fills this share of the room that the window leaves for it."""

    @property
    def uses_index(self) -> bool:
        return self.retrieval != "off" or self.embeddings != "off" or bool(self.documents)
