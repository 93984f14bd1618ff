"""Which tools an agent is offered."""

from collections.abc import Iterable

from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.context.sources.skills import UseSkill
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.discovery import OPTIONAL
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.markdown.skills import SKILLS
from ghostline_lsp.permissions.rule_warnings import rule_warnings
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools import commands, editing, patching, reading, searching
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.workspace.editor import Editor
from ghostline_lsp.workspace.workspace import Workspace

RESERVED = ("delegate", "set_todos")
RELAYED = ("find_references", "rename_symbol", "get_diagnostics")
NEWER = frozenset({*RELAYED, "apply_patch", "ask_user", "use_skill"})
"""Added after the first release, so a user's own tool of the same name wins."""
SOMETIMES_OFFERED = ("search_symbols", "search_by_meaning", "remember", *RELAYED)


def built_in(settings: Settings) -> list[type[Tool]]:
    return [
        *reading.TOOLS,
        *searching.offered(settings),
        *editing.TOOLS,
        patching.ApplyPatch,
        *commands.offered(settings),
        *_switched_on(settings),
    ]


def relayed(editor: Editor) -> list[type[Tool]]:
    """The tools that ask the editor's other language servers, where a plugin can."""
    if editor.navigator is None:
        return []
    from ghostline_lsp.tools.navigation import diagnostics, references, rename

    return [references.FindReferences, rename.RenameSymbol, diagnostics.GetDiagnostics]


async def tools_for(scope: AgentScope) -> list[type[Tool]]:
    """The tools that every agent of a run has."""
    run = scope.run
    if not run.tools:
        own = await shared_tools(scope.settings, scope.workspace)
        found = await scope.extensions.find_tools(scope, taken_names(own))
        found.problems += unmatchable_rules(scope.settings, found.items)
        for problem in found.problems:
            if problem not in run.known_problems:
                scope.emit(Notice(problem, "warning"))
        run.known_problems.clear()
        run.known_problems.update(found.problems)
        run.tools = with_added(own, found.items)
    return run.tools


async def shared_tools(settings: Settings, workspace: Workspace) -> list[type[Tool]]:
    """Ours that any agent can have here. `use_skill` is among them only where there are skills."""
    has_skills = any(skill.for_model for skill in (await discover(SKILLS, workspace)).items)
    return [*built_in(settings), *relayed(workspace.editor), *([UseSkill] if has_skills else [])]


def taken_names(ours: Iterable[type[Tool]]) -> set[str]:
    """The names that no added tool may have."""
    return {*RESERVED, *(tool.tool_name for tool in ours)} - NEWER


def with_added(ours: Iterable[type[Tool]], added: Iterable[type[Tool]]) -> list[type[Tool]]:
    """An added tool takes the place of ours of the same name."""
    return list({tool.tool_name: tool for tool in (*ours, *added)}.values())


def with_extra(tools: list[type[Tool]], extra: Iterable[type[Tool]]) -> list[type[Tool]]:
    """A user's tool keeps its name, even if one of `extra` has the same."""
    names = {tool.tool_name for tool in tools}
    return [*tools, *(tool for tool in extra if tool.tool_name not in names)]


def unmatchable_rules(settings: Settings, extensions: Iterable[type[Tool]]) -> list[str]:
    """Warnings for the user. A rule for a tool that is only switched off gets none."""
    names = {tool.tool_name for tool in (*built_in(settings), *extensions)}
    return rule_warnings(settings.rules, {*names, *RESERVED, *NEWER, *OPTIONAL, *SOMETIMES_OFFERED})


def _switched_on(settings: Settings) -> list[type[Tool]]:
    """The tools for the index and memory, which are imported only when they are in use."""
    tools: list[type[Tool]] = []
    if settings.uses_index:
        from ghostline_lsp.context.retrieval.tool import SearchByMeaning

        tools.append(SearchByMeaning)
    if settings.memory:
        from ghostline_lsp.context.sources.memory import Remember

        tools.append(Remember)
    return tools
