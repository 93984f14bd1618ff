"""A file's text in an editor, and how it stands to the disk. LSP has no dirty flag, so it is worked out."""

import stat
from enum import Enum, auto
from pathlib import Path

from ghostline_lsp.locations import untitled_folder
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.text.encoding import Encoding, NotText, decode
from ghostline_lsp.text.lines import same_text, with_lf
from ghostline_lsp.text.merge import merge
from ghostline_lsp.workspace.disk import read_bytes
from ghostline_lsp.workspace.origins import Origins
from ghostline_lsp.workspace.stamps import Stamp, stamp

LOST = "\ufffd"


class LastEdit(Enum):
    """What is known of the last edit that was sent to a buffer.

    | From     | When                                             | To       |
    |----------|--------------------------------------------------|----------|
    | any      | The editor reports the buffer's text             | REPORTED |
    | any      | It stays silent, and cannot have declined        | ASSUMED  |
    | any      | It stays silent, and may have declined           | DOUBTFUL |
    | DOUBTFUL | The user says that the edit is there             | ASSUMED  |
    | DOUBTFUL | The user says that it is not                     | REPORTED |
    """

    REPORTED = auto()
    ASSUMED = auto()
    DOUBTFUL = auto()


class Buffer:
    """Reads its file only when that has changed. None, for a text, stands for no file."""

    def __init__(self, path: Path, text: str, version: int | None) -> None:
        self.path = path
        self.version = version
        """None when the editor does not report on this buffer."""
        self.untitled = path.parent == untitled_folder()
        """It has no file, and only the user can give it one. It counts as an empty file with unsaved text."""
        self.encoding = Encoding()
        self.last_edit = LastEdit.REPORTED
        self.outdated = False
        """The file changed under it, so its editor would not save it without a question."""
        self.binary = False
        self.looked_at = False
        """The user has opened it, typed in it or asked from it. Else it was loaded for the agent."""
        self.origins = Origins(text)
        self.reported = text
        self.held = text
        """The text that an edit's line numbers refer to: as reported, or with an edit that is not yet."""
        self._agents: str | None = None
        self._newline_edited = False
        """The agent changed only the final newline. Editors add one unasked, so it is otherwise ignored."""
        self._disk: str | None = None
        self._stamp: Stamp = object()
        self._reconciled: tuple[tuple[str | None, ...], str] = ((), "")
        self._read_disk()
        self._base: str | None = self._disk
        """The file's text when the buffer was loaded or last saved."""

    @property
    def disk(self) -> str | None:
        self._refresh()
        return self._disk

    @property
    def text(self) -> str | None:
        """The truth: what it holds, with whatever has changed on the disk under it."""
        disk, base, held = self.disk, self._base, self.held
        if disk is None:
            return None if same_text(held, base or "") else held
        if disk == base:
            # Neovim reports an empty file as one blank line.
            return "" if (disk, held) == ("", "\n") and not self._newline_edited else held
        if self._reconciled[0] != (base, held, disk):
            text = disk if same_text(held, base or "") else merge(base or "", held, disk).text
            self._reconciled = ((base, held, disk), with_ends_of(held, text))
        return self._reconciled[1]

    @property
    def unsaved(self) -> bool:
        text = self.text
        if self._newline_edited and with_lf(text or "") != with_lf(self._disk or ""):
            return True
        return not self.binary and not same_text(text, self._disk)

    @property
    def has_typing(self) -> bool:
        """Whether any of what is unsaved is the user's."""
        return self.unsaved and not same_text(self.text, self._agents)

    @property
    def is_safe_to_save(self) -> bool:
        """Saving it would write none of the user's typing, and overwrite no newer file."""
        return not (self.has_typing or self.outdated or self.overtaken)

    @property
    def lossy(self) -> bool:
        """The editor could not decode the file, and would write its replacement marks over the bytes."""
        return LOST in self.held and self.encoding.codec != "utf-8" and LOST not in (self.disk or "")

    @property
    def overtaken(self) -> bool:
        """The file has been written since this buffer was loaded or saved."""
        return self.disk != self._base

    def report(self, text: str, version: int | None) -> None:
        """The editor's word, which ends any doubt."""
        self.origins.changed(text, from_disk=self.overtaken and same_text(text, self._disk))
        self.reported, self.held, self.version = text, text, version
        self.last_edit = LastEdit.REPORTED
        self._refresh()

    def expect(self, text: str, *, doubtful: bool) -> None:
        """An edit that gives `text` was sent, and the editor has not reported it."""
        self.held = text
        self.last_edit = LastEdit.DOUBTFUL if doubtful else LastEdit.ASSUMED

    def believe(self) -> None:
        """The last edit arrived. Doubt remains about a buffer that the editor never reports on."""
        if self.version is not None:
            self.last_edit = LastEdit.ASSUMED

    def saved(self) -> None:
        self.origins.saved()
        if self.overtaken:
            self._base = self.held  # If the disk differs, a formatter has been there since.
        self.outdated = self._newline_edited = False

    def disbelieve(self) -> None:
        """The last edit never arrived."""
        self.report(self.reported, self.version)

    def edited(self, before: str | None, after: str, disk: str | None) -> None:
        """The agent's edit was sent, and with it the changes of the file, which held `disk` at the time."""
        self._agents = after if same_text(before, disk) or same_text(before, self._agents) else None
        self._newline_edited = same_text(after, disk) and with_lf(after) != with_lf(disk or "")
        if self.last_edit is LastEdit.REPORTED and self.overtaken and disk == self._disk:
            self._base, self.outdated = disk, disk is not None

    def removed(self) -> None:
        """The file is gone, and what the editor still shows is no longer wanted."""
        self._base = self.held

    def _refresh(self) -> None:
        self._read_disk()
        if self._disk != self._base and same_text(self._disk, self.held) and self.version is not None:
            self._base, self.outdated = self._disk, False

    def _read_disk(self) -> None:
        if self.untitled:
            self._disk = ""
            return
        if (now := stamp(self.path)) == self._stamp:
            return
        self._stamp, self.binary, was = now, False, self._disk
        try:
            self._disk, self.encoding = decode(read_bytes(self.path, ""), "", self.held)
        except NotText:
            self._disk, self.binary = "", True
        except OSError:
            self._disk = None
        if self._disk == "" and _is_mount_point(self.path):
            self._disk = None
        self._newline_edited &= self._disk == was


def _is_mount_point(path: Path) -> bool:
    """The sandbox marks with the sticky bit the empty files over which it mounts buffer-only text."""
    try:
        return bool(path.stat().st_mode & stat.S_ISVTX)
    except OSError:
        return True
