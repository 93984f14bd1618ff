"""A Markdown file for each session: the chat, in an editor with no plugin.

It ends with a heading under which the user types. Replies are inserted above that heading, and nothing in
it is ever replaced. While the editor does not report on the file, it is written on the disk.
"""

import asyncio
import contextlib
from pathlib import Path

from lsprotocol import types

from ghostline_lsp.commands.sessions.markdown import Markdown
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.items import Add, Change, Draft, Leave, PromptItem, Reset, SummaryItem
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.locations import chat_file, make_private
from ghostline_lsp.runtime import Project
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.stock.screen import Screen
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.workspace.editor import Applied, Stale

YOUR_TURN = "## You <!-- type below, then choose the code action Send -->\n"
ATTEMPTS = 5
MAX_CHATS = 16
GATHER_SECONDS = 0.1
"""A busy run's lines are written together."""


class Chats:
    def __init__(self, connection: Connection, editor: LspEditor, screen: Screen, project: Project) -> None:
        self._connection, self._screen, self._project = connection, screen, project
        self._editor = editor
        self._chats: dict[str, Chat] = {}
        self._folder = chat_file("any").parent.resolve()
        self.asked_from_a_chat = False
        """Then a command that changes the session takes the user to that session's file."""

    def owns(self, path: Path) -> bool:
        return path.parent == self._folder

    def draw(self, session_id: str | None, change: Change) -> None:
        elsewhere = session_id is None or session_id != self._project.current_session_id
        if isinstance(change, Reset) and elsewhere and self.asked_from_a_chat:
            self._connection.spawn(self.open(session_id))
        if isinstance(change, Leave):
            self._connection.tell("Close the chat as you would any file. The session stays.")
        elif session_id:
            self._chat(session_id).draw(change)

    async def open(self, session_id: str | None) -> None:
        self._project.current_session_id = session_id = session_id or await self._project.sessions.create("")
        self._chat(session_id).show(focus=True)

    async def take_draft(self, path: Path) -> tuple[str, str]:
        """The session of a chat file, and what the user typed at its end."""
        return path.stem, await self._chat(path.stem).take_draft()

    async def settled(self, session_id: str) -> None:
        if chat := self._chats.get(session_id):
            await chat.settled()

    def _chat(self, session_id: str) -> "Chat":
        if session_id not in self._chats:
            running = {run.session_id for run in self._project.runs}
            for old in list(self._chats)[:-MAX_CHATS]:  # one that is needed again is read from its file
                if old not in running and self._chats[old].is_settled:
                    del self._chats[old]
            path = self._folder / chat_file(session_id).name
            self._chats[session_id] = Chat(self._connection, self._editor, self._screen, self._project, path)
        return self._chats[session_id]


