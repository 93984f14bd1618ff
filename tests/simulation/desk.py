"""The real tools, edit path, `LspEditor` and journal, with a simulated editor and user."""

import asyncio
import uuid
from types import SimpleNamespace

from ghostline_lsp.changes.edits import RunEdits
from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.changes.undo import reverse
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.journal import Journal
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.editing import TOOLS
from ghostline_lsp.user import APPLY, Answer, Verdict
from ghostline_lsp.workspace.seen import Seen
from ghostline_lsp.workspace.workspace import Workspace
from tests.simulation.editors import SimulatedEditor


def accept_all(review):
    return Verdict(frozenset(range(len(review.hunks))))


class Reviewer:
    def __init__(self):
        self.decide = accept_all
        self.answer = Answer(APPLY)
        self.seconds = 1.0
        self.reviews, self.questions = [], []

    async def ask(self, question):
        self.questions.append(question)
        return self.answer

    async def review(self, review):
        self.reviews.append(review)
        verdict = self.decide(review)
        await asyncio.sleep(self.seconds)
        return verdict


class Desk:
    """With no habits, the editor is the terminal's."""

    def __init__(self, root, database, habits, *, inline=False):
        self.root = root
        self.user = Reviewer()
        self.events = []
        editor = DiskEditor()
        if habits:
            self.editor = SimulatedEditor(habits)
            editor = LspEditor(self.editor)
        self.workspace = Workspace(editor, [root], database)
        self.seen = Seen(self.workspace)
        self.inline = InlineReview(self.workspace, lambda _: False)
        self.inline.display = "plugin" if inline else "none"
        self.new_run()

    def new_run(self, **settings):
        self.journal = Journal(self.workspace.database, "session", uuid.uuid4().hex)
        self.edits = RunEdits(
            self.workspace, self.user, Settings(**settings), "session", self.journal.run_id, self.inline
        )

    def file(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    async def open(self, name, content):
        path = self.file(name, content)
        self.editor.open(path)
        await self.settle()
        return path

    async def type(self, path, old, new):
        self.editor.type(path, old, new)
        await self.settle()

    async def settle(self):
        await asyncio.sleep(2)

    async def read(self, name):
        self.seen.record(document := await self.workspace.read(self.workspace.resolve(name)))
        return document.text

    async def call(self, name, review=False, **arguments):
        tool = next(tool for tool in TOOLS if tool.tool_name == name)(**arguments)
        permit = Permit({path: self.workspace.resolve(path) for path in tool.intent().paths}, review)
        scope = SimpleNamespace(
            workspace=self.workspace, edits=self.edits, seen=self.seen, emit=self.events.append
        )
        try:
            return await tool.run(scope, permit)
        except GhostlineError as error:
            return Result(str(error), status="error")

    async def edit(self, path, *pairs, review=False):
        edits = [{"old": old, "new": new} for old, new in zip(pairs[::2], pairs[1::2], strict=True)]
        return await self.call("edit_file", review, path=str(path), edits=edits)

    async def undo(self, state="made"):
        journal = self.journal
        journal = Journal(journal.database, "session", journal.run_id, state)
        return await reverse(self.workspace, journal, self.inline.pending)

    async def redo(self):
        return await self.undo("undo")
