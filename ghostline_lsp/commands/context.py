"""Compacting a session, and the index of the workspace."""

from pydantic import Field

from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.context.compaction import make_room
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import AssistantMessage
from ghostline_lsp.runtime import Project


class Compact(Command):
    """Summarise a session's conversation now. Returns `{before, after}`, in estimated tokens."""

    command_name = "compact"
    session_id: str | None = None

    async def run(self, project: Project) -> dict[str, int]:
        if not (session_id := self.session_id or project.current_session_id):
            raise GhostlineError("There is no session to compact. Ask something first.")
        async with project.scope(session_id) as (scope, history):
            if not any(isinstance(message, AssistantMessage) for message in history.messages):
                raise GhostlineError("There is nothing new to summarise.")
            model = await scope.models.info()
            before = history.measure(model).used
            await make_room(scope, history, "main", force=True)
            return {"before": before, "after": history.measure(model).used}


class BuildIndex(Command):
    """Bring the index up to date, embeddings included. Returns null at once, or `{files}` with `wait`."""

    command_name = "index"
    wait: bool = False

    async def run(self, project: Project) -> dict[str, int] | None:
        if self.wait:
            return {"files": await _build_index(project)}
        project.lifetime.spawn(_build_index(project))
        return None


class RepositoryMap(Command):
    """The workspace's files with what each defines, in about `tokens`. Returns `{text}`."""

    command_name = "map"
    tokens: int = Field(default=4_000, ge=100)

    async def run(self, project: Project) -> dict[str, str]:
        from ghostline_lsp.context.retrieval.ranking import catch_up
        from ghostline_lsp.context.retrieval.results import repository_map

        async with project.scope(None) as (scope, _):
            await catch_up(scope, patiently=True)
            return {"text": await repository_map(scope, self.tokens, None)}


async def _build_index(project: Project) -> int:
    from ghostline_lsp.context.retrieval.ranking import catch_up, embed_all

    async with project.scope(None) as (scope, _):
        await catch_up(scope, patiently=True)
        await embed_all(scope)
        return sum([len(page) async for page in scope.indexes.index.store.outlines()])


async def _compact(typed: Typed) -> None:
    await Compact(session_id=typed.session_id).run(typed.project)


async def _index(typed: Typed) -> None:
    typed.say(f"The index is up to date. Text files in it: {await _build_index(typed.project):,}.")


async def _map(typed: Typed) -> None:
    await typed.project.user.show("map.txt", (await RepositoryMap().run(typed.project))["text"])


COMMANDS = (Compact, BuildIndex, RepositoryMap)
SLASHES = (
    Slash("compact", "Summarise the conversation to make room", _compact),
    Slash("index", "Bring the search index up to date", _index),
    Slash("map", "Show the project's files and what they define", _map),
)
