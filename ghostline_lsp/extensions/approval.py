"""The one approval for files that can run a program or loosen a rule. It lapses when the file changes."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ghostline_lsp.permissions.questions import MAX_NAMED_FILES, visible
from ghostline_lsp.permissions.secrets.files import is_secret
from ghostline_lsp.permissions.trust import is_trusted
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.grants import trust_digest, trusted_digest
from ghostline_lsp.user import Question, User
from ghostline_lsp.workspace.disk import read_bytes
from ghostline_lsp.workspace.workspace import Workspace

MAX_SHOWN_SCRIPT_BYTES = 200_000
SCREEN_LINES = 20


@dataclass(frozen=True)
class Guarded:
    """A file that does nothing until the user has approved its content."""

    folder: Path
    """The project, or the user's own folder."""
    name: str
    """The path from `folder`."""
    content: bytes
    powers: str
    """A sentence that tells the user what approving it allows."""
    part: str = ""
    """Names what is approved, where that is not the whole file."""

    @classmethod
    def of_text(cls, folder: Path, name: str, text: str, powers: str, part: str = "") -> "Guarded":
        """Line ends do not count, because an editor may change them as it saves."""
        content = text.replace("\r\n", "\n").rstrip("\n").encode(errors="replace")
        return cls(folder, name, content, powers, part)

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def key(self) -> str:
        """Approvals are stored under `folder` and this."""
        return f"{self.name}#{self.part}" if self.part else self.name

    async def is_approved(self, database: Database) -> bool:
        return await is_trusted(database, self.folder, self.key, self.content)

    async def approve(self, database: Database) -> None:
        await trust_digest(database, self.folder, self.key, sha256(self.content).hexdigest())


async def script_text(path: Path, workspace: Workspace) -> str:
    """What the user is shown of a script, which changes whenever the script does. Empty if there is none."""
    real = workspace.resolve(str(path))
    text = await asyncio.to_thread(_saved_script, real)
    buffer = workspace.editor.buffer(real)
    if buffer and buffer.unsaved and not is_secret(real):  # a sandboxed program would be given this text
        text += f"\n--- with its unsaved changes ---\n{buffer.text}"
    return text and f"\n\n--- {workspace.label(real)}, which it names ---\n{text}"


def _saved_script(path: Path) -> str:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        return ""
    try:
        data = read_bytes(path, str(path))
    except OSError as error:
        return f"[{error.strerror}]"
    if is_secret(path) or b"\0" in data or len(data) > MAX_SHOWN_SCRIPT_BYTES:
        return f"[not shown: {len(data):,} bytes, SHA-256 {sha256(data).hexdigest()}]"
    return data.decode(errors="backslashreplace")


async def ask_approval(files: Sequence[Guarded], database: Database, user: User) -> bool:
    """Show the user these files in one question, and remember a yes for exactly this content."""
    changed = {file for file in files if await trusted_digest(database, file.folder, file.key)}
    if len(files) == 1:
        (file,) = files
        title = f"Trust {file.name} in {file.folder}{', which has changed' if changed else ''}? {file.powers}"
        detail = _text(file)
    else:
        names = list(dict.fromkeys(file.name for file in files))
        more = f" and {len(names) - MAX_NAMED_FILES} more" if len(names) > MAX_NAMED_FILES else ""
        title = (
            f"Trust {', '.join(names[:MAX_NAMED_FILES])}{more}? They can then run programs or loosen rules."
        )
        overview = (f"{file.path}{' (changed)' if file in changed else ''}: {file.powers}" for file in files)
        contents = (f"=== {visible(str(file.path))} ===\n{_text(file)}" for file in files)
        detail = "\n\n".join(["\n".join(map(visible, overview)), *contents])
    if detail.count("\n") > SCREEN_LINES:  # The question has scrolled away by the time it is answered.
        detail += f"\n\n=== End ===\n{visible(title)}"
    answer = await user.ask(Question(visible(title), detail=visible(detail, keep="\n\t")))
    for file in files if answer.approved else ():
        await file.approve(database)
    return answer.approved


def _text(file: Guarded) -> str:
    return file.content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
