"""The search by meaning, as a tool."""

from pydantic import Field

from ghostline_lsp.context.retrieval.ranking import catch_up
from ghostline_lsp.context.retrieval.results import best_passages
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.paging import page_chars
from ghostline_lsp.tools.scope import Scope


class SearchByMeaning(Tool):
    """Find the passages of code and of the user's documents that best answer a question in plain words."""

    tool_name = "search_by_meaning"
    effect = "read"

    query: str = Field(min_length=1)

    def intent(self) -> Intent:
        return Intent(f"Look up {self.query}")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        assert isinstance(scope, ContextScope)
        is_current = await catch_up(scope)
        active = next(filter(scope.workspace.contains, scope.workspace.editor.open_paths()), None)
        tokens = min(scope.settings.retrieval_tokens, await page_chars(scope) // 4)
        passages = await best_passages(scope, self.query, active, tokens)
        text = "\n\n".join(passage.render() for passage in passages) or "Nothing found. Try other words."
        if not is_current:
            text += "\n[The index is still being built. search_code sees every file.]"
        return Result(text, f"{len(passages)} found")
