"""Completion of the mention that the user is typing."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.workspace.workspace import Workspace

Kind = Literal["file", "folder", "symbol", "keyword"]


@dataclass(frozen=True)
class Completion:
    label: str
    insert: str
    """Replaces the line from `start`, which is the index of the `@`, up to the cursor."""
    start: int
    kind: Kind
    detail: str = ""


async def complete(
    workspace: Workspace, may_read: Callable[[Path], bool], line: str, process: Lifetime | None = None
) -> list[Completion]:
    return []
