"""What a call means to do, and the gate's proof that it may."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ghostline_lsp.user import Reviewing

Effect = Literal["read", "edit", "execute", "network"]
Extra = Literal["network", "time", "unsandboxed"]
"""What a command can ask for beyond the usual."""
Enclosure = Literal["sandbox", "wrapper", "none"]


@dataclass(frozen=True)
class Intent:
    title: str
    """One line for the user, such as `Read src/app.py`."""
    paths: tuple[str, ...] = ()
    """As the model wrote them."""
    command: str | None = None
    """A shell command line, for the rules."""
    host: str | None = None
    detail: str = ""
    """What the user should see in full before allowing it."""
    previews: bool = False
    """The change goes through review, so the diff is the question."""
    always_ask: bool = False
    internal: bool = False
    """Only hands words to Ghostline, such as a step's result, so there is nothing to allow or deny."""
    mutates: bool = False
    """A network call that may change something at the other end, which modes `ask` and `plan` refuse."""
    process: bool = False
    """Runs `command`, or else the code in `detail`, enclosed as the permit says. Its path is its folder."""
    extras: frozenset[Extra] = frozenset()
    seconds: float | None = None
    """How long a process may run, where it names a time. More than `commandTimeout` is asked."""
    hook_allows: bool = False
    """Counts as an allow rule, so a deny rule, an ask rule and the mode all come first."""
    hook_asks: str = ""
    """Why a hook wants the user asked. Counts as an ask rule."""


@dataclass(frozen=True)
class UsersLine:
    """A shell line that the user gave, and so is not asked about."""

    command: str
    save: bool | None = None
    """As in `Permit`."""


@dataclass(frozen=True)
class Permit:
    paths: Mapping[str, Path] = field(default_factory=dict)
    """The real path behind each of the intent's. A tool touches no others."""
    review: Reviewing = False
    """The user must see the change before it is made."""
    reason: str = ""
    """What decided, for the record."""
    enclosure: Enclosure = "none"
    extras: frozenset[Extra] = frozenset()
    read_only: bool = False
    """The process must change nothing."""
    save: bool | None = None
    """Whether the user wants unsaved files saved for the process. None if they were not asked."""
