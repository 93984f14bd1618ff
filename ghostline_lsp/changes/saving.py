"""Which of a run's buffers are saved for the user."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.journal import Change
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.workspace.workspace import Workspace


async def safe_to_save(workspace: Workspace, settings: Settings, inline: InlineReview | None) -> list[Path]:
    """Those in which only the agent has unsaved changes."""
    if inline:
        await inline.pending.poll()
    buffers = filter(None, map(workspace.editor.buffer, await workspace.overlays()))
    safe = [each.path for each in buffers if each.is_safe_to_save]
    return [path for path in safe if not (inline and inline.holds_back(settings, path))]


async def save_buffers(
    workspace: Workspace, paths: list[Path], record: Callable[[Change], Awaitable[None]]
) -> None:
    """`record` is given what the editor's save hooks change."""
    buffers = [each for each in map(workspace.editor.buffer, paths) if each and not each.lossy]
    texts = [(buffer, buffer.text, buffer.disk) for buffer in buffers]
    await workspace.editor.save([buffer.path for buffer in buffers])
    for buffer, text, was in texts:
        if text is not None and buffer.disk not in (None, was) and not same_text(buffer.disk, text):
            await record(Change.of_text(buffer.path, text, buffer.disk))
