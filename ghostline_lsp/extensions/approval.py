"""The one approval for files that can run a program or loosen a rule. It lapses when the file changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ghostline_lsp.permissions.trust import ask_trust, is_trusted
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.grants import trust_digest
from ghostline_lsp.user import User


@dataclass(frozen=True)
class Guarded:
    """A file that does nothing until the user has approved its content."""

    folder: Path
    """The project, or the user's own folder."""
    name: str
    """The path from `folder`. Approvals are stored under these two."""
    content: bytes
    powers: str
    """A sentence that tells the user what approving it allows."""

    @classmethod
    def of_text(cls, folder: Path, name: str, text: str, powers: str) -> "Guarded":
        """Line ends do not count, because an editor may change them as it saves."""
        return cls(folder, name, text.replace("\r\n", "\n").rstrip("\n").encode(errors="replace"), powers)

    @property
    def path(self) -> Path:
        return self.folder / self.name

    async def is_approved(self, database: Database) -> bool:
        return await is_trusted(database, self.folder, self.name, self.content)

    async def approve(self, database: Database) -> None:
        await trust_digest(database, self.folder, self.name, sha256(self.content).hexdigest())


async def ask_approval(files: Iterable[Guarded], database: Database, user: User) -> dict[Path, bool]:
    """Show the user each file, and return their answers."""
    return {
        file.path: await ask_trust(database, user, file.folder, file.name, file.content, file.powers)
        for file in files
    }
