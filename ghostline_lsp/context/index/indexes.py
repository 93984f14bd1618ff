"""A project's search index and its embeddings. Each is imported and opened on first use."""

from functools import cached_property
from typing import TYPE_CHECKING

from ghostline_lsp.events import Publish
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.providers.models import Models
from ghostline_lsp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from ghostline_lsp.context.index.embeddings import Embeddings
    from ghostline_lsp.context.index.index import Index


class Indexes:
    def __init__(self, workspace: Workspace, models: Models, publish: Publish) -> None:
        self._workspace, self._models, self._publish = workspace, models, publish
        self._lifetime = Lifetime()
        self._index: Index | None = None

    @property
    def index(self) -> "Index":
        from ghostline_lsp.context.index.index import Index

        self._index = self._index or Index(self._workspace.roots, self._lifetime, self._publish)
        return self._index

    @cached_property
    def embeddings(self) -> "Embeddings":
        from ghostline_lsp.context.index.embeddings import Embeddings

        return Embeddings(self.index.store, self._models, self._lifetime, self._publish)

    async def aclose(self) -> None:
        await self._lifetime.aclose()
        if self._index:
            await self._index.store.aclose()
