"""Seeded rounds of random edits in a real client. Each has one file, a few steps, and then their undo.

What a file should hold is worked out here from the steps alone, with none of the server's merging. The user
types whole lines between two fence lines, which the agent's rewrites keep.
"""

import random
from collections import Counter

from ghostline_lsp.text.lines import BOM, split_lines, with_lf
from tests.editors.clients.base import soon

LINES = ["", "", "", "a", "a", "b", "}", "    pass", "\tx = 1  ", "import os", "🦆 = '𝒳'", "é\fß", "# 終"]
TOP, BOTTOM = "fence above", "fence below"
SETTLE_SECONDS = 5
"""How long a wrong text is given to become right. A right one is not waited for."""


class Wrong(AssertionError):
    pass


class Round:
    """To add a kind of step, write a method that ends in `check`, and offer it in `steps`."""

    def __init__(self, client, seed):
        self.client, self.tally = client, Counter()
        self.dice = dice = random.Random(seed)
        self.path = client.project / f"file{seed}{client.suffix}"
        self.fenced = dice.random() < 0.35
        self.crlf = dice.random() < 0.3
        self.model_ending = "\r\n" if self.crlf and dice.random() < 0.5 else "\n"
        self.text = None
        """What the file should hold, or None if it should not exist."""
        self.history = []
        """Each run that has not been undone, with the text from before it."""
        self.typed = False
        """The buffer holds unsaved typing, so a plugin leaves the saving to the user."""
        self.session = None
        self.log = []

    def play(self):
        try:
            self.begin()
            for _ in range(self.dice.randint(2, 6)):
                steps = self.steps()
                self.dice.choices(list(steps), list(steps.values()))[0]()
            while self.history:
                self.undo()
        finally:
            self.client.relay.before_edit = None
            self.client.close(self.path)

    def go_through(self, first, *texts):
        """In place of `play`, for a known case."""
        self.fenced, self.crlf, self.text = False, any("\r" in text for text in texts if text), first
        if first is not None:
            self.path.write_bytes(first.encode())
        for text in texts:
            self.tool("read_file")
            if text is None:
                self.delete()
            else:
                self.change("rewrites", text, "write_file", content=text)
        while self.history:
            self.undo()
        self.client.close(self.path)

    def steps(self):
        """Those that can come next, with their weights."""
        if self.text is None:
            return {self.create: 1}
        return {self.rewrite: 10, self.delete: 0 if self.fenced else 1, self.undo: 1 if self.history else 0}

    def begin(self):
        if self.fenced or self.dice.random() < 0.6:
            lines = [*self.lines(), TOP, BOTTOM, *self.lines()] if self.fenced else self.lines()
            text = self.join(lines).replace("\n", "\r\n" if self.crlf else "\n")
            self.text = BOM + text if text.strip() and self.dice.random() < 0.1 else text
            self.path.write_bytes(self.text.encode())
            self.log.append(f"on disk: {self.text!r}")
            if self.fenced or self.dice.random() < 0.5:
                self.client.open(self.path)

    def create(self):
        content = self.join(self.lines()).replace("\n", self.model_ending)
        self.change("creations", content, "write_file", content=content)

    def rewrite(self):
        self.tool("read_file")
        lines = [line.removesuffix("\n") for line in split_lines(with_lf(self.text))]
        if self.fenced:
            top, bottom = lines.index(TOP), lines.index(BOTTOM) + 1
            lines = self.varied(lines[:top]) + lines[top:bottom] + self.varied(lines[bottom:])
        else:
            lines = self.varied(lines)
        text = self.join(lines)
        if self.alike(text, with_lf(self.text)) or (self.text.startswith(BOM) and not text.strip()):
            return  # Editors disagree on whether an empty file keeps its BOM.
        content = text.replace("\n", self.model_ending)
        ending = "\r\n" if "\r\n" in self.text else "\n" if "\n" in self.text else self.model_ending
        meant = (BOM if self.text.startswith(BOM) else "") + text.replace("\n", ending)
        self.change("rewrites", meant, "write_file", content=content)

    def delete(self):
        if not self.client.deletes_open_files:
            self.client.close(self.path)
        self.change("deletions", None, "delete_file")

    def undo(self):
        run_id, before = self.history.pop()
        if before is None and not self.client.deletes_open_files:
            self.client.close(self.path)
        report = self.client.relay.execute("undo", runId=run_id)
        self.log.append(f"undo: {report['text']!r}")
        self.tally["undos"] += 1
        if report["problems"] and self.typed_lines(self.text):
            self.tally["undos held back by typing"] += 1
            self.history.clear()
            self.expect(
                self.typed_lines(self.client.text(self.path)) == self.typed_lines(self.text), "typing"
            )
            return
        self.expect(not report["problems"], "the undo")
        self.check(before)

    def change(self, kind, meant, tool, **arguments):
        """One run of the agent's. The user may type after its read, or while its edit is on the way."""
        word = f"typed{len(self.log)}" if self.fenced and self.dice.random() < 0.7 else None
        crossing = word and self.dice.random() < 0.5 and self.client.checks_versions
        if crossing:
            self.client.relay.before_edit = lambda: self.type(word)
        elif word:
            self.type(word)
        result = self.tool(tool, **arguments)
        if crossing and self.client.relay.before_edit:
            self.client.relay.before_edit = word = None
        if word and result["text"].startswith("Not applied: the user changed the same part"):
            self.tally["refused for typing"] += 1
            self.check(self.text)
            return
        self.tally.update([kind, "edits"])
        self.history.append((result["runId"], self.text))
        self.check(with_line(meant, word) if word else meant)
        self.expect(result["text"].startswith(("Created", "Edited", "Deleted")), "the report")

    def type(self, word):
        self.client.type_line(self.path, with_lf(self.text).split("\n").index(BOTTOM), word)
        self.text, self.typed = with_line(self.text, word), True
        self.history = [(run_id, with_line(text, word)) for run_id, text in self.history]
        self.log.append(f"typed: {word}")
        self.tally["lines typed"] += 1

    def tool(self, name, **arguments):
        result = self.client.relay.execute(
            "tool.run",
            name=name,
            arguments={"path": self.path.name, **arguments},
            sessionId=self.session,
            wait=True,
        )
        self.session = result["sessionId"]
        if name != "read_file":
            self.log.append(f"{name} {arguments}: {result['text']!r}")
        return result

    def check(self, meant):
        """The buffer holds `meant`, and so does the file once it is saved."""
        client, path = self.client, self.path
        self.log.append(f"meant: {meant!r}")
        if meant is None:
            self.expect(not path.exists(), "the deleted file")
            client.close(path)
        else:

            def buffer_is_right():
                return (held := client.text(path)) is None or self.alike(with_lf(held), with_lf(meant))

            self.expect(soon(buffer_is_right, SETTLE_SECONDS), "the buffer")
            if self.typed or not client.has_plugin:
                client.save(path)
                self.typed = False
            self.expect(soon(lambda: self.saved_as(meant), SETTLE_SECONDS), "the saved file")
            meant = path.read_bytes().decode()
        self.text = meant

    def saved_as(self, meant):
        if not self.path.exists():
            return False
        saved = self.path.read_bytes().decode()
        exact = self.text is None and self.client.exact
        if self.crlf and "\n" not in (self.text or "") and not exact:
            # With no line end to go by, the file gets the model's or those that its editor remembers.
            ends = {meant.replace("\r\n", "\n").replace("\n", ending) for ending in ("\n", "\r\n")}
            return any(self.alike(saved, each) for each in ends)
        return self.alike(saved, meant)

    def alike(self, found, meant):
        if self.client.exact:
            return found == meant
        return without_last_end(found) == without_last_end(meant)

    def expect(self, condition, what):
        if not condition:
            saved = self.path.read_bytes() if self.path.exists() else None
            found = [f"buffer: {self.client.text(self.path)!r}", f"file: {saved!r}"]
            raise Wrong("\n  ".join([f"{self.path.name}: {what} is wrong", *self.log, *found]))

    def typed_lines(self, text):
        return [line for line in (text or "").splitlines() if line.startswith("typed")]

    def lines(self, most=7):
        return self.dice.choices(LINES, k=self.dice.randint(0, most))

    def varied(self, lines):
        if self.dice.random() < 0.15:
            return self.lines(3)
        for _ in range(self.dice.randint(1, 3)):
            start = self.dice.choice([0, len(lines), self.dice.randint(0, len(lines))])
            start = max(start - self.dice.randint(0, 1), 0)
            lines = lines[:start] + self.lines(2) + lines[start + self.dice.randint(0, 2) :]
        return lines

    def join(self, lines):
        text = "".join(f"{line}\n" for line in lines)
        return text.removesuffix("\n") if self.dice.random() < 0.25 else text


def with_line(text, word):
    return text.replace(BOTTOM, word + ("\r\n" if "\r\n" in text else "\n") + BOTTOM)


def without_last_end(text):
    return text.removesuffix("\n").removesuffix("\r") if text.endswith("\n") else text


def play(client, edits, first_seed=0, show=None):
    """Play rounds until so many edits are made. Returns the counts, and an account of each wrong round."""
    tally, wrong, show = Counter(), [], show or (lambda _: None)
    while tally["edits"] < edits:
        current = Round(client, first_seed + tally["rounds"])
        try:
            current.play()
        except Wrong as failure:
            wrong.append(str(failure))
            show(wrong[-1])
        tally.update(current.tally, rounds=1)
        if tally["rounds"] % 50 == 0:
            show(f"… {tally['edits']:,} edits, {len(wrong)} wrong")
    return tally, wrong
