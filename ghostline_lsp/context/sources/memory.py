"""Notes that the agent keeps about a project, and recalls on later tasks."""

from collections.abc import Sequence

from pydantic import Field

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.messages import Attachment
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.store.memory import MAX_CHARS, Kind, Memories, Memory
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope

MAX_RECALLED = 5


async def remember(scope: Scope, text: str, kind: Kind = "fact", tags: Sequence[str] = ()) -> Memory | None:
    """Keep a lesson, cut to the length of a memory. Does nothing while memory is off."""
    if not scope.settings.memory or not text.strip():
        return None
    return await _memories(scope).save(Memory(redact(text).strip()[:MAX_CHARS], kind, tuple(tags)))


class Remember(Tool):
    """Keep a short note for later tasks here: a lasting fact, or an approach that worked or failed."""

    tool_name = "remember"
    effect = "read"  # it changes nothing of the user's

    text: str
    kind: Kind = "fact"
    tags: list[str] = Field(default_factory=list, max_length=10)
    importance: int = Field(3, ge=1, le=5)
    replaces: int | None = Field(
        None, lt=2**63, ge=1, description="The number of a note that is out of date."
    )

    def intent(self) -> Intent:
        return Intent(f"Remember: {self.text}")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        memory = Memory(redact(self.text), self.kind, tuple(self.tags), self.importance, self.replaces or 0)
        saved = await _memories(scope).save(memory)
        return Result(f"Kept as #{saved.id}.", f"#{saved.id}")


class Recall(Source):
    async def gather(self, query: Query) -> Sequence[Attachment]:
        active = query.ask.path.stem if query.ask.path else ""
        recalled = await _memories(query.scope).about(f"{active} {query.ask.prompt}", MAX_RECALLED)
        return [Attachment("memory", memory.line) for memory in recalled]


def _memories(scope: Scope) -> Memories:
    return Memories(scope.workspace.database, scope.workspace.root)
