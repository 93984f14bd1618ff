"""What a connection hands to the rest of Ghostline, which can import this without loading the SDK."""

from collections.abc import Mapping
from dataclasses import dataclass

from ghostline_lsp.errors import GhostlineError


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    arguments: Mapping[str, str]
    """Each with its description."""
    required: tuple[str, ...]


class Disconnected(GhostlineError):
    """The connection is of no more use. Says why, as a clause."""


class SessionLost(Disconnected):
    """The server no longer knows us, as after its restart, so it did not run the request."""


class LoginNeeded(Disconnected):
    def __init__(self, refusal: Exception) -> None:
        super().__init__("it wants a login")
        self.refusal = refusal
