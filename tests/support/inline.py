"""The runtime with review in the file, beside a simulated plugin."""

from ghostline_lsp.changes.pending.inline import Choice
from tests.support.model import calls, says


class InlineDesk:
    def __init__(self, bench, editor, root):
        self.bench, self.editor, self.root = bench, editor, root
        self.inline = bench.project.inline
        self.inline.display = "plugin"

    def open(self, name, text):
        (self.root / name).write_bytes(text.encode())
        self.editor.open(self.root / name)

    def text(self, name):
        return self.editor.buffers[self.root / name].text

    def on_disk(self, name):
        return (self.root / name).read_bytes().decode()

    async def type(self, name, old, new):
        """Returns the hunks, once the server has seen the typing."""
        self.editor.type(self.root / name, old, new)
        return await self.hunks()

    async def edit(self, name, *pairs):
        edits = [{"old": old, "new": new} for old, new in zip(pairs[::2], pairs[1::2], strict=True)]
        return await self.bench.tool("edit_file", path=name, edits=edits)

    async def hunks(self):
        """Each as its first line, its number of lines and what it removed."""
        return [(hunk.start, hunk.count, hunk.removed) for hunk in await self.inline.hunks()]

    async def keep(self, name=None, line=None):
        return await self.inline.keep(self.bench.project.settings, self._choice(name, line))

    async def reject(self, name=None, line=None, reason=""):
        return await self.inline.reject(self.bench.project.settings, self._choice(name, line), reason)

    async def take_back(self):
        return await self.inline.take_back(self.bench.project.settings)

    async def heard(self):
        """What goes to the model with the next prompt."""
        self.bench.model.script(calls("list_directory", path="."), says("Fine."))
        earlier = len(self.bench.model.requests[-1].said_by("user"))
        await self.bench.ask("Next.")
        return "\n".join(self.bench.model.requests[-1].said_by("user")[earlier:])

    def _choice(self, name, line):
        return Choice(self.root / name if name else None, line=line)
