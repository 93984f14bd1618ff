"""The repository around a workspace folder, which in a monorepo reaches above it."""

import os
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.workspace.paths import within


def repository_top(root: Path) -> Path:
    """`root` itself where it is in no repository. A home folder under git does not count as one."""
    home = Path.home().resolve()
    folders = (folder for folder in (root, *root.parents) if not within(home, folder))
    return next(filter(_is_repository, folders), root)


def territories(roots: Sequence[Path]) -> list[Path]:
    """Each root's whole repository. None of them lies inside another."""
    tops = set(map(repository_top, roots))
    return sorted(top for top in tops if tops.isdisjoint(top.parents))


def folders_above(root: Path) -> list[Path]:
    """From the repository's top down to the parent of `root`."""
    top = repository_top(root)
    return [folder for folder in reversed(root.parents) if within(folder, top)]


def _is_repository(folder: Path) -> bool:
    return os.access(folder / ".git/HEAD", os.F_OK) or os.path.isfile(folder / ".git")  # noqa: PTH113
