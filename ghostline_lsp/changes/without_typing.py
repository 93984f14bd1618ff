"""A buffer's text with the agent's changes, and without the user's unsaved typing."""

import time
from collections import Counter
from pathlib import Path

from ghostline_lsp.changes.problems import count_syntax_errors
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.text.diff import Splice, spliced, splices, with_ends_of
from ghostline_lsp.text.lines import same_text, split_lines, with_lf
from ghostline_lsp.text.merge import merge
from ghostline_lsp.workspace.workspace import AgentText, Workspace


class WithoutTyping:
    """Each of the agent's edits is made a second time, on a copy of the last saved text."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._texts = workspace.agent_texts

    async def edited(self, path: Path, before: str | None, after: str) -> None:
        if not (buffer := self._workspace.editor.buffer(path)) or not buffer.unsaved:
            self._texts.pop(path, None)
            return
        saved, moment = buffer.disk or "", time.monotonic()
        untyped = await self.text(path, before or "")
        # Where the agent changed what the user typed, its own version of those lines stays.
        merged = await maybe_in_thread(len(after), merge, before or "", after, untyped)
        self._texts[path] = AgentText(saved, merged.text, moment)

    async def text(self, path: Path, live: str) -> str:
        """`live` is what the buffer holds."""
        editor = self._workspace.editor
        saved = (buffer.disk if (buffer := editor.buffer(path)) else None) or ""
        known = self._texts.get(path)
        if not known or path in editor.saved_since(known.moment):
            return saved
        if known.saved == saved and known.text == live:
            return live
        return await maybe_in_thread(len(live), _brought_up_to_date, known, saved, live)

    async def has_agents_changes(self, path: Path) -> bool:
        """Whether some of what is unsaved in the buffer is the agent's."""
        buffer = self._workspace.editor.buffer(path)
        return bool(buffer and not same_text(await self.text(path, buffer.text or ""), buffer.disk or ""))

    async def if_half_typed(self, path: Path, live: str) -> str | None:
        """The text without the typing, if that is what stops the file from parsing."""
        if (text := await self.text(path, live)) == live or not (
            errors := await count_syntax_errors(path, live)
        ):
            return None
        return text if await count_syntax_errors(path, text) < errors else None


def _brought_up_to_date(known: AgentText, saved: str, live: str) -> str:
    """With what has changed on the disk, and without the changes that the user has taken back by hand."""
    text = merge(known.saved, saved, known.text).text
    old, new, now = (split_lines(with_lf(each)) for each in (saved, text, live))
    unsaved, differing = splices(old, now), (Counter(now) - Counter(old)) + (Counter(old) - Counter(now))

    def is_held(change: Splice) -> bool:
        # Among identical lines, two diffs can put one change in different places.
        lines = [*old[change.start : change.end], *change.new]
        return any(each.start <= change.end and change.start <= each.end for each in unsaved) or all(
            line in differing for line in lines
        )

    return with_ends_of(live, "".join(spliced(old, filter(is_held, splices(old, new)))))
