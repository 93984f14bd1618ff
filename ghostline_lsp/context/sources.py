"""Gathers what goes with a request, and with each step of a run."""

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.messages import Attachment, Role
from ghostline_lsp.tools.scope import Scope


async def for_ask(scope: Scope, ask: Ask, history: History) -> tuple[str, tuple[Attachment, ...]]:
    attachments = list(ask.attachments)
    if ask.path:
        label = scope.workspace.label(ask.path)
        attachments.append(Attachment("editor", f"Active file: {label}"))
        if ask.selection and ask.selection.text:
            attachments.append(Attachment("selection", ask.selection.text, label))
    return ask.prompt, tuple(attachments)


async def for_step(scope: Scope, history: History, role: Role = "main") -> tuple[Attachment, ...]:
    changes = await scope.seen.changes()
    return (Attachment("changes", changes),) if changes else ()
