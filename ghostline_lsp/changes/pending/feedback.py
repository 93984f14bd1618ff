"""What the user says from the code, on its way to the model."""

from collections.abc import Callable
from dataclasses import dataclass

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.patch import clipped

MAX_TEXT_CHARS = 10_000
MAX_WAITING_CHARS = 30_000
MAX_DIFF_CHARS = 2_000


@dataclass(frozen=True, eq=False)
class Remark:
    session_id: str | None
    text: str


class Feedback:
    """A remark is for one session. If that one is not running, the next to take a step hears it."""

    def __init__(self, is_running: Callable[[str], bool]) -> None:
        self._is_running = is_running
        self._remarks: list[Remark] = []

    def add(self, session_id: str | None, text: str) -> Remark:
        self._remarks.append(remark := Remark(session_id, text))
        return remark

    def rejected(self, session_id: str | None, diff: str, reason: str) -> Remark:
        why = f"Their reason: {reason.strip()}" if reason.strip() else "Do not make it again."
        return self.add(
            session_id, f"The user rejected this change of yours, and it has been taken back. {why}\n{diff}"
        )

    def withdraw(self, remark: Remark) -> bool:
        """False if the model has heard it."""
        if waiting := remark in self._remarks:
            self._remarks.remove(remark)
        return waiting

    def take(self, session_id: str) -> str:
        """What does not fit waits for the following step."""
        taken = ""
        for remark in list(self._remarks):
            addressee = remark.session_id
            if len(taken) < MAX_WAITING_CHARS and (
                addressee in (None, session_id) or not self._is_running(addressee or "")
            ):
                self._remarks.remove(remark)
                taken += clipped(remark.text, 2 * MAX_TEXT_CHARS).rstrip("\n") + "\n\n"
        return taken.rstrip()


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_CHARS:
        raise GhostlineError(f"That is over {MAX_TEXT_CHARS:,} characters. Send it as a prompt instead.")
