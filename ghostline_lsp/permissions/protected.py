"""The files and folders in a project from which git, Ghostline or another agent takes orders.

What is written there runs later, outside any sandbox. So an edit is always asked, and a command cannot write.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.locations import PROJECT_FOLDER
from ghostline_lsp.workspace.paths import within

RESERVED_NAMES = (".git", PROJECT_FOLDER, ".claude", ".agents", ".cursor", ".mcp.json")
"""A command cannot create these either."""
NAMES = frozenset({*RESERVED_NAMES, ".codex", ".cursorrules"})
INSIDE = {
    ".vscode": ("mcp.json",),
    ".github": ("agents", "copilot-instructions.md", "hooks", "instructions", "prompts", "skills"),
}
"""Folders of which only a part is protected."""


def is_protected(folder_name: str, name: str) -> bool:
    return name in NAMES or name in INSIDE.get(folder_name, ())


def protected_part(path: Path, roots: Sequence[Path]) -> str | None:
    """The name of the protected file or folder that `path` is, or lies in."""
    for root in roots:
        parts = path.parts[len(root.parts) :] if within(path, root) else ()
        for folder, name in zip(("", *parts), parts, strict=False):
            if is_protected(folder.lower(), name.lower()):
                return name if name.lower() in NAMES else f"{folder}/{name}"
    return None


def reserved_paths(folder: Path) -> list[Path]:
    """Blocking. What a command must not create in a project's top folder."""
    editors = [folder / ".vscode/mcp.json"] if os.path.isdir(folder / ".vscode") else []  # noqa: PTH112
    return [*(folder / name for name in RESERVED_NAMES), *editors]
