"""`@diff`: what has changed since the last commit, with new files and unsaved text."""

import asyncio
import os
from collections.abc import Sequence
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
from ghostline_lsp.tools.scope import Scope

MAX_FILES = 60


class Uncommitted(Source):
    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        if name != "diff":
            return ()
        scope = query.scope
        gits = {root: await Git.open(root) for root in scope.workspace.roots}
        by_root = {root: await _changed(git, root) for root, git in gits.items()}
        if all(paths is None for paths in by_root.values()):
            raise GhostlineError("The workspace is not in a git repository.")
        unsaved = await scope.workspace.overlays()
        changed = {
            path: root
            for root, paths in by_root.items()
            if paths is not None
            for path in [*(path for path in unsaved if path.is_relative_to(root)), *paths]
        }
        diffs = [
            await _diff(scope, gits[root], path, root) for path, root in list(changed.items())[:MAX_FILES]
        ]
        if len(changed) > MAX_FILES:
            diffs.append(f"[{len(changed) - MAX_FILES:,} more files have changed]")
        return [Attachment("diff", "".join(diffs) or "Nothing has changed since the last commit.")]


async def _changed(git: Git, root: Path) -> list[Path] | None:
    """None outside a repository."""
    new = await git.run("ls-files", "-z", "--others", "--exclude-standard")
    if not new.succeeded:
        return None
    options = ("-z", "--name-only", "--no-renames", "--relative", "--ignore-submodules=dirty")
    tracked = await git.run("diff", *options, "HEAD", "--")
    if not tracked.succeeded:  # no commit yet
        tracked = await git.run("ls-files", "-z")
    return [root / name for name in os.fsdecode(tracked.output + new.output).split("\0") if name]


async def _diff(scope: Scope, git: Git, path: Path, root: Path) -> str:
    if not may_show(scope, path) or scope.workspace.resolve(str(path)) != path:
        return ""
    label = scope.workspace.label(path)
    committed = await git.run("cat-file", "blob", f"HEAD:./{path.relative_to(root).as_posix()}")
    with suppress(GhostlineError):
        now = await scope.workspace.find(path)
        return await asyncio.to_thread(_unified, label, committed.output, now.text if now else "")
    return f"{label} has changed, and is not text.\n"


def _unified(label: str, committed: bytes, text: str) -> str:
    return Patch(label, with_lf(decode(committed, label)[0]), with_lf(text)).unified()
