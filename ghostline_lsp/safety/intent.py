"""What a call means to do, and the gate's proof that it may."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Effect = Literal["read", "edit", "execute", "network"]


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


@dataclass(frozen=True)
class Permit:
    paths: Mapping[str, Path] = field(default_factory=dict)
    """The real path behind each of the intent's. A tool touches no others."""
    review: bool = False
    """The user must see the change before it is made."""
    reason: str = ""
    """What decided, for the record."""
