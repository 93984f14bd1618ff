"""Vectors for the index's passages. Importing this needs the `embeddings` extra."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ghostline_lsp.context.index.progress import in_batches
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Publish
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.providers.models import Models
from ghostline_lsp.store.index import IndexStore
from ghostline_lsp.tools.scope import Scope

if TYPE_CHECKING:
    from ghostline_lsp.context.index.minilm import LocalModel

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH_PASSAGES = 16


class Embeddings:
    def __init__(self, store: IndexStore, models: Models, lifetime: Lifetime, publish: Publish) -> None:
        self._store, self._models, self._lifetime, self._publish = store, models, lifetime, publish
        self._filling: asyncio.Task[None] | None = None
        self._loading = asyncio.Lock()
        self._local: dict[str, LocalModel] = {}
        self._loaded: tuple[str, int] | None = None
        self._ids: list[int] = []
        self._matrix: NDArray[np.float32] = np.empty(0, np.float32)

    def fill(self, scope: Scope) -> asyncio.Task[None]:
        """Embeds, in the background, the passages that have no vector yet."""
        if self._filling is None or self._filling.done():
            self._filling = self._lifetime.spawn(self._fill(scope))
        return self._filling

    async def similarities(self, scope: Scope, question: str) -> dict[int, float]:
        """For each passage that has a vector, by its id."""
        model = _model_name(scope)
        if (wanted := (model, await self._store.revision())) != self._loaded:
            rows = await self._store.vectors(model)
            packed = await asyncio.to_thread(b"".join, (row["vector"] for row in rows))
            self._ids, self._matrix = [row["id"] for row in rows], np.frombuffer(packed, np.float32)
            self._loaded = wanted
        ids, matrix = self._ids, self._matrix
        if not ids:
            return {}
        (vector,) = await self._embed(scope, [question[:2_000]])
        scores = await asyncio.to_thread(np.matmul, matrix.reshape(len(ids), -1), vector)
        return dict(zip(ids, scores.tolist(), strict=True))

    async def _fill(self, scope: Scope) -> None:
        model = _model_name(scope)
        ids = await self._store.without_vectors(model)
        with in_batches(self._publish, "Embedding passages", len(ids), BATCH_PASSAGES) as batches:
            for batch in batches:
                rows = await self._store.texts(ids[batch])
                if texts := {digest: text for path, digest, text in rows if scope.gate.may_read(Path(path))}:
                    vectors = await self._embed(scope, list(texts.values()))
                    packed = (vector.tobytes() for vector in vectors)
                    await self._store.put_vectors(model, dict(zip(texts, packed, strict=True)))
        if ids:
            await self._store.prune_vectors()

    async def _embed(self, scope: Scope, texts: Sequence[str]) -> NDArray[np.float32]:
        name = _model_name(scope)
        if scope.settings.embeddings == "provider":
            vectors = np.array(await self._models.embed(texts, name), np.float32)
        else:
            async with self._loading:
                if name not in self._local:
                    self._local = {name: await asyncio.to_thread(_load, name)}
            vectors = np.array(await asyncio.to_thread(self._local[name].embed, texts), np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def _model_name(scope: Scope) -> str:
    if scope.settings.embeddings == "provider" and not scope.settings.embedding_model:
        raise GhostlineError("Set embeddingModel to the service's model, such as text-embedding-3-small.")
    return scope.settings.embedding_model or DEFAULT_MODEL


def _load(name: str) -> "LocalModel":
    try:
        from ghostline_lsp.context.index.minilm import LocalModel

        return LocalModel(name)
    except Exception as error:  # the hub, the tokenizer and the runtime share no narrower class
        raise GhostlineError(
            f"Cannot load the embedding model {name}: {error}. Check the network, the `embeddings` extra "
            "and the setting embeddingModel."
        ) from error
