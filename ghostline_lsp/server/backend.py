"""The project and the parts that show it in the editor, wired together."""

from pathlib import Path

from ghostline_lsp.events import Done, Envelope, Notice, Text, Thinking, ToolOutput
from ghostline_lsp.locations import PROJECT_FOLDER, make_private, no_folder
from ghostline_lsp.runtime import Project
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.hunks.display import HunkDisplay
from ghostline_lsp.server.plugin.protocol import EVENT
from ghostline_lsp.server.plugin.status import Status
from ghostline_lsp.server.plugin.transcript import TranscriptFeed
from ghostline_lsp.server.predict.suggestions import Suggestions
from ghostline_lsp.server.questions import Questions
from ghostline_lsp.server.stock.chats import Chats
from ghostline_lsp.server.stock.place import LatestPlace
from ghostline_lsp.server.stock.progress import Progress
from ghostline_lsp.server.stock.screen import Screen
from ghostline_lsp.server.sync.editor import LspEditor


class Backend:
    def __init__(self, connection: Connection, editor: LspEditor, options: object) -> None:
        self.connection, self.editor = connection, editor
        self.encoding = connection.position_encoding
        self.screen = Screen(connection, editor)
        feed = TranscriptFeed(connection)
        self.questions = Questions(connection, editor, self.screen, feed, lambda: self.status.update())
        self.project = Project(editor, self.questions, self.roots(), {"initializationOptions": options})
        self.suggestions = Suggestions(
            connection, editor, self.project, self._is_ours, lambda: self.status.update()
        )
        self.status: Status = Status(connection, self.project, self.questions.pending, self.suggestions)
        self.hunks = HunkDisplay(connection, editor, self.project, self.screen.marks, self.status.update)
        self.progress = Progress(connection)
        self.chats = Chats(connection, editor, self.screen, self.project)
        self.latest_place = LatestPlace(editor, self.screen, lambda: bool(self.project.runs))
        self.last_run: Done | None = None
        self.project.job_ended = self.status.update
        self.project.listeners.append(self._draw)
        feed.follow(self.project.transcripts)
        if not connection.client.has_chat:
            self.project.transcripts.watchers.append(self.chats.draw)

    def roots(self) -> list[Path]:
        """The editor's folders, or else those of its open files, or else an empty stand-in."""
        folders = self.connection.folders
        if not self.connection.client.quirks.user_chooses_folders:
            folders = list(filter(_may_be_guessed, folders))
        parents = dict.fromkeys(path.parent for path in self._open_files())
        return folders or list(filter(_may_be_guessed, parents)) or [make_private(no_folder())]

    def update_roots(self) -> None:
        self.project.workspace.roots = [root.resolve() for root in self.roots()]
        self.update_lone_files()

    def update_lone_files(self) -> None:
        workspace = self.project.workspace
        has_folder = any(folder.resolve() in workspace.roots for folder in self.connection.folders)
        files = [] if has_folder else self._open_files()
        workspace.lone_files = [path for path in files if not _may_be_guessed(path.parent)]
        buffers = filter(None, map(self.editor.buffer, self.editor.open_paths()))
        workspace.lone_files += [each.path for each in buffers if each.untitled]

    def sees_a_project(self) -> bool:
        """False for a server that an editor started for one of our own files."""
        return not all(map(self.screen.is_ours, [*self.connection.folders, *self.editor.open_paths()]))

    async def aclose(self) -> None:
        await self.suggestions.aclose()
        await self.project.aclose()
        await self.connection.lifetime.aclose()  # a run's end may have a task about to write a view
        await self.screen.aclose()

    def _is_ours(self, path: Path) -> bool:
        return self.screen.is_ours(path) or self.chats.owns(path)

    def _open_files(self) -> list[Path]:
        return sorted(path for path in self.editor.open_paths() if not self.screen.is_ours(path))

    def _draw(self, envelope: Envelope) -> None:
        if isinstance(envelope.event, Done) and not envelope.parent:
            self.last_run = envelope.event
        if self.connection.client.handles("events"):
            self.connection.notify_soon(EVENT, envelope.to_json)
        elif not self.connection.client.handles("items"):
            # A long answer to a command that was typed in the chat would be a poor message.
            long = isinstance(envelope.event, Notice) and "\n" in envelope.event.text
            if not (long and envelope.session_id and self.chats.asked_from_a_chat):
                self.progress.draw(envelope)
        if not isinstance(envelope.event, Text | Thinking | ToolOutput):
            self.status.update()


def _may_be_guessed(folder: Path) -> bool:
    """Opening `~/notes.txt` must not hand over the whole home folder. A project folder there opts in."""
    too_wide = folder.resolve() in (Path.home().resolve(), Path(folder.anchor))
    return not too_wide or (folder / PROJECT_FOLDER).is_dir()
