"""A user and an agent at work on one file. Every word is unique, so any loss or doubling shows."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from ghostline_lsp.changes.pending.inline import Choice
from ghostline_lsp.settings import Settings
from ghostline_lsp.text.lines import split_lines
from ghostline_lsp.user import Verdict
from tests.simulation.desk import Desk, accept_all
from tests.simulation.editors import NAIVE, PLUGIN, STOCK

HABITS = [*STOCK, PLUGIN, NAIVE]
TYPING = ("line", "word", "indent")
EDITS = ("replace", "insert", "delete", "rewrite")
PAUSES = (0, 0.001, 0.002, 0.004, 0.02, 0.16, 0.3, 0.6, 1.5)
NO_SAVING = Settings(save="never")


@dataclass
class _Words:
    """What the agent changed since some point."""

    added: set = field(default_factory=set)
    removed: set = field(default_factory=set)


class Interleaving:
    def __init__(self, root, database, habits, *, is_open, ending, inline):
        self.desk, self.inline = Desk(root, database, habits, inline=inline), inline
        self.editor = self.desk.editor
        self.end = ending
        self.path = self.desk.file("notes.txt", "".join(f"w{n}a w{n}b w{n}c{ending}" for n in range(8)))
        self.expected = set(self.path.read_text().split())
        self.keystrokes = set()
        self.unsure = set()
        """The agent's words in an undo or an edit that reported trouble: each may have stayed or gone."""
        self.tally = Counter()
        self._numbers = count()
        self._run, self._pending = _Words(), _Words()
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
        verdict = "auto" if self.inline else verdict
        self._tasks.append(asyncio.create_task(self._edit(kind, place, verdict, self._undoing)))

    def undo(self):
        self._after_the_edits(self._undo)

    def keep(self):
        self._after_the_edits(self._keep)

    def reject(self):
        self._after_the_edits(self._reject)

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
            for words in (self._run, self._pending) if self.inline else (self._run,):
                words.added |= added
                words.removed |= removed

    def _after_the_edits(self, work):
        """The user goes on typing meanwhile, but the next edit waits, so that its words are known."""

        async def wait_and_work(earlier):
            await asyncio.gather(*earlier)
            await work()

        self._undoing = asyncio.create_task(wait_and_work(list(self._tasks)))
        self._tasks.append(self._undoing)

    async def _undo(self):
        self.tally["undos"] += 1
        self._take_back(self._run, (await self.desk.undo()).problems)
        self._run = _Words()
        self.desk.new_run()

    async def _keep(self):
        self.tally["keeps"] += bool((await self.desk.inline.keep(NO_SAVING, Choice())).paths)
        self._pending = _Words()

    async def _reject(self):
        outcome = await self.desk.inline.reject(NO_SAVING, Choice())
        self.tally["rejects"] += bool(outcome.paths)
        lines = [set(line.split()) for line in split_lines(self.editor.text(self.path))]
        mixed = [words for words in lines if words & self.keystrokes and words & self._pending.added]
        taken_over = bool(mixed)
        if outcome.problems:  # It says that such a line stays. The old one may be back beside it.
            self.unsure.update(*(words - self.keystrokes for words in mixed))
        self.tally["rejects that left a line which the user had rewritten"] += taken_over
        self._take_back(self._pending, outcome.problems or taken_over)

    def _take_back(self, words, problems):
        if problems:
            self.unsure |= words.added | words.removed
        self.expected = (self.expected | words.removed) - words.added
        self._pending = _Words()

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
