"""Ranks files for a question: by path, symbols and content, then by recency and nearness."""

import asyncio
import heapq
import time
from collections import defaultdict
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.extras import install_advice
from ghostline_lsp.store.index import Place

if TYPE_CHECKING:
    from ghostline_lsp.context.index.embeddings import Embeddings

CANDIDATES = 200
INDEX_SECONDS = 8.0
EMBEDDING_SECONDS = 3.0
"""How long a question waits for each. After that it uses what there is, and the work goes on."""
MEANING_WEIGHT = 1.5
RECENCY_WEIGHT = 0.15
NEARNESS_WEIGHT = 0.25
HALF_LIFE_SECONDS = 3 * 24 * 3600


@dataclass(frozen=True)
class RankedFile:
    path: Path
    passages: list[Place]
    """The best first."""


async def catch_up(scope: ContextScope, *, patiently: bool = False) -> bool:
    """Whether the index became current in time."""
    return await _finished(scope.indexes.index.update(scope), None if patiently else INDEX_SECONDS)


async def embed_all(scope: ContextScope) -> None:
    if scope.settings.embeddings != "off":
        await _finished((await _embeddings(scope)).fill(scope), None)


async def rank_files(scope: ContextScope, question: str, active: Path | None, limit: int) -> list[RankedFile]:
    store = scope.indexes.index.store
    scores = await store.matches(question, CANDIDATES)
    best = max(scores.values(), default=1)
    scores = {passage: score / best for passage, score in scores.items()}
    if scope.settings.embeddings != "off":
        scores = await asyncio.to_thread(_blend, scores, await _similarities(scope, question))
    places = await store.places(scores)
    by_file: dict[str, list[int]] = defaultdict(list)
    for passage in sorted(places, key=lambda passage: -scores[passage]):
        by_file[places[passage].path].append(passage)
    closeness = Closeness(active)

    def file_score(path: str) -> float:
        first, *others = by_file[path]
        relevance = scores[first] + 0.1 * sum(scores[passage] for passage in others[:2])
        return relevance * (1 + closeness(path, places[first].modified))

    ranked: list[RankedFile] = []
    for name in sorted(by_file, key=file_score, reverse=True):
        if len(ranked) < limit and scope.gate.may_read(path := Path(name)):
            ranked.append(RankedFile(path, [places[passage] for passage in by_file[name]]))
    return ranked


class Closeness:
    """A bonus for a file that changed lately, or that lies near the active one."""

    def __init__(self, active: Path | None) -> None:
        self._now = time.time()
        self._folders = [f"{folder.as_posix()}/" for folder in active.parents][:3] if active else []

    def __call__(self, path: str, modified: float) -> float:
        recency: float = 0.5 ** (max(0, self._now - modified) / HALF_LIFE_SECONDS)
        nearness = next((0.3**up for up, folder in enumerate(self._folders) if path.startswith(folder)), 0)
        return RECENCY_WEIGHT * recency + NEARNESS_WEIGHT * nearness


def _blend(by_words: dict[int, float], by_meaning: dict[int, float]) -> dict[int, float]:
    if not by_meaning:
        return by_words
    nearest = heapq.nlargest(CANDIDATES, by_meaning, key=by_meaning.__getitem__)
    unknown = fmean(by_meaning[passage] for passage in nearest)  # for a passage with no vector yet
    return {
        passage: by_words.get(passage, 0) + MEANING_WEIGHT * max(0, by_meaning.get(passage, unknown))
        for passage in [*by_words, *nearest]
    }


async def _similarities(scope: ContextScope, question: str) -> dict[int, float]:
    try:
        embeddings = await _embeddings(scope)
        await _finished(embeddings.fill(scope), EMBEDDING_SECONDS)
        return await embeddings.similarities(scope, question)
    except GhostlineError as error:
        scope.emit(Notice(f"Searching by words alone. {error}", "warning"))
        return {}


async def _embeddings(scope: ContextScope) -> "Embeddings":
    try:
        await asyncio.to_thread(import_module, "numpy")
    except ImportError as error:
        raise GhostlineError(f"Embeddings need an extra. {install_advice('embeddings')}") from error
    return scope.indexes.embeddings


async def _finished(task: asyncio.Task[None], seconds: float | None) -> bool:
    done, _ = await asyncio.wait([task], timeout=seconds)
    if done:
        task.result()
    return bool(done)
