import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.text.diff import Splice, spliced
from ghostline_lsp.text.lines import split_lines, terminated
from ghostline_lsp.workspace import recent
from ghostline_lsp.workspace.buffer import Buffer
from ghostline_lsp.workspace.recent import RecentEdits

SAVED = "one\ntwo\nthree\nfour\nfive\n"


class Typist:
    def __init__(self, path, text):
        self.path, self.buffers = path, {path: Buffer(path, text, 1)}
        self.recent = RecentEdits(self.buffers.get)
        self.recent.observe(path)

    def report(self, text):
        self.buffers[self.path].report(text, 2)
        self.recent.observe(self.path)

    @property
    def edits(self):
        return sorted((edit.start, "".join(edit.old), "".join(edit.new)) for edit in self.recent.latest())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("recent") / "a.txt").write_text(SAVED)
    return path


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 7), st.text("ot\n", max_size=4)), max_size=8))
def test_taking_the_edits_back_gives_the_saved_text(path, keys):
    typist, text = Typist(path, SAVED), SAVED
    for place, removed, typed in keys:
        typist.report(text := text[:place] + typed + text[place + removed :])

    edits = typist.recent._files[path].edits
    back = (Splice(edit.start, edit.end, edit.old) for edit in edits)
    assert "".join(spliced(split_lines(terminated(text)), back)) == SAVED


def test_keys_add_up_and_an_undone_edit_is_gone(path):
    typist = Typist(path, SAVED)
    for typed in ("t", "tw2", "2"):
        typist.report(SAVED.replace("two", typed).replace("\n", "\r\n"))
    assert typist.edits == [(1, "two\n", "2\n")]

    typist.report(SAVED)
    assert typist.edits == []
    assert typist.recent.was_removed(path, "2")


def test_the_agents_lines_are_not_the_users_even_in_one_report(path):
    typist = Typist(path, SAVED)
    typist.report(typed := SAVED.replace("five", "5"))
    typist.recent.expect(path, typed, edited := f"zero\n{typed}")
    typist.report(edited.replace("three", "3"))

    assert typist.edits == [(3, "three\n", "3\n"), (5, "five\n", "5\n")]


def test_unsaved_text_counts_from_the_opening_until_it_is_discarded_or_old(path, monkeypatch):
    typist = Typist(path, SAVED.replace("one", "1"))
    assert typist.edits == [(0, "one\n", "1\n")]
    with monkeypatch.context() as later:
        later.setattr(recent, "KEEP_SECONDS", 0)
        assert typist.edits == []

    typist.buffers.clear()
    typist.recent.observe(path)
    assert typist.edits == []


def test_a_command_and_a_formatter_are_not_the_user(tmp_path):
    (path := tmp_path / "a.py").write_text("a=1\n\nb=2\n\nc=3\n")
    typist = Typist(path, path.read_text())
    typist.report("a=10\n\nb=2\n\nc=3\n")
    for written in ("a = 10\n\nb = 2\n\nc=3\n", "a = 10\n\nb = 2\n\nc=4\n"):
        path.write_text(written)
        typist.report(written)

    assert typist.edits == [(0, "a=1\n", "a = 10\n")]
