"""What a sandboxed program may do: as a caller asks for it, and as a backend is told it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Powers:
    read: bool = True
    """See the workspace, with its unsaved text. Without it, the home folder is hidden too."""
    write: bool = False
    network: bool = False
    memory_bytes: int | None = None
    also_read: tuple[Path, ...] = ()
    """What it needs wherever that lies, such as its own code and interpreter."""
    also_write: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Fence:
    """Everything else can be read and not written. Of two paths that both apply, the deeper decides."""

    cwd: Path
    temp: Path
    writable: Sequence[Path] = ()
    read_only: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    copies: Mapping[Path, Path] = field(default_factory=dict)
    """Files mapped to the copies that stand in for them."""
    write_copies: bool = False
    network: bool = False
    locked: Sequence[Path] = ()
    """Read-only because a rule says so, copies included."""
    pinned: Sequence[Path] = ()
    """Folders that can be written in, but not moved: they hold something that is guarded by its path."""
