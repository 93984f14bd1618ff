"""`@diff`: what has changed since the last commit, with new files and unsaved text."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.context.excerpts import may_show
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Attachment
from ghostline_lsp.search.git import Git
from ghostline_lsp.text.encoding import decode
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.text.patch import Patch
from ghostline_lsp.workspace.workspace import Workspace

MAX_FILES = 60
NO_REPOSITORY = "The workspace is not in a git repository."


class Uncommitted(Source):
    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        if name != "diff":
            return ()
        scope = query.scope
        diff = await uncommitted_diff(scope.workspace, lambda path: may_show(scope, path), MAX_FILES)
        return [Attachment("diff", diff or "Nothing has changed since the last commit.")]


async def uncommitted_diff(workspace: Workspace, shows: Callable[[Path], bool], max_files: int) -> str:
    gits = {root: await Git.open(root) for root in workspace.roots}
    by_root = {root: await changed_files(git, root) for root, git in gits.items()}
    if all(paths is None for paths in by_root.values()):
        raise GhostlineError(NO_REPOSITORY)
    unsaved = await workspace.overlays()
    changed = {
        path: root
        for root, paths in by_root.items()
        if paths is not None
        for path in [*(path for path in unsaved if path.is_relative_to(root)), *paths]
        if shows(path)
    }
    first = list(changed.items())[:max_files]
    diffs = [await file_diff(workspace, gits[root], path, root) for path, root in first]
    if len(changed) > max_files:
        diffs.append(f"[{len(changed) - max_files:,} more files have changed]")
    return "".join(diffs)


async def changed_files(git: Git, root: Path) -> list[Path] | None:
    """None outside a repository."""
    new = await git.run("ls-files", "-z", "--others", "--exclude-standard")
    if not new.succeeded:
        return None
    options = ("-z", "--name-only", "--no-renames", "--relative", "--ignore-submodules=dirty")
    tracked = await git.run("diff", *options, "HEAD", "--")
    if not tracked.succeeded:  # no commit yet
        tracked = await git.run("ls-files", "-z")
    return [root / name for name in os.fsdecode(tracked.output + new.output).split("\0") if name]


async def file_diff(workspace: Workspace, git: Git, path: Path, root: Path, *, saved: bool = False) -> str:
    """From the last commit to the text that the user sees, or with `saved`, to the text on the disk."""
    if workspace.resolve(str(path)) != path:
        return ""
    label = workspace.label(path)
    committed = await git.run("cat-file", "blob", f"HEAD:./{path.relative_to(root).as_posix()}")
    with suppress(GhostlineError):
        now = await workspace.find(path)
        buffer = workspace.editor.buffer(path)
        text = buffer.disk if saved and buffer else now.text if now else None
        return await asyncio.to_thread(_unified, label, committed.output, text or "")
    return f"{label} has changed, and is not text.\n"


def _unified(label: str, committed: bytes, text: str) -> str:
    return Patch(label, with_lf(decode(committed, label)[0]), with_lf(text)).unified()
