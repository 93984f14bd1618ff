"""A user and an agent at work on one file. Every word is unique, so any loss or doubling shows."""

import asyncio
from collections import Counter
from itertools import count

from ghostline_lsp.text.lines import split_lines
from ghostline_lsp.user import Verdict
from tests.simulation.desk import Desk, accept_all
from tests.simulation.editors import NAIVE, PLUGIN, STOCK

HABITS = [*STOCK, PLUGIN, NAIVE]
TYPING = ("line", "word", "indent")
EDITS = ("replace", "insert", "delete", "rewrite")
PAUSES = (0, 0.001, 0.002, 0.004, 0.02, 0.16, 0.3, 0.6, 1.5)


class Interleaving:
    def __init__(self, root, database, habits, *, is_open, ending):
        self.desk = Desk(root, database, habits)
        self.editor = self.desk.editor
        self.end = ending
        self.path = self.desk.file("notes.txt", "".join(f"w{n}a w{n}b w{n}c{ending}" for n in range(8)))
        self.expected = set(self.path.read_text().split())
        self.keystrokes = set()
        self.unsure = set()
        """The agent's words in an undo or an edit that reported trouble: each may have stayed or gone."""
        self.tally = Counter()
        self._numbers = count()
        self._added, self._removed = set(), set()
        self._tasks = []
        self._undoing = None
        self._close_the_window()
        if is_open:
            self.editor.open(self.path)

    def type(self, kind, place):
        buffer = self.editor.open(self.path)
        lines, word = split_lines(buffer.text) or [""], f"k{next(self._numbers)}"
        end = "\r\n" if "\r\n" in buffer.text else "\n"
        if kind == "line":
            lines.insert(place % (len(lines) + 1), word + end)
        else:
            line = lines[place % len(lines)].rstrip("\r\n")
            lines[place % len(lines)] = (f"{line} {word}" if kind == "word" else f"{word} {line}") + end
        self.keystrokes.add(word)
        self.editor.set_text(buffer, "".join(lines))

    def save(self):
        self.editor.save(self.path)

    def edit(self, kind, place, verdict):
        self._tasks.append(asyncio.create_task(self._edit(kind, place, verdict, self._undoing)))

    def undo(self):
        self._undoing = asyncio.create_task(self._undo(list(self._tasks)))
        self._tasks.append(self._undoing)

    async def finish(self):
        """Returns the keystrokes that were lost, and every other word that is wrong."""
        await asyncio.gather(*self._tasks)
        await self.desk.settle()
        text = self.editor.text(self.path)
        assert (await self.desk.workspace.read(self.path)).text == text
        found = Counter(text.split())
        lost = self.keystrokes - set(found)
        wrong = ((self.expected | self.keystrokes) ^ set(found)) - self.unsure - lost
        return lost, wrong | {word for word, times in found.items() if times > 1 and word not in self.unsure}

    async def _edit(self, kind, place, verdict, undoing):
        if undoing:
            await undoing
        text = await self.desk.read("notes.txt")
        lines = [line for line in split_lines(text) if line.strip() and "k" not in line]
        words = [word for word in text.split() if word[0] != "k"]
        if not lines:
            return
        word, line, new = words[place % len(words)], lines[place % len(lines)], f"n{next(self._numbers)}x"
        self.desk.user.seconds = PAUSES[place % len(PAUSES)]
        self.desk.user.decide = accept_all if verdict != "reject" else lambda review: Verdict()
        review = verdict != "auto"
        if kind == "rewrite":
            content = text.replace(word, new)
            result = await self.desk.call("write_file", review, path="notes.txt", content=content)
        else:
            old, replacement = {
                "replace": (word, new),
                "insert": (line, f"{line}{new}\n"),
                "delete": (line, ""),
            }[kind]
            result = await self.desk.edit(self.path, old, replacement, review=review)
        self.tally["edits landed" if result.status == "ok" else "edits rejected or in conflict"] += 1
        if "wrong lines" in result.text:
            self.tally["edits misplaced by the client, and reported"] += 1
            self.unsure |= {new, word, *line.split()}
        assert result.status == "error" or verdict != "reject" or len(self._tasks) > 1
        if result.status == "ok":
            added = set() if kind == "delete" else {new}
            removed = {"insert": set(), "delete": set(line.split())}.get(kind, {word})
            self.expected = (self.expected | added) - removed
            self._added |= added
            self._removed |= removed

    async def _undo(self, earlier):
        await asyncio.gather(*earlier)
        report = await self.desk.undo()
        self.tally["undos"] += 1
        if report.problems:
            self.unsure |= self._added | self._removed
        self.expected = (self.expected | self._removed) - self._added
        self._added, self._removed = set(), set()
        self.desk.new_run()

    def _close_the_window(self):
        """Typing that a stock editor applies an edit over without having sent it is beyond any server.

        So where no version would stop the edit, the typing is sent just before, and crosses it on the wire.
        """
        editor, habits = self.editor, self.editor.habits

        def send_typing():
            editor.before_edit = send_typing
            buffer = editor.buffers.get(self.path)
            version = editor.edits[-1].text_document.version
            if buffer and (not habits.counts_unsent_typing or not version):
                editor.flush(buffer)

        editor.before_edit = send_typing
