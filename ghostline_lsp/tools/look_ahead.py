"""What the calls of a reply that have not run yet would ask the user."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ghostline_lsp.changes.planned import Draft, Planned
from ghostline_lsp.changes.reply import Step
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import ToolCall
from ghostline_lsp.tools.arguments import parse_call
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.editing import FileTool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import current_call


async def look_ahead(
    scope: Scope, tools: Mapping[str, type[Tool]], calls: Sequence[ToolCall], planned: Sequence[Planned]
) -> list[Step]:
    """`planned` are the changes of the call that is running. A call that would fail asks nothing."""
    ids = [call.id for call in calls]
    later = calls[ids.index(running) + 1 :] if (running := current_call.get()) in ids else ()
    files = Draft(scope.workspace, planned)
    steps: list[Step] = []
    for call in later:
        with contextlib.suppress(GhostlineError, OSError):
            if not isinstance(tool := parse_call(call, tools), FileTool):
                continue
            permit, questions = await scope.gate.foresee(call.name, tool.effect, tool.intent(), scope.mode)
            steps += [Step(question.title, call_id=call.id) for question in questions]
            files.add(changes := await tool.plan(scope, permit, files))
            for change in changes:
                if step := await scope.edits.consent.step(change):
                    steps.append(replace(step, call_id=call.id))
    return steps