class Chat:
    def __init__(
        self, connection: Connection, editor: LspEditor, screen: Screen, project: Project, path: Path
    ) -> None:
        self._connection, self._screen, self._workspace, self._path = (
            connection,
            screen,
            project.workspace,
            path,
        )
        self._editor, self._quirks = editor, connection.client.quirks
        self._transcripts = project.transcripts
        self._markdown = Markdown()
        self._said = _split(self._buffer or self._on_disk())[0]
        self._placed = len(self._said)
        self._sent: str | None = None
        self._returned = ""
        """A prompt on its way back under the user's heading."""
        self._seen = False
        self._to_show: bool | None = None
        self._behind = False
        self._writing: asyncio.Task[None] | None = None

    @property
    def is_settled(self) -> bool:
        return self._writing is None or self._writing.done()

    @property
    def _buffer(self) -> str | None:
        return self._editor.text(self._path)

    def draw(self, change: Change) -> None:
        item = change.item if isinstance(change, Add) else None
        if isinstance(change, Reset):
            self._start_over(change)
        elif isinstance(change, Draft):
            self._returned = f"\n{change.text}"
            self._write_soon()
        elif isinstance(item, PromptItem) and item.text == self._sent:
            self._sent = None
        elif text := self._markdown.feed(change):
            self._said += text
            self._write_soon()
        starts = isinstance(item, PromptItem) and self._quirks.attaches_to_chats and not self._seen
        if (starts or isinstance(item, SummaryItem)) and self._buffer is None:
            if not self._quirks.focuses_every_document:
                self.show(focus=False)
            elif isinstance(item, SummaryItem) and item.status == "done":
                # After the run's own last message, which would replace this one.
                told = f"{item.line} The answer is in the chat, which a code action opens."
                asyncio.get_running_loop().call_soon(self._connection.tell, told)

    def _start_over(self, reset: Reset) -> None:
        if self._buffer is not None:  # it has the past, and perhaps the user's notes
            return
        self._markdown, self._placed = Markdown(), 0
        title = self._transcripts.title(reset.session_id) or "Ghostline"
        self._said = f"# {title}\n\n{self._markdown.feed_items(reset.items)}"
        if reset.items:
            self._write_soon()

    def show(self, *, focus: bool) -> None:
        self._to_show = focus
        self._write_soon()

    async def take_draft(self) -> str:
        await self.settled()
        text = self._buffer or ""
        if YOUR_TURN not in text or not (draft := _split(text)[1].strip()):
            raise GhostlineError("There is nothing to send. Type under the last “You” heading.")
        self._said = text.rstrip("\n") + "\n\n## Ghostline\n\n"
        self._sent, self._placed = draft, len(self._said)
        async with self._workspace.lock(self._path):
            outcome = await self._editor.apply(self._path, text, f"{self._said}{YOUR_TURN}\n")
        if not isinstance(outcome, Applied):
            self._said = _split(text)[0]
            self._sent, self._placed = None, len(self._said)
            raise GhostlineError("The chat changed while it was being sent. Send it again.")
        self.show(focus=True)
        return draft

    async def settled(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])

    def _write_soon(self) -> None:
        self._behind = True
        if self.is_settled:
            self._writing = self._connection.spawn(self._catch_up())

    async def _catch_up(self) -> None:
        while self._behind:
            if self._to_show is None:
                await asyncio.sleep(GATHER_SECONDS)
            self._behind = False
            focus, self._to_show = self._to_show, None
            try:
                await (self._write_to_disk() if self._buffer is None else self._insert())
                if focus is not None:
                    await self._put_on_screen(focus)
            except OSError as error:
                self._connection.tell(f"Cannot write the chat {self._path}: {error.strerror}.")

    async def _put_on_screen(self, focus: bool) -> None:
        seen, self._seen = self._seen, True
        if self._buffer is None and not focus and (seen or self._quirks.never_attaches_to_chats):
            # This editor will not report on the file, so it would show it stale, and cannot send from it.
            latest = self._said[max(self._said.rfind("## You"), 0) :]
            await self._screen.show(await self._screen.write("answer.md", latest))
            return
        # A cursor past the start of the heading makes its window follow the reply. It stays on the heading
        # in the background: Neovim, sent to an empty line while the user types elsewhere, presses End.
        heading = _split(self._buffer or self._said)[0].count("\n")
        cursor = types.Position(heading + 1, 0) if focus else types.Position(heading, 1)
        await self._screen.show(self._path, focus=focus, cursor=cursor)

    async def _insert(self) -> None:
        for _ in range(ATTEMPTS):
            async with self._workspace.lock(self._path):
                if (text := self._buffer) is None:
                    return
                said, (above, draft) = self._said, _split(text)
                missing = said[len(above) :] if said.startswith(above) else said[self._placed :]
                if not (missing or self._returned):
                    return
                draft = self._returned + draft
                outcome = await self._editor.apply(self._path, text, above + missing + YOUR_TURN + draft)
            if not isinstance(outcome, Stale):
                self._placed, self._returned = len(said), ""
                return
        self._behind = True  # The user is typing fast. Try again after a pause.

    async def _write_to_disk(self) -> None:
        def write(head: str) -> None:
            make_private(self._path.parent)
            self._path.write_bytes((head + _split(self._on_disk())[1]).encode("utf-8", "replace"))

        self._placed, returned, self._returned = len(self._said), self._returned, ""
        await uncancellable(asyncio.to_thread(write, self._said + YOUR_TURN + returned))

    def _on_disk(self) -> str:
        with contextlib.suppress(OSError):
            return self._path.read_text("utf-8", "replace")
        return ""


def _split(text: str) -> tuple[str, str]:
    """What is above the user's heading, and what is below it."""
    above, heading, draft = text.rpartition(YOUR_TURN)
    return (above, draft) if heading else (text, "\n")
