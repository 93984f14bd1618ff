"""The one interface for context sources. Installed packages implement it too."""

from collections.abc import Sequence
from dataclasses import dataclass

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.messages import Attachment


@dataclass(frozen=True)
class Query:
    scope: ContextScope
    ask: Ask
    tokens: int
    """The room that is left. What a source returns beyond it is cut."""


class Source:
    """Override either method. A failure is shown to the user as a warning, and the run goes on."""

    async def gather(self, query: Query) -> Sequence[Attachment]:
        """What bears on this request though the user did not name it, the best first."""
        return ()

    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        """What `@name` stands for. Nothing, if the name is not this source's."""
        return ()
