"""Failures that are told to someone, as opposed to bugs, which are logged."""

from pathlib import Path


class GhostlineError(Exception):
    """Names a cause and its remedy. Raised in a tool it goes to the model, elsewhere to the user."""


class Rejected(GhostlineError):
    """The user, a rule or the mode said no. Its text is for the model, and `shown` is for the user."""

    def __init__(self, text: str, shown: str = "") -> None:
        super().__init__(text)
        self.shown = shown or text.partition(". ")[0]  # the later sentences tell the model what to do

    @classmethod
    def by_user(cls, text: str, reason: str | None) -> "Rejected":
        return cls(text, f"rejected: {reason}" if reason else "rejected")


class NoSuchPath(GhostlineError):
    """Raised in a tool, it reaches the model with the real paths that are close to this one."""

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(f"{name} does not exist.")
        self.path = path


class RunStopped(GhostlineError):
    """Ends the run as failed, even when raised in a tool."""


class LimitReached(RunStopped):
    """Ends the run cleanly, with a history from which it can go on."""


class ContextOverflow(GhostlineError):
    """The service found the request too long for the model."""


class ModelChanged(GhostlineError):
    """The model turned out to differ from what was assumed, so the request must be prepared again."""


def unexpected(error: BaseException) -> str:
    """What the user is told of a bug."""
    return f"Ghostline met an unexpected {type(error).__name__}. `ghostline-lsp doctor` names the log."
