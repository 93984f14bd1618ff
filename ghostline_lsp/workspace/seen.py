"""What one agent has been shown of each file, so that it hears of what others change."""

from itertools import islice
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.recovery.seen import SeenFiles
from ghostline_lsp.text.lines import same_text, terminated, with_lf
from ghostline_lsp.text.merge import merge
from ghostline_lsp.text.patch import Patch, clipped
from ghostline_lsp.wording import counted
from ghostline_lsp.workspace.undone import undos_of, with_undos
from ghostline_lsp.workspace.workspace import Document, Workspace

WATCHED_FILES = 64
"""The latest ones; watching every file would make each round of a long session slower than the last."""
MAX_DIFF_CHARS = 2_000
SHORT_DIFF_CHARS = 400
MAX_NOTICE_CHARS = 8_000


class Seen:
    def __init__(self, workspace: Workspace, session_id: str = "") -> None:
        """With a session, what it watches is stored, so that a later process can go on from there."""
        self._workspace = workspace
        self._stored = SeenFiles(workspace.database, session_id) if session_id else None
        self._session_id = session_id
        self._loaded = False
        self._read: dict[Path, str] = {}
        self._told: dict[Path, Document] = {}
        self._before_edits: dict[Path, list[int]] = {}
        """The hash of a file's text before each of the agent's edits, to recognise the editor's undo."""

    @property
    def paths(self) -> list[Path]:
        return list(self._told)

    def record(self, document: Document) -> None:
        self._read[document.path] = document.text
        self._watch(document)

    def forget(self) -> None:
        self._read.clear()
        self._told.clear()
        self._before_edits.clear()
        if self._stored:
            self._stored.clear()

    def base(self, path: Path) -> str | None:
        """The text that a rewrite starts from: the last read, plus the agent's own edits.

        A notice of changes does not move it, so a model that overlooks one still cannot undo the user's work.
        """
        return self._read.get(path)

    def notice(self, path: Path, text: str) -> None:
        """Start watching a file that the agent edits without having read it."""
        self._watch(self._told.get(path) or Document(path, text))

    def wrote(self, path: Path, before: str | None, after: str) -> None:
        """The agent changed the file from `before`, which may hold typing that it has not heard of."""
        if before is None:
            self.record(Document(path, after))
            return
        self._before_edits.setdefault(path, []).append(hash(before))
        if (read := self._read.pop(path, None)) is not None:
            merged = merge(before, read, after)
            if not merged.conflicts:
                self._read[path] = merged.text
        self.shown(path, before, after)

    def shown(self, path: Path, before: str, after: str) -> None:
        """The agent knows of this change, so it gets no notice of it."""
        told = self._told.get(path)
        merged = merge(before, told.text if told else before, after)
        self._watch(Document(path, after if merged.conflicts else merged.text))

    def moved(self, old: Path, new: Path | None) -> None:
        """The agent renamed the file or folder, or deleted it."""
        for path in [path for path in (*self._read, *self._told) if path.is_relative_to(old)]:
            read, told = self._read.pop(path, None), self._unwatch(path)
            if new and read is not None:
                self._read[new / path.relative_to(old)] = read
            if new and told:
                self._watch(Document(new / path.relative_to(old), told.text))

    async def changes(self) -> str:
        """A short diff of what others have changed since the last call, or ""."""
        if self._stored and not self._loaded:
            earlier = await self._stored.load()
            self._told = {path: Document(path, text) for path, text in earlier.items()} | self._told
            self._loaded = True
        watched = islice(reversed(self._told.values()), WATCHED_FILES)
        stale = [document for document in watched if not self._workspace.is_current(document)]
        if not stale:
            return ""
        paths = [document.path for document in stale]
        notices = []
        if undone := await self._catch_up_with_undos(paths):
            notices.append(
                f"The user undid a run of yours: its changes to {', '.join(undone)} are gone. "
                "Do not put them back unasked, and read a file again before you edit it."
            )
        if diffs := "".join([await self._catch_up(self._told[path]) for path in paths if path in self._told]):
            notices.append(
                "These files changed since you saw them (typing, a formatter or a command). Keep these "
                f"changes, and do not put back what was removed.\n{clipped(diffs, MAX_NOTICE_CHARS)}"
            )
        return "\n".join(notices)

    async def _catch_up_with_undos(self, paths: list[Path]) -> list[str]:
        """Returns the names of the files that `/undo` has changed. The agent needs no diff of that."""
        names = []
        for path, undos in (await undos_of(self._workspace.database, self._session_id, paths)).items():
            known, live = self._told[path].text, await self._live(path)
            if (text := await with_undos(known, live.text if live else None, undos)) == known:
                continue
            names.append(self._workspace.label(path))
            if text is None:
                self._unwatch(path)
            else:
                self._watch(Document(path, text))
        return sorted(names)

    async def _live(self, path: Path) -> Document | None:
        try:
            return await self._workspace.find(path)
        except GhostlineError:
            return None

    async def _catch_up(self, told: Document) -> str:
        name = self._workspace.label(told.path)
        if (now := await self._live(told.path)) is None:
            self._unwatch(told.path)
            return f"{name} is gone, or is no longer text.\n"
        self._told[told.path] = now
        if same_text(told.text, now.text):
            return ""
        self._store(now)
        before, after = (terminated(with_lf(each.text)) for each in (told, now))
        patch = await maybe_in_thread(len(after), Patch, name, before, after)
        diff = clipped(patch.unified(context=1), MAX_DIFF_CHARS)
        if hash(now.text) not in (earlier := self._before_edits.get(told.path, [])):
            return diff
        edits = counted(earlier[::-1].index(hash(now.text)) + 1, "edit")
        told_of_undo = f"The user took back your last {edits} of {name}.\n"
        return told_of_undo + (diff if len(diff) <= SHORT_DIFF_CHARS else "")

    def _watch(self, document: Document) -> None:
        known = self._told.pop(document.path, None)
        self._told[document.path] = document
        if known is None or known.text != document.text or len(self._told) > WATCHED_FILES:
            self._store(document)

    def _unwatch(self, path: Path) -> Document | None:
        if self._stored:
            self._stored.remove(path)
        return self._told.pop(path, None)

    def _store(self, document: Document) -> None:
        if self._stored:
            self._stored.put(document.path, document.text, keep=WATCHED_FILES)
