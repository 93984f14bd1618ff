"""The commands on pending hunks."""

from pathlib import Path
from typing import Any

from lsprotocol import types
from pydantic import Field

from ghostline_lsp.changes.pending import files
from ghostline_lsp.changes.pending.decisions import Outcome
from ghostline_lsp.changes.pending.inline import Choice
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Envelope, Notice, to_json
from ghostline_lsp.server.backend import Backend
from ghostline_lsp.server.commands import ServerCommand
from ghostline_lsp.server.hunks.protocol import PendingHunk
from ghostline_lsp.server.uris import to_path


class ListHunks(ServerCommand):
    """The pending hunks of a file, or of all. Returns a list of PendingHunk, by file and line."""

    command_name = "hunks.list"
    uri: str | None = None

    async def run(self, backend: Backend) -> Any:
        return [_as_json(backend, hunk) for hunk in await backend.project.inline.hunks(_path(self.uri))]


class NextHunk(ServerCommand):
    """The hunk after a line, or with `backward` before it, across files and round the end.

    Returns a PendingHunk, or null if there is none. With `show`, the editor is asked to go there.
    """

    command_name = "hunks.next"
    uri: str | None = None
    line: int = Field(0, ge=0)
    backward: bool = False
    show: bool = False

    async def run(self, backend: Backend) -> Any:
        path = to_path(self.uri) if self.uri else None
        hunk = await backend.project.inline.following(path, self.line, backward=self.backward)
        if hunk and self.show:
            backend.connection.spawn(
                backend.screen.show(hunk.path, focus=True, cursor=types.Position(hunk.start, 0))
            )
        return hunk and _as_json(backend, hunk)


class KeepHunks(ServerCommand):
    """Keep the hunks with these `ids`, the one at a `line` (from 0), those of a file, or else all.

    Returns `{text, problems}` once that is done.
    """

    command_name = "hunks.keep"
    uri: str | None = None
    ids: list[str] | None = None
    line: int | None = Field(None, ge=0)

    async def run(self, backend: Backend) -> Any:
        return _told(backend, await backend.project.inline.keep(backend.project.settings, self.choice))

    @property
    def choice(self) -> Choice:
        return Choice(_path(self.uri), self.ids, self.line)


class RejectHunks(KeepHunks):
    """Take the agent's words back, and leave the user's. The model is told, with the `reason`.

    The hunks are chosen as for `ghostline.hunks.keep`. Returns `{text, problems}` once the change has landed.
    """

    command_name = "hunks.reject"
    reason: str | None = None

    async def run(self, backend: Backend) -> Any:
        project = backend.project
        return _told(backend, await project.inline.reject(project.settings, self.choice, self.reason or ""))


class UndoDecision(ServerCommand):
    """Take back the last keep or reject, so that its hunks are pending again. Returns `{text, problems}`."""

    command_name = "hunks.undo"

    async def run(self, backend: Backend) -> Any:
        return _told(backend, await backend.project.inline.take_back(backend.project.settings))


class Comment(ServerCommand):
    """Tell the model something about a line (from 0), at its next step or with the next prompt.

    Returns `{text, problems}`.
    """

    command_name = "comment"
    uri: str
    line: int = Field(ge=0)
    text: str

    async def run(self, backend: Backend) -> Any:
        project, path = backend.project, _path(self.uri)
        if path is None or not project.may_read(path):
            raise GhostlineError(
                "The agent may not read this file, so the comment was not sent. Use the chat."
            )
        return _told(
            backend, await project.inline.comment(project.current_session_id, path, self.line, self.text)
        )


COMMANDS = (ListHunks, NextHunk, KeepHunks, RejectHunks, UndoDecision, Comment)


def _path(uri: str | None) -> Path | None:
    path = to_path(uri) if uri else None
    if uri is not None and path is None:  # It must not come to mean every file.
        raise GhostlineError("This buffer is not a file, so it has no hunks. Go to a file first.")
    return path


def _as_json(backend: Backend, hunk: files.PendingHunk) -> Any:
    return to_json(PendingHunk.of(hunk, backend.editor.uri(hunk.path)))


def _told(backend: Backend, outcome: Outcome) -> dict[str, Any]:
    if outcome.problems:
        backend.project.publish(Envelope(Notice("\n".join(outcome.problems), "warning")))
    return {"text": outcome.text, "problems": outcome.problems}
