"""Rounds in which the user types inside pending hunks, keeps some, rejects some, and takes that back."""

from ghostline_lsp.text.lines import with_lf
from tests.editors.clients.rounds import Round
from tests.simulation.draft import Draft


class ReviewRound(Round):
    def begin(self):
        self.draft = Draft(self.dice)
        self.text = self.with_ends(self.draft.text)
        self.path.write_bytes(self.text.encode())
        self.log.append(f"on disk: {self.text!r}")
        self.client.open(self.path)
        self.rewrite()

    def steps(self):
        pending = bool(self.draft.pending)
        return {
            self.rewrite: 4,
            self.type_inside: 4,
            self.keep: pending,
            self.reject: 2 * pending,
            self.take_back: 4 * bool(self.draft.decisions),
        }

    def end(self):
        if self.draft.pending:
            self.draft.reject(self.draft.pending)
            self.decide("reject", uri=self.path.as_uri())
            self.check_draft()
        self.save(self.text)

    def rewrite(self):
        self.hunks()  # has the editor send its typing, which the rewrite repeats
        self.tool("read_file")
        before = self.draft.text
        self.draft.edited(self.draft.rewritten())
        if self.draft.text != before:
            result = self.tool("write_file", content=self.draft.text)
            self.tally.update(["rewrites", "edits"])
            self.expect(result["text"].startswith("Edited"), "the report")
        self.check_draft()

    def type_inside(self):
        """Nothing is checked, so the next step may find these keys still unsent."""
        line, keys, at_end = self.draft.type()
        self.client.type(self.path, line, keys, at_end=at_end)
        self.text, self.typed = self.with_ends(self.draft.text), True
        self.log.append(f"typed at line {line}: {keys!r}")
        self.tally["words typed under review"] += 1

    def keep(self):
        self.decide_a_part("keep", self.draft.keep)

    def reject(self):
        self.decide_a_part("reject", self.draft.reject)

    def decide_a_part(self, verdict, decide):
        part = self.dice.choice(self.draft.pending)
        ids = [hunk["id"] for hunk in self.hunks() if self.draft.part_at(hunk["start"]) == part]
        self.expect(ids, "the list of hunks")
        decide([part])
        self.decide(verdict, ids=ids)
        self.check_draft()

    def take_back(self):
        self.draft.take_back()
        self.decide("undo")
        self.check_draft()

    def check_draft(self):
        client, draft = self.client, self.draft
        self.log.append(f"meant: {draft.own}, on the base {draft.base}")
        self.expect_soon(lambda: draft.accepts(with_lf(client.text(self.path) or "")), "the buffer")
        draft.lines = with_lf(client.text(self.path)).splitlines()
        self.text = self.with_ends(draft.text)
        marked = {draft.part_at(hunk["start"]) for hunk in self.hunks()}
        self.expect(marked == set(draft.pending), "the list of hunks")
        if self.dice.random() < 0.2:
            self.save(self.text)

    def with_ends(self, text):
        return text.replace("\n", "\r\n") if self.crlf else text
