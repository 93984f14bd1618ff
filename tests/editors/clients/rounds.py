"""Seeded rounds of random edits in a real client. Each has one file, a few steps, and then their undo
or their rejection.

What a file should hold is worked out here from the steps alone, with none of the server's merging. The user
types whole lines between two fence lines, which the agent's rewrites keep.
"""

import random
from collections import Counter

from ghostline_lsp.text.lines import BOM, split_lines, with_lf
from tests.editors.clients.base import soon

LINES = ["", "", "", "a", "a", "b", "}", "    pass", "\tx = 1  ", "import os", "🦆 = '𝒳'", "é\fß", "# 終"]
TOP, BOTTOM = "fence above", "fence below"
SETTLE_SECONDS = 20
"""How long a wrong text is given to become right, on a busy machine. A right one is not waited for."""


class Wrong(AssertionError):
    pass


class Over(Exception):
    """Nothing is wrong, but what the file should hold is no longer known."""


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
        self.base = None
        """What rejecting every hunk should leave."""
        self.history = []
        """Each run that has not been undone, with the text and the base from before it."""
        self.approval = "write" if dice.random() < 0.3 and client.has_hunks else "auto"
        self.typed = False
        """The buffer holds unsaved typing, so a plugin leaves the saving to the user."""
        self.session = None
        self.log = []

    def play(self):
        try:
            self.client.set_approval(self.approval)
            self.log.append(f"approval: {self.approval}")
            self.begin()
            for _ in range(self.dice.randint(2, 6)):
                steps = self.steps()
                self.dice.choices(list(steps), list(steps.values()))[0]()
            self.end()
        except Over:
            pass
        finally:
            self.client.relay.before_edit = None
            self.client.close(self.path)

    def go_through(self, first, *texts, reject=False):
        """In place of `play`, for a known case."""
        self.fenced, self.text, self.base, self.approval = False, first, first, "auto"
        self.crlf = any("\r" in text for text in (first, *texts) if text)
        if first is not None:
            self.path.write_bytes(first.encode())
        for text in texts:
            self.tool("read_file")
            if text is None:
                self.delete()
            else:
                self.write(text)
        if reject:
            self.reject(for_good=True)
        while self.history:
            self.undo()
        self.client.close(self.path)

    def steps(self):
        """Those that can come next, with their weights."""
        if self.text is None:
            return {self.create: 1}
        pending = self.is_pending()
        return {
            self.rewrite: 10,
            self.delete: not self.fenced,
            self.undo: bool(self.history),
            self.keep: pending,
            self.reject: pending,
        }

    def is_pending(self):
        if not self.client.has_hunks or self.text is None:
            return False
        return self.base is None or not self.alike(with_lf(self.base), with_lf(self.text))

    def begin(self):
        if self.fenced or self.dice.random() < 0.6:
            lines = [*self.lines(), TOP, BOTTOM, *self.lines()] if self.fenced else self.lines()
            text = self.join(lines).replace("\n", "\r\n" if self.crlf else "\n")
            self.text = BOM + text if text.strip() and self.dice.random() < 0.1 else text
            self.base = self.text
            self.path.write_bytes(self.text.encode())
            self.log.append(f"on disk: {self.text!r}")
            if self.fenced or self.dice.random() < 0.5:
                self.client.open(self.path)

    def end(self):
        if self.is_pending() and self.dice.random() < 0.4:
            self.reject(for_good=True)
        while self.history:
            self.undo()

    def keep(self):
        self.decide("keep", uri=self.path.as_uri())
        self.expect(not self.hunks(), "the list of hunks")
        if self.dice.random() < 0.4:
            self.decide("undo")
        else:
            self.base = self.text
            self.history = [(run_id, text, text) for run_id, text, _ in self.history]
        self.check(self.text)

    def reject(self, *, for_good=False):
        text = self.text
        self.decide("reject", uri=self.path.as_uri())
        self.check(self.base)
        self.expect(not self.hunks(), "the list of hunks")
        if not for_good and self.dice.random() < 0.6:
            self.decide("undo")
            self.check(text)
        else:
            self.history.clear()

    def decide(self, verdict, **choice):
        report = self.client.relay.execute(f"hunks.{verdict}", **choice)
        self.log.append(f"hunks.{verdict}: {report}")
        self.tally[{"keep": "keeps", "reject": "rejects", "undo": "decisions taken back"}[verdict]] += 1
        self.expect(not report["problems"], "the decision")

    def hunks(self):
        hunks = self.client.relay.execute("hunks.list", uri=self.path.as_uri())
        self.log.append(f"hunks: {[(each['start'], each['count'], each['removed']) for each in hunks]}")
        return hunks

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
        self.write(text.replace("\n", self.model_ending))

    def write(self, content):
        """The file keeps its BOM, and its line ends if it has any."""
        before, meant = self.text or "", content
        if "\n" in before:
            meant = with_lf(content).replace("\n", "\r\n" if "\r\n" in before else "\n")
        self.change(
            "rewrites", (BOM if before.startswith(BOM) else "") + meant, "write_file", content=content
        )

    def delete(self):
        if not self.client.deletes_open_files:
            self.client.close(self.path)
        self.change("deletions", None, "delete_file")
        self.base = None
        self.history = [(run_id, text, text) for run_id, text, _ in self.history]

    def undo(self):
        run_id, before, self.base = self.history.pop()
        if before is None and not self.client.deletes_open_files:
            self.client.close(self.path)
        report = self.client.relay.execute("undo", runId=run_id)
        self.log.append(f"undo: {report['text']!r}")
        self.tally["undos"] += 1
        if report["problems"] and self.typed_lines(self.text):
            self.tally["undos held back by typing"] += 1
            self.expect(
                self.typed_lines(self.client.text(self.path)) == self.typed_lines(self.text), "typing"
            )
            raise Over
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
        if word and (result["error"] or "").startswith("Not applied: the user changed the same part"):
            self.tally["refused for typing"] += 1
            self.check(self.text)
            return
        self.tally.update([kind, "edits"])
        self.history.append((result["runId"], self.text, self.base))
        self.check(with_line(meant, word) if word else meant)
        self.expect(result["text"].startswith(("Created", "Edited", "Deleted")), "the report")

    def type(self, word):
        self.client.type(self.path, with_lf(self.text).split("\n").index(BOTTOM), word)
        self.text, self.base, self.typed = with_line(self.text, word), with_line(self.base, word), True
        self.history = [
            (run_id, with_line(text, word), with_line(base, word)) for run_id, text, base in self.history
        ]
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
            self.log.append(f"{name} {arguments}: {result['text'] or result!r}")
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

            self.expect_soon(buffer_is_right, "the buffer")
            self.save(meant)
            meant = path.read_bytes().decode()
        self.text = meant

    def save(self, meant):
        """The user saves what the server should not."""
        if self.typed or self.approval == "write" or not self.client.has_plugin:
            self.client.save(self.path)
            self.typed = False
        self.expect_soon(lambda: self.saved_as(meant), "the saved file")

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

    def expect_soon(self, condition, what):
        self.expect(soon(condition, SETTLE_SECONDS), what)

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
